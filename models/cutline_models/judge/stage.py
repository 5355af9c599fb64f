"""The judge stage: the weigher, with the network, the gazetteer and the reader of images."""

from safetensors.torch import load_file

from cutline_models.judge.files import JudgeFiles
from cutline_models.judge.reader import NetworkReader
from cutline_models.judge.weigher import Weigher
from cutline_models.runtime.device import Device
from cutline_models.words.image_text import ImageReader
from cutline_models.words.places import Gazetteer

_MOST_PIXELS = 178_000_000
"""Any photo that gets here has passed `--max-image-pixels`, which goes no higher."""


class Judge(Weigher):
    def __init__(self, files: JudgeFiles, device: Device) -> None:
        reader = NetworkReader(files.fetch(), load_file(files.weights), device)
        images = ImageReader(_MOST_PIXELS)
        super().__init__(reader, files.card, Gazetteer(files.cache_dir), images.read)

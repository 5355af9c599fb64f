"""Cutline's vision tower beside transformers, torch.compile, ONNX Runtime and OpenVINO.

    pip install onnx onnxscript openvino nncf
    python -m benchmarks.engines FOLDER [--backbone NAME] [--photos 8]

Each runs on one thread. It prints the CPU time for a photo, and the least cosine to transformers in
fp32. The libraries' int8 is their own way that needs no calibration, as Cutline's needs none.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import nncf
import numpy as np
import onnxruntime
import openvino
import torch
from onnxruntime.quantization import quantize_dynamic
from PIL import Image
from transformers import SiglipVisionModel

from cutline_models.pixels.decoding import squares
from cutline_models.pixels.siglip import VisionTower
from cutline_models.runtime.checkpoints import SMALL_BACKBONE, locate
from cutline_models.runtime.device import Device
from cutline_models.runtime.stored import Stored


class Pooled(torch.nn.Module):
    def __init__(self, folder):
        super().__init__()
        self.model = SiglipVisionModel.from_pretrained(folder)

    def forward(self, pixels):
        return self.model(pixels).pooler_output


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backbone", default=SMALL_BACKBONE)
    parser.add_argument("--photos", type=int, default=8)
    options = parser.parse_args()
    torch.set_num_threads(1)
    checkpoint, device = locate(options.backbone), Device("cpu", "float32")
    photos = [
        device.pixel_values([*squares(image, [checkpoint.side]).values()], [0.5] * 3, [0.5] * 3)
        for file in sorted(options.folder.iterdir())[: options.photos]
        for image in [Image.open(file).convert("RGB")]
    ]
    photos, reference = [photo.contiguous() for photo in photos], None
    with tempfile.TemporaryDirectory() as name:
        for title, engine in engines(checkpoint, photos[0], Path(name)):
            engine(photos[0])
            started = time.process_time()
            vectors = np.array([np.ravel(engine(photo)) for photo in photos])
            each = 1000 * (time.process_time() - started) / len(photos)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            reference = vectors if reference is None else reference
            cosine = (vectors * reference).sum(1).min()
            print(f"{title}: {each:.0f} ms, cosine {cosine:.4f}", flush=True)


def engines(checkpoint, example, folder):
    plain, fastest = Pooled(checkpoint.folder).eval(), Device("cpu")
    floats = dict.fromkeys([torch.float32, fastest.dtype])
    yield "transformers, float32", plain
    for dtype in [*(str(each).removeprefix("torch.") for each in floats), "int8"]:
        device = Device("cpu", dtype)
        tower = VisionTower(checkpoint, Stored(checkpoint, device))
        yield f"Cutline, {dtype}", lambda x, f=tower, to=device.dtype: f(x.to(to))[:, 0].float()
    exact, rounded = folder / "float32.onnx", folder / "int8.onnx"
    torch.onnx.export(plain, (example,), exact, input_names=["pixels"], verbose=False)
    yield "ONNX Runtime, float32", onnx_engine(exact)
    products = {"op_types_to_quantize": ["MatMul"], "per_channel": True}
    quantize_dynamic(exact, rounded, **products, reduce_range=fastest.int8_weight_limit < 127)
    yield "ONNX Runtime, int8", onnx_engine(rounded)
    read = partial(openvino.Core().read_model, exact)
    for dtype in floats:
        yield f"OpenVINO, {dtype}".replace("torch.", ""), openvino_engine(read(), dtype)
    yield "OpenVINO, int8", openvino_engine(nncf.compress_weights(read()), fastest.dtype)
    compiled = torch.compile(plain.to(fastest.dtype), options={"freezing": True})
    title = f"torch.compile, {fastest.dtype}".replace(" torch.", " ")
    yield title, lambda pixels: compiled(pixels.to(fastest.dtype)).float()


def onnx_engine(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return lambda pixels: session.run(None, {"pixels": pixels.numpy()})[0]


def openvino_engine(model, dtype):
    precision = "bf16" if dtype == torch.bfloat16 else "f32"
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": precision}
    compiled = openvino.Core().compile_model(model, "CPU", settings)
    return lambda pixels: compiled(pixels.numpy())[0]


if __name__ == "__main__":
    main()

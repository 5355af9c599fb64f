"""The default detector, with what its models compute kept on disk from one run to the next."""

from cutline_models.detector import Detector


class CachedDetector(Detector):
    def cache(self, kind):
        return self.disk_cache(kind)

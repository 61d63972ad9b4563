"""What each tracker sends to a re-identification network, and the settings that it needs.

All of them send RGB as float32, N x 3 x height x width, stretched to the size that the file names.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samecar.arrays import Floats, Pixels
from samecar.errors import InputError

_BOXMOT = """\
# Use:  boxmot track --reid THIS_FILE --tracker botsort --source VIDEO
backend: onnx
artifact:
  path: {path}
device: cpu
precision: fp32
preprocessing: resize
options:
  embedding_dim: {dimension}
"""

_ULTRALYTICS = """\
# Use:  yolo track tracker=THIS_FILE source=VIDEO
tracker_type: botsort
with_reid: true
model: {path}
gmc_method: none  # The camera does not move.
# Ultralytics needs the rest too. These are its defaults.
appearance_thresh: 0.8
fuse_score: true
match_thresh: 0.8
new_track_thresh: 0.25
proximity_thresh: 0.5
track_buffer: 30
track_high_thresh: 0.25
track_low_thresh: 0.1
"""

_DEEPSTREAM = """\
# Put this in place of the ReID section of the tracker's ll-config-file.
ReID:
  reidType: 2  # For NvDCF. NvDeepSORT needs 1.
  onnxFile: {path}
  batchSize: 100
  workspaceSize: 1000
  reidFeatureSize: {dimension}
  reidHistorySize: 100
  inferDims: [3, {side}, {side}]
  inputOrder: 0  # NCHW
  colorFormat: 0  # RGB
  offsets: [0.0, 0.0, 0.0]
  netScaleFactor: 0.00392156862745098
  keepAspc: 0  # The model learnt from stretched crops, not padded ones.
  networkMode: 0  # FP32, since pooling cubes the activations, which can overflow FP16.
  addFeatureNormalization: 0
"""


@dataclass(frozen=True)
class Host:
    """A program that runs the file. It sends (RGB in 0 to 1, less `mean`) / `std`."""

    name: str
    settings: str | None = None
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[float, float, float] = (1, 1, 1)
    oversampling: int = 1
    """How many times larger than the model's size its crops are asked for, to be smoothed."""
    runs_int8: bool = True

    def batch(self, pixels: Pixels) -> Floats:
        """Make an input that the graph turns back into exactly these pixels."""
        larger = pixels.repeat(self.oversampling, 1).repeat(self.oversampling, 2)
        mean, std = np.array([self.mean, self.std], np.float32)
        scaled = (larger.astype(np.float32) / 255 - mean) / std
        return np.ascontiguousarray(scaled.transpose(0, 3, 1, 2))

    def configuration(self, file: Path, size: int, dimension: int) -> str | None:
        """Return the YAML that makes this host use `file`, if it needs any."""
        return self.settings and self.settings.format(
            path=json.dumps(str(file.absolute()), ensure_ascii=False),
            side=size * self.oversampling,
            dimension=dimension,
        )


HOSTS = (
    Host("onnxruntime"),
    Host("boxmot", _BOXMOT, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225), oversampling=2),
    Host("ultralytics", _ULTRALYTICS, oversampling=2),
    Host("deepstream", _DEEPSTREAM, runs_int8=False),
)


def host_named(name: str) -> Host:
    """Find a host, in whatever case its name is typed."""
    for host in HOSTS:
        if host.name == name.lower():
            return host
    raise InputError(f"--for {name}: choose from {', '.join(host.name for host in HOSTS)}.")

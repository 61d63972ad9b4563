"""Finding vehicles in frames. Importing this package does not import torch."""

from samecar.video.detection.boxes import Detections
from samecar.video.detection.detector import DEFAULT_DETECTOR, Detector
from samecar.video.detection.planning import estimate_seconds

__all__ = ["DEFAULT_DETECTOR", "Detections", "Detector", "estimate_seconds"]

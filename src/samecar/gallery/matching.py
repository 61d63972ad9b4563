"""Which hits are matches."""

from samecar.evaluation.calibration import threshold
from samecar.gallery.folder import GalleryFolder, Manifest


def least_similarity(manifest: Manifest, size: int, own_camera: bool = False) -> float:
    """Return what a hit must reach among `size` crops."""
    calibration = manifest.from_contents or manifest.from_model
    return threshold(calibration, size, own_camera) if calibration else 0.9


def measure_contents(folder: GalleryFolder) -> None:
    """Fit the threshold to the gallery's own crops."""

"""Store crops, search them, and keep track of the vehicles that they show."""

from samecar.gallery.gallery import Gallery
from samecar.gallery.journeys import StoredJourneys
from samecar.gallery.records import (
    CameraSummary,
    Crop,
    Hit,
    Leg,
    Link,
    NotFoundError,
    Sighting,
    Track,
    TrackPage,
    UnknownCropError,
    UnknownVehicleError,
    Verdict,
)

__all__ = [
    "CameraSummary",
    "Crop",
    "Gallery",
    "Hit",
    "Leg",
    "Link",
    "NotFoundError",
    "Sighting",
    "StoredJourneys",
    "Track",
    "TrackPage",
    "UnknownCropError",
    "UnknownVehicleError",
    "Verdict",
]

"""Reading what a gallery holds."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from samecar.web.api.parameters import NO_PARAMETERS
from samecar.web.downloads import Jpeg
from samecar.web.inputs import PER_PAGE, CropFilters, TrackFilters, VehicleId
from samecar.web.outputs import Crop, Summary, Track
from samecar.web.service import Serving
from samecar.web.workers import quick

router = APIRouter()


@router.get("/api/gallery", dependencies=NO_PARAMETERS)
@quick
def summary(service: Serving) -> Summary:
    """Count the crops."""
    return Summary(crops=len(service.gallery), cameras=service.gallery.cameras())


@router.get("/api/tracks")
@quick
def tracks(service: Serving, filters: Annotated[TrackFilters, Query()]) -> list[Track]:
    """List a page of 60 tracks, newest first."""
    return [Track.of(track) for track in service.tracks(filters).tracks]


@router.get("/api/vehicles/{id}", dependencies=NO_PARAMETERS)
@quick
def vehicle(service: Serving, id: VehicleId) -> list[Track]:
    """A vehicle's journey: its tracks, by time."""
    return [Track.of(track) for track in service.gallery.vehicle(id)]


@router.get("/api/crops")
@quick
def recent_crops(service: Serving, filters: Annotated[CropFilters, Query()]) -> list[Crop]:
    """List a page of 60 crops, newest first."""
    crops = service.gallery.recent(filters.page - 1, PER_PAGE, filters.camera)
    return [Crop.of(crop) for crop in crops]


@router.get("/api/crops/{id}", dependencies=NO_PARAMETERS)
@quick
def crop(service: Serving, id: str) -> Crop:
    """What is known of one stored crop."""
    return Crop.of(service.gallery.crop(id))


@router.get("/api/crops/{id}/track", dependencies=NO_PARAMETERS)
@quick
def crops_of_track(service: Serving, id: str) -> list[Crop]:
    """All the crops of that crop's track, by time."""
    return [Crop.of(crop) for crop in service.gallery.crops_of(id)]


@router.get("/images/{id}", response_class=Jpeg)
@quick
def image(service: Serving, id: str) -> Response:
    """The thumbnail of a stored crop or an uploaded image."""
    return Jpeg(service.thumbnail(id))

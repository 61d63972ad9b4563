"""One vehicle's journey, and legs shown as pairs of pictures for a person to judge."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi import Form as Field

from samecar.gallery import Gallery, Hit
from samecar.web.inputs import MAX_IMAGES, Id, VehicleId
from samecar.web.pages.addresses import PairsAddress
from samecar.web.pages.form import Form
from samecar.web.rendering import redirect, render
from samecar.web.service import Service, Serving
from samecar.web.workers import editing, quick, slow

router = APIRouter()

Asked = Annotated[PairsAddress, Query()]

_PAIRS = 20
_SUGGESTIONS = 6


@router.get("/vehicles")
async def open_vehicle(request: Request, id: VehicleId) -> Response:
    """Go to a vehicle by its number."""
    return redirect(request, f"/vehicles/{id}")


@router.get("/vehicles/{id}")
@slow
def vehicle(request: Request, service: Serving, id: VehicleId, suggest: bool = False) -> Response:
    """Show a journey. The open page then asks for similar vehicles, which takes a search."""
    tracks = service.gallery.vehicle(id)
    if tracks[0].vehicle != id:
        return redirect(request, f"/vehicles/{tracks[0].vehicle}")
    views = [track.id for track in tracks[-MAX_IMAGES:]]
    similar = _similar_vehicles(service.gallery, views, id) if suggest else None
    return render(request, "vehicle", id=id, tracks=tracks, views=views, similar=similar)


@router.post("/vehicles/{id}/split")
@editing
def split(
    request: Request,
    service: Serving,
    id: VehicleId,
    track: Annotated[Id, Field()],
    alone: bool = False,
) -> Response:
    """Make a new vehicle of one track, or of it and all the later ones."""
    # After a double click or a stale page, the track has already left.
    if (new := service.gallery.track(track).vehicle) == id:
        new = service.gallery.split(track, alone=alone)
    return redirect(request, f"/vehicles/{id}/compare", other=new, just_split=1)


@router.get("/vehicles/{id}/compare")
@quick
def compare(
    request: Request, service: Serving, id: VehicleId, other: VehicleId, just_split: bool = False
) -> Response:
    """Show two journeys together, before they are merged or after they were split."""
    journeys = [service.gallery.vehicle(each) for each in (id, other)]
    if journeys[0][0].vehicle == journeys[1][0].vehicle:
        return redirect(request, f"/vehicles/{id}")
    return render(request, "compare", journeys=journeys, just_split=just_split)


@router.post("/vehicles/{id}/merge")
@editing
def merge(
    request: Request, service: Serving, id: VehicleId, other: Annotated[VehicleId, Field()]
) -> Response:
    """Make two vehicles one."""
    return redirect(request, f"/vehicles/{service.gallery.merge(id, other)}")


@router.get("/review")
@quick
def review(request: Request, service: Serving, sample: bool = False) -> Response:
    """Offer the most doubtful legs, or a random sample of all of them."""
    gallery = service.gallery
    legs = gallery.random_legs(_PAIRS) if sample else gallery.doubtful_legs(_PAIRS)
    answers = [is_right for _, is_right in gallery.audit()]
    return render(request, "review", legs=legs, sample=sample, answers=answers)


@router.get("/legs")
@quick
def legs(request: Request, service: Serving, asked: Asked) -> Response:
    """Show the legs behind a count or a travel time."""
    return _pairs(request, service, asked, are_trips=False)


@router.get("/trips")
@quick
def trips(request: Request, service: Serving, asked: Asked) -> Response:
    """Show the trips behind a cell of the origin-destination matrix."""
    return _pairs(request, service, asked, are_trips=True)


def _pairs(request: Request, service: Service, asked: PairsAddress, are_trips: bool) -> Response:
    form = Form(asked, service)
    find = service.gallery.trips if are_trips else service.gallery.legs
    pairs = find(asked.origin, asked.destination, asked.page - 1, _PAIRS, **form.times)
    has_more = len(pairs) == _PAIRS
    return render(request, "legs", form=form, legs=pairs, has_more=has_more, are_trips=are_trips)


def _similar_vehicles(gallery: Gallery, views: list[str], id: int) -> list[Hit]:
    best: dict[int, Hit] = {}
    for hit in gallery.search_stored(views, top=3 * _SUGGESTIONS):
        if hit.vehicle is not None and hit.vehicle != id and hit.same is not False:
            best.setdefault(hit.vehicle, hit)
    return list(best.values())[:_SUGGESTIONS]

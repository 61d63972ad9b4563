"""Searching, identifying new tracks, and recording verdicts."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response, UploadFile

from samecar.web.api.parameters import NO_PARAMETERS, query_or_form
from samecar.web.downloads import Csv
from samecar.web.inputs import Export, Filters, LegVerdict, NewTrack, Search, Verdict
from samecar.web.outputs import Results, Sighting
from samecar.web.service import Serving, read_files
from samecar.web.workers import editing, judging, slow

router = APIRouter()

_COLUMNS = (
    *("id", "path", "camera", "recording", "track", "time", "similarity", "match", "same"),
    *("probability", "vehicle", "vehicle_class", "colour", "is_query"),
)


@router.post("/api/search")
@slow
def search_by_images(
    service: Serving,
    images: list[UploadFile],
    filters: Annotated[Filters, Depends(query_or_form(Filters))],
) -> Results:
    """Search by one or several images of a vehicle, sent as the form field "images"."""
    return service.search(Search(upload=service.uploads.add(read_files(images)), **dict(filters)))


@router.get("/api/search")
@slow
def search_by_ids(service: Serving, search: Annotated[Search, Query()]) -> Results:
    """Search by stored crops, or again by images that were uploaded."""
    return service.search(search)


@router.get("/api/search.csv", response_class=Csv)
@slow
def search_as_csv(service: Serving, search: Annotated[Export, Query()]) -> Response:
    """The same search's hits, as a table for a spreadsheet."""
    found = service.search(search)
    own = [crop for crop in found.query if search.with_query and crop.id in search.crop]
    rows = ({"is_query": True} | crop.model_dump(mode="json") for crop in (*own, *found.hits))
    return Csv.of("matches", _COLUMNS, (map(row.get, _COLUMNS) for row in rows))


@router.post("/api/tracks")
@editing
def identify(
    service: Serving,
    images: list[UploadFile],
    track: Annotated[NewTrack, Depends(query_or_form(NewTrack))],
) -> Sighting:
    """Store the crops of one new track, sent as the form field "images", and name its vehicle."""
    known: dict[str, Any] = dict(track) | {"time": service.zoned(track.time)}
    return Sighting.of(service.gallery.identify(read_files(images), **known))


@router.put("/api/verdicts", status_code=204, dependencies=NO_PARAMETERS)
@judging
def judge(service: Serving, verdict: Verdict) -> None:
    """Confirm or reject a hit. Verdicts outrank the model when tracks are linked."""
    service.judge(verdict)


@router.put("/api/legs", status_code=204, dependencies=NO_PARAMETERS)
@judging
def judge_leg(service: Serving, verdict: LegVerdict) -> None:
    """Confirm or reject one leg of a vehicle's journey."""
    service.gallery.judge_leg(verdict.first, verdict.second, verdict.same, sampled=verdict.sampled)

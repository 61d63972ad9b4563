"""A search, with its timeline and hits."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, UploadFile

from samecar.errors import InputError
from samecar.gallery import NotFoundError, UnknownCropError
from samecar.web.inputs import MAX_IMAGES, Search, Verdict
from samecar.web.outputs import Hit, Results
from samecar.web.pages.addresses import SearchAddress
from samecar.web.pages.form import Form
from samecar.web.pages.frames import is_whole_frame
from samecar.web.rendering import redirect, render
from samecar.web.service import Service, Serving, read_files
from samecar.web.wording import likelihood
from samecar.web.workers import slow

router = APIRouter()

Asked = Annotated[SearchAddress, Query()]


@router.post("/search")
@slow
def upload(request: Request, service: Serving, images: list[UploadFile], asked: Asked) -> Response:
    """Add images to the search in the address, if there is one, and go to it."""
    new = service.uploads.add(read_files(images))
    query = Form(asked, service).query()
    if len(new) == 1 and is_whole_frame(service.uploads.require(new[0]), service.gallery):
        return redirect(request, f"/frames/{new[0]}", **query)
    uploads = list(dict.fromkeys(asked.upload + new))[-MAX_IMAGES:]
    return redirect(request, "/search", **query | {"upload": uploads})


@router.get("/search")
@slow
def results(request: Request, service: Serving, asked: Asked) -> Response:
    """Show the hits by how probable they are, and the timeline."""
    if not asked.crop and not asked.upload:
        return redirect(request, "/")
    asked = _without_removed(asked, service)
    form = Form(asked, service)
    try:
        found = service.search(form.to(Search))
    except NotFoundError:
        raise
    except InputError as error:
        # Such as a camera that has been removed since the address was made.
        form = Form(SearchAddress(crop=asked.crop, upload=asked.upload), service)
        form.errors["filters"] = f"{error} No filter is applied."
        found = service.search(form.to(Search))
    _keep_new_views(found, asked, service)
    groups: dict[str, list[Hit]] = defaultdict(list)
    for hit in found.hits:
        groups[_status(hit)].append(hit)
    stored = asked.crop + [hit.id for hit in groups["query"]]
    return render(
        request,
        "search",
        form=form,
        found=found,
        groups=groups,
        cameras=service.gallery.cameras(),
        own=service.gallery.track(stored[0]) if stored else None,
        held=[id for id in asked.upload if service.uploads.get(id)],
    )


def _status(hit: Hit) -> str:
    if hit.is_query:
        return "query"
    if hit.same is None:
        return likelihood(hit.probability)
    return "confirmed" if hit.same else "rejected"


def _without_removed(asked: SearchAddress, service: Service) -> SearchAddress:
    gone = service.missing(asked.crop + asked.upload)
    crops, uploads = (
        [id for id in dict.fromkeys(ids) if id not in gone] for ids in (asked.crop, asked.upload)
    )
    if not crops and not uploads:
        raise UnknownCropError("The images of this search are no longer held.")
    return asked.model_copy(update={"crop": crops, "upload": uploads})


def _keep_new_views(found: Results, asked: SearchAddress, service: Service) -> None:
    """Have the gallery keep an upload that joined a judged search, so that the address lasts."""
    judged = next((hit for hit in found.hits if hit.same is not None and not hit.is_query), None)
    if judged and (new := list(service.gallery.missing(asked.upload))):
        # An empty verdict keeps the images, and puts no words in anybody's mouth.
        service.judge(Verdict(query=new, crop=judged.id, same=None))

"""The traffic report as a page, with links to the pictures behind its figures."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse

from samecar.errors import InputError
from samecar.report.traffic import STYLESHEET, render_body, wording
from samecar.web.downloads import Csv
from samecar.web.pages.addresses import TrafficAddress
from samecar.web.pages.form import Form
from samecar.web.rendering import redirect, render, url
from samecar.web.service import Serving
from samecar.web.traffic_cache import Period
from samecar.web.workers import editing, slow

router = APIRouter()

Asked = Annotated[TrafficAddress, Query()]

_INTERVALS = {"5min": "5 minutes", "15min": "15 minutes", "1h": "1 hour", "24h": "1 day"}
_PATIENCE_SECONDS = 0.15


@router.get("/traffic")
@slow
def traffic(request: Request, service: Serving, asked: Asked) -> Response:
    """Show the newest estimate that is ready, and start a newer one if the gallery has changed."""
    form = Form(asked, service)
    period, estimate, is_current, body, problem = _period(form, asked), None, True, None, None
    try:
        estimate, is_current = service.traffic.get(period, _PATIENCE_SECONDS)
    except InputError as error:
        problem = str(error)
    within = {name: form.text(name) for name in form.times}
    if estimate:
        body = render_body(
            estimate.traffic,
            link_url=lambda a, b: url(request, "/legs", origin=a, destination=b, **within),
            trip_url=lambda a, b: url(request, "/trips", origin=a, destination=b, **within),
            camera_url=lambda name: url(request, "/find", in_camera=name, **within),
            csv_url=lambda name: url(request, f"/traffic/{name}.csv", **form.query()),
        )
    return render(
        request,
        "traffic",
        form=form,
        intervals=_INTERVALS,
        interval=period.interval,
        body=body,
        covered=estimate and wording.period(estimate.traffic),
        problem=problem,
        estimate=estimate,
        is_current=is_current,
        unlinked=service.gallery.unlinked(),
    )


@router.post("/traffic")
@editing
def relink(request: Request, service: Serving, asked: Asked) -> Response:
    """Bring the journeys up to date with new tracks and verdicts."""
    service.gallery.relink()
    return redirect(request, "/traffic", **asked.model_dump(exclude_defaults=True))


@router.get("/traffic/{name}.csv")
@slow
def table(service: Serving, name: str, asked: Asked) -> Response:
    """Download one of the tables that `samecar traffic` writes."""
    estimate, _ = service.traffic.get(_period(Form(asked, service), asked), patience=None)
    if estimate is None or (found := estimate.traffic.tables.get(name)) is None:
        raise HTTPException(404, "There is no such table.")
    return Csv.of(name, found.header, found.rows())


@router.get("/traffic.css")
async def stylesheet() -> Response:
    """The styles that the page shares with traffic.html."""
    return FileResponse(STYLESHEET)


def _period(form: Form, asked: TrafficAddress) -> Period:
    seconds = {name: time.timestamp() for name, time in form.times.items()}
    return Period(asked.interval, seconds.get("after"), seconds.get("before"))

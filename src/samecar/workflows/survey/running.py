"""A survey's stages in order. Each finds what an earlier run has done, and does the rest."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from samecar.data.crops import Crops
from samecar.data.read import read
from samecar.errors import InputError
from samecar.gallery import Gallery
from samecar.model import load
from samecar.progress import say
from samecar.settings import Layer
from samecar.storage import read_record, write_record
from samecar.traffic import Traffic
from samecar.video.crop_folder import SHEET_NAME
from samecar.video.detection import estimate_seconds
from samecar.wording import rough_duration
from samecar.workflows.default_model import is_gallery, unadapted_model
from samecar.workflows.survey import choosing
from samecar.workflows.survey.cropping import crop_pending
from samecar.workflows.survey.planning import (
    CROPS,
    GALLERY,
    RUN,
    STATE_FILE,
    TRAFFIC,
    Plan,
    plan_survey,
)
from samecar.workflows.traffic import PAGE, traffic, whole_seconds

if TYPE_CHECKING:
    from samecar.model import Model

_ADAPTING_SECONDS = 150
_OTHER_SECONDS, _OTHER_SHARE = 10, 0.01


class _State(BaseModel):
    """What a survey's folder does not otherwise show. Its format is that of the whole folder."""

    format: int = 1
    indexed: list[str] = []
    """The folders of crops that are in the gallery."""


@dataclass(frozen=True)
class Surveyed:
    """A finished survey."""

    gallery: Gallery
    traffic: Traffic
    report: Path


def survey(
    videos: str | Path,
    out: str | Path,
    *,
    model: str | Path | None = None,
    minutes: float | None = None,
    settings: Layer | None = None,
    interval: str = "15min",
    device: str | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Surveyed | None:
    """Do what `samecar survey` does. `options` are those of `plan_survey`.

    A dry run returns None, and so does every process but the first under torchrun.
    """
    plan = plan_survey(videos, out, **options)
    whole_seconds(interval)
    for line in (*plan.describe(), "", estimate(plan, model is None, minutes)):
        say(line)
    if dry_run:
        return None
    given = None if model is None else load(model, device)
    if plan.pending and not given and not choosing.is_finished(plan.out / RUN):
        unadapted_model(settings)  # A wrong setting or a failed download must not wait for hours.

    state_file, run = plan.out / STATE_FILE, plan.out / RUN
    if not state_file.exists():
        write_record(state_file, _State())
    state = read_record(state_file, _State)
    if plan.pending:
        choosing.forget_unfinished(run)
    crop_pending(plan, device)
    crops = _read_crops(plan.out / CROPS)
    chosen = given or choosing.best_model(crops, run, minutes, settings, device)
    if not choosing.is_first_process():
        return None

    gallery = _gallery_with(plan.out / GALLERY, chosen, device)
    state.indexed = _index(gallery, crops, state.indexed if len(gallery) else [])
    write_record(state_file, state)
    tables = plan.out / TRAFFIC
    found = traffic(plan.out / GALLERY, tables, interval=interval, site=plan.site, zone=plan.zone)
    return Surveyed(gallery, found, tables / PAGE)


def estimate(plan: Plan, may_adapt: bool, minutes: float | None) -> str:
    """Say roughly how long the work will take."""
    videos = plan.pending_videos()
    length = sum(video.duration for each in videos.values() for video in each)
    parts = {"find the vehicles": estimate_seconds(videos)} if videos else {}
    if may_adapt and not choosing.is_finished(plan.out / RUN):
        parts["adapt the model"] = 60 * minutes if minutes else _ADAPTING_SECONDS
    parts["index, link and report"] = _OTHER_SECONDS + _OTHER_SHARE * length
    stages = ", ".join(f"{rough_duration(seconds)} to {stage}" for stage, seconds in parts.items())
    news, total = "" if videos else "No video is new. ", rough_duration(sum(parts.values()))
    return f"{news}On two CPU cores this takes about {total}: {stages}."


def _read_crops(folder: Path) -> Crops:
    if not any(folder.glob("[!.]*/[!.]*/*.jpg")):
        raise InputError(
            f"No vehicles were found in the videos. Each has a {SHEET_NAME} under {folder} that "
            "shows what its camera saw."
        )
    return read(folder)


def _gallery_with(folder: Path, model: "Model", device: str | None) -> Gallery:
    """Open the gallery. One that an earlier run built with another model changes to this one."""
    gallery = Gallery(folder, None if is_gallery(folder) else model, device=device)
    if gallery.model.fingerprint != model.fingerprint:
        gallery.reembed(model)
    return gallery


def _index(gallery: Gallery, crops: Crops, indexed: list[str]) -> list[str]:
    """Add the crops of new videos, and the other parts of their tracks. Return all the folders."""
    folders = [path.rpartition("/")[0] for path in crops.paths]
    known, tracks = set(indexed), crops.track_codes()
    is_new = np.array([folder not in known for folder in folders])
    if is_new.any():
        gallery.add_crops(crops.take(is_new if tracks is None else np.isin(tracks, tracks[is_new])))
    return sorted(known.union(folders))

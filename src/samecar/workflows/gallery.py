"""Filling, emptying and linking a gallery, from paths to results."""

import os
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from samecar.data.read import read
from samecar.data.site_file import read_site, roles_of
from samecar.data.splits import choose
from samecar.data.tables import read_table, write_table
from samecar.data.times import format_time, parse_duration
from samecar.errors import InputError, some
from samecar.gallery import Gallery, Link, Verdict
from samecar.gallery.routes import misfits
from samecar.outputs import check_output
from samecar.progress import say
from samecar.wording import plural
from samecar.workflows.processes import processes

_ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_LINK_COLUMNS = ["vehicle", "camera", "track", "start", "end", "similarity"]


class LinkSummary(NamedTuple):
    """What `link` found. Its estimates are percentages."""

    tracks: int
    vehicles: int
    legs_right: float
    legs_found: float
    time_tells: bool
    """Whether vehicles keep to typical times between cameras. If not, looks alone decided."""
    clock_faults: dict[str, float]
    """The seconds by which each faulty clock is ahead. Linking has allowed for them."""
    fit_no_route: dict[str, float | None]
    """The cameras at which no leg fits a route, and the seconds by which they seem ahead."""


def index(
    model: str,
    data: Path,
    folder: Path,
    pattern: str | None = None,
    split: str | None = None,
    device: str | None = None,
) -> tuple[Gallery, int, int]:
    """Add DATA to a gallery. Return it, how many crops were new, and how many were not."""
    if os.getenv("WORLD_SIZE", "1") != os.getenv("LOCAL_WORLD_SIZE", "1"):
        raise InputError("A gallery's writers share a file lock, so run `index` on one machine.")
    check_output(folder, folder=True)
    crops = choose(read(data, pattern), split)
    team = processes()
    gallery = Gallery(folder, model, device=device)
    if gallery.model.card.made.get("verdict") == "no better":
        say(f"{model} was found to be no better than the model it started from. See its report.")
    counts = gallery.add_crops(crops.take(np.arange(len(crops))[team.share(len(crops))]))
    added, present = team.concatenate(np.array([counts])).sum(axis=0).tolist()
    if lost := len(crops) - added - present:
        say(f"Skipped {lost:,} of the {plural(len(crops), 'image')}.")
    return gallery, added, present


def remove(
    folder: Path, ids: list[str] | None, camera: str | None, before: str | None, age: str | None
) -> tuple[Gallery, int]:
    """Erase crops. Return the gallery and how many went."""
    if before and age:
        raise InputError("Give --before or --older-than, not both.")
    cutoff = before if age is None else max(0, time.time() - parse_duration(age))
    gallery = Gallery(folder)
    if missing := gallery.missing(ids or []):
        say(f"Not in the gallery: {some(missing)}")
    return gallery, gallery.remove(ids or None, camera=camera, before=cutoff)


def calibrate(folder: Path, pairs: Path | None = None, device: str | None = None) -> list[Verdict]:
    """Record the verdicts in the CSV `pairs`, if any, link with all of them, and return those."""
    gallery = Gallery(folder, device=device)
    for query, crop, same in _read_pairs(gallery, pairs) if pairs else ():
        if isinstance(query, Path):
            gallery.judge_image(query, crop, same)
        else:
            gallery.judge(query, crop, same)
    gallery.calibrate()
    return gallery.all_verdicts()


def link(
    folder: Path,
    out: Path,
    routes: Path | None = None,
    min_similarity: float | None = None,
    *,
    site: Path | None = None,
    after: str | None = None,
    before: str | None = None,
) -> LinkSummary:
    """Join a gallery's tracks into vehicles, and write a row for each track."""
    check_output(out, inputs=[routes, site], header=_LINK_COLUMNS)
    roles = roles_of(read_site(site, find_videos=False)) if site else {}
    gallery = Gallery(folder)
    links = gallery.link(
        routes, min_similarity=min_similarity, roles=roles, after=after, before=before
    )
    header = _LINK_COLUMNS + ["recording"] * any(each.recording for each in links)
    write_table(out, header, (_cells(each)[: len(header)] for each in links))
    counts = len(links), len({each.vehicle for each in links})
    del links
    found = gallery.journeys(after, before)
    return LinkSummary(
        *counts,
        round(float(found.legs_right), 1),
        round(float(found.legs_found), 1),
        found.time_tells,
        dict(found.clock_faults),
        misfits(found.routes or [], found.tracks, found.vehicle),
    )


def _cells(link: Link) -> list[object]:
    similarity = None if link.similarity is None else round(link.similarity, 4)
    start, end = format_time(link.start), format_time(link.end)
    return [link.vehicle, link.camera, link.track, start, end, similarity, link.recording]


def _read_pairs(gallery: Gallery, path: Path) -> list[tuple[str | Path, str, bool]]:
    """Check every row before any is recorded. A query that is not stored stays a file."""
    table = read_table(path, ["query", "crop"], ["same"])
    pairs: list[tuple[str | Path, str, bool]] = []
    for row, cells in enumerate(table.rows()):
        try:
            query, crop = (_find(gallery, cells[name], path.parent) for name in ("query", "crop"))
            if isinstance(crop, Path):
                raise InputError(f"{crop} is not in the gallery.")
            if (same := _ANSWERS.get(cells.get("same", "yes").lower())) is None:
                raise InputError(f"same must be yes or no, not {cells['same']!r}.")
        except InputError as error:
            raise InputError(f"{table.where(row)}: {error}") from None
        pairs.append((query, crop, same))
    return pairs


def _find(gallery: Gallery, cell: str, base: Path) -> str | Path:
    if cell in gallery:
        return cell
    if not (file := base / cell.replace("\\", "/")).is_file():
        raise InputError(f"{cell!r} is neither an ID in the gallery nor a file.")
    stored = gallery.id_of(file)
    return stored if stored in gallery else file

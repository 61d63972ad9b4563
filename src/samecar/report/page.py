"""The report: one page that needs no other file."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from samecar.arrays import Ints
from samecar.data.subset import Subset
from samecar.engine.state import duration
from samecar.evaluation.hold_out import camera_links
from samecar.report import charts, probes, strips
from samecar.report.findings import Findings
from samecar.report.sheets import contact_sheet
from samecar.report.wording import in_words
from samecar.settings import flatten
from samecar.storage import replacing

_CAMERAS_SHOWN = 30
# Each of the images in the pairs is embedded four times.
_IMAGES_FOR_THE_PAPER, _IMAGES_FOR_A_GLANCE = 3000, 96


def write_report(findings: Findings, path: Path) -> None:
    """Draw every figure, and write the page."""
    templates = Environment(
        loader=PackageLoader("samecar.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"inline": _inline, "duration": duration, "sheet": contact_sheet}
    target, held_out = findings.target, findings.hold_out.groups
    queries = np.array([rows[0] for rows in held_out] or range(len(target.images)))
    typical, doubtful = strips.cluster_strips(target.images, target.after, findings.clusters)
    page = templates.get_template("report.html").render(
        findings=findings,
        words=in_words(findings),
        stages={
            name: charts.by_round(rounds) for name, rounds in findings.history.items() if rounds
        },
        links=_links(target.images, findings.clusters),
        typical=typical,
        doubtful=doubtful,
        matches=list(strips.match_strips(target, queries)),
        attention=probes.attention_sheet(target.images, findings.start, findings.model),
        settings=flatten(findings.settings.model_dump(mode="json")),
        **_by_vehicle(findings),
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")


def _by_vehicle(findings: Findings) -> dict[str, Any]:
    """The figures that need vehicles: true ones with `--monitor`, and otherwise clusters."""
    compared, vehicles = findings.target, findings.clusters
    figures: dict[str, Any] = {"feature_map": None, "distances": None}
    if monitored := findings.monitored:
        compared = monitored.comparison
        assert compared.images.vehicles is not None
        vehicles = compared.images.vehicles
        figures["cmc"] = charts.cmc(monitored)
        figures["rankings"] = list(strips.match_strips(compared, np.arange(len(vehicles))))
    if vehicles.max() > 0:
        most = _IMAGES_FOR_THE_PAPER if monitored else _IMAGES_FOR_A_GLANCE
        distances = probes.distances_under_changes(compared.images, vehicles, findings.model, most)
        figures["pair_count"] = len(distances["unchanged"][0])
        figures["distances"] = charts.pair_distances(distances)
        figures["feature_map"] = charts.feature_map(compared, vehicles)
    return figures


def _links(images: Subset, clusters: Ints) -> dict[str, Any] | None:
    if images.cameras is None or images.decoded.crops.camera is None or images.cameras.max() < 1:
        return None
    counts = camera_links(clusters, images.cameras)
    names = dict(zip(images.cameras, images.decoded.crops.camera[images.rows], strict=True))
    busiest = np.argsort(-counts.diagonal())[:_CAMERAS_SHOWN]
    shown = sorted(busiest, key=lambda camera: names[camera])
    np.fill_diagonal(counts, 0)
    return {
        "names": [names[camera] for camera in shown],
        "counts": counts[np.ix_(shown, shown)].tolist(),
        "most": max(counts.max(), 1),
        "cameras": len(counts),
        "linked": np.count_nonzero(counts) // 2,
        "alone": sorted(names[camera] for camera in np.flatnonzero(counts.sum(1) == 0)),
    }


def _inline(picture: Image.Image | bytes) -> str:
    """Put a picture, or a chart's SVG, into an address."""
    if isinstance(picture, bytes):
        return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"

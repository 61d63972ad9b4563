"""The run's report: one page that needs no other file."""

import base64
import io
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from samecar.errors import some
from samecar.report import charts, probes, strips
from samecar.report.cameras import Ranking, rank_cameras
from samecar.report.findings import Findings
from samecar.report.wording import Summary
from samecar.settings import flatten
from samecar.storage import replacing
from samecar.wording import plural, rough_duration

# Each of the images in the pairs is embedded four times.
_IMAGES_WITH_LABELS, _IMAGES_WITHOUT_LABELS = 3000, 96


def write_report(findings: Findings, summary: Summary, path: Path) -> None:
    """Draw every figure, and write the page in the run's folder."""
    templates = Environment(
        loader=PackageLoader("samecar.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"inline": _inline, "duration": rough_duration, "plural": plural}
    templates.filters |= {"some": some, "number": "{:,}".format, "strips": strips.picture_strips}
    templates.globals["canvas"] = charts
    target, held_out = findings.target, findings.hold_out.groups
    queries = np.array([rows[0] for rows in held_out] or range(len(target.images)))
    typical, doubtful = strips.cluster_strips(target.images, target.after, findings.clusters)
    page = templates.get_template("report.html").render(
        findings=findings,
        name=path.parent.resolve().name,
        date=datetime.now().astimezone(),
        summary=summary,
        ranking=_ranking(findings),
        typical=typical,
        doubtful=doubtful,
        matches=list(strips.match_strips(target, queries)),
        stages={name: charts.by_round(rounds) for name, rounds in findings.history.items()},
        attention=probes.attention_rows(target.images, findings.start, findings.model),
        settings=flatten(findings.settings.model_dump(mode="json")),
        **_by_vehicle(findings),
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")


def _by_vehicle(findings: Findings) -> dict[str, Any]:
    """The figures that need vehicles: true ones with `--monitor`, and otherwise clusters."""
    compared, vehicles = findings.target, findings.clusters
    figures: dict[str, Any] = {"feature_maps": None, "distances": None}
    if monitored := findings.monitored:
        compared = monitored.comparison
        assert compared.images.vehicles is not None
        vehicles = compared.images.vehicles
        figures["cmc"] = charts.cmc(monitored)
        figures["rankings"] = list(strips.match_strips(compared, np.arange(len(vehicles))))
    if vehicles.max() > 0:
        most = _IMAGES_WITH_LABELS if monitored else _IMAGES_WITHOUT_LABELS
        distances = probes.distances_under_changes(compared.images, vehicles, findings.model, most)
        figures["pair_count"] = len(distances["unchanged"][0])
        figures["distances"] = charts.pair_distances(distances)
        figures["feature_maps"] = charts.feature_maps(compared, vehicles)
    return figures


def _ranking(findings: Findings) -> Ranking | None:
    images = findings.target.images
    if images.cameras is None or images.decoded.crops.camera is None:
        return None
    names = dict(zip(images.cameras, images.decoded.crops.camera[images.rows], strict=True))
    return rank_cameras(findings.target.after, images.cameras, findings.clusters, names)


def _inline(picture: Image.Image) -> str:
    """Return a picture as a data URL."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"

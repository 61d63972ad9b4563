"""Choose what the report shows, and fill its templates."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from samecar.arrays import Ints
from samecar.data.names import natural_order
from samecar.report.traffic import charts, wording
from samecar.report.traffic.charts import Chart, TimeAxis
from samecar.report.traffic.diagram import flow_diagram
from samecar.traffic import Table, Traffic
from samecar.wording import plural

_TEMPLATES = Path(__file__).with_name("templates")
STYLESHEET = _TEMPLATES / "traffic.css"

_LINKS_LISTED, _LINKS_CHARTED, _MATRIX_CAMERAS, _ROWS_LISTED, _CAMERAS_LISTED = 14, 6, 20, 10, 40
_SHADES = 5


def render_page(traffic: Traffic) -> str:
    """Return traffic.html, which needs no other file."""
    style = Markup(STYLESHEET.read_text(encoding="utf-8"))
    page = _environment().get_template("page.html")
    return page.render(period=wording.period(traffic), style=style, body=render_body(traffic))


def render_body(
    traffic: Traffic,
    *,
    link_url: Callable[[str, str], str] | None = None,
    trip_url: Callable[[str, str], str] | None = None,
    camera_url: Callable[[str], str] | None = None,
    csv_url: Callable[[str], str] | None = None,
) -> Markup:
    """Return the report below its heading, with no scripts or inline styles.

    The functions give the addresses that figures lead to: for the legs or the trips from one
    camera to another, for a camera, and for a table by its name.
    """
    tables, profiles = traffic.tables, traffic.profiles
    links = _busiest(tables["links"], _LINKS_LISTED)
    passages = profiles["counts"]
    starts, steps = np.unique(passages["interval_start"], return_inverse=True)
    totals = np.bincount(steps, passages["count"]).astype(float)
    axis = TimeAxis.over(starts, traffic.step, traffic.zone)
    body = _environment().get_template("body.html")
    return Markup(
        body.render(
            traffic=traffic,
            tables=tables,
            warnings=wording.warnings(traffic),
            clock=lambda time: wording.clock(time, traffic),
            frame=charts,
            diagram=flow_diagram(traffic),
            links=links,
            travel_times=[
                (link, chart)
                for link in sorted(links, key=lambda link: -link["timed"])[:_LINKS_CHARTED]
                if (chart := _travel_times(profiles["links"], link, axis))
            ],
            matrix=_matrix(tables["od"], tables["counts"]),
            through=_busiest(tables["through"], _ROWS_LISTED),
            passages=axis.chart(starts, 0 * totals, totals),
            cameras=_cameras(tables["counts"], tables["counts_by_class"]),
            stays=_stays(traffic) if "occupancy" in tables else None,
            link_url=link_url,
            trip_url=trip_url,
            camera_url=camera_url,
            csv_url=csv_url,
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,.0f}".format,
        "plural": plural,
        "duration": wording.duration,
        "between": wording.between,
    }
    return environment


def _largest(table: Table, count: int) -> Ints:
    return np.argsort(-table["count"], kind="stable")[:count]


def _busiest(table: Table, count: int) -> list[dict[str, Any]]:
    return table.take(_largest(table, count)).records()


def _travel_times(profile: Table, link: dict[str, Any], axis: TimeAxis) -> Chart | None:
    rows = profile.take(profile["from"] == link["from"])
    rows = rows.take((rows["to"] == link["to"]) & (rows["timed"] > 0))
    columns = "interval_start", "median_low", "median_high", "median_seconds", "p85_seconds"
    return axis.chart(*(rows[name] for name in columns)) if len(rows) else None


def _matrix(od: Table, counts: Table) -> dict[str, Any]:
    names = counts["camera"][np.sort(_largest(counts, _MATRIX_CAMERAS))].tolist()
    od = od.take(np.isin(od["from"], names) & np.isin(od["to"], names))
    cells = {(row["from"], row["to"]): row for row in od.records() if row["count"]}
    largest = max(od["count"][od["from"] != od["to"]].max(initial=0), 1)
    for cell in cells.values():
        cell["shade"] = min(int(np.ceil(_SHADES * cell["count"] / largest)), _SHADES)
    names.sort(key=lambda name: natural_order(name.lower()))
    return {"names": names, "cells": cells, "largest": largest}


def _cameras(counts: Table, by_class: Table) -> dict[str, Any]:
    classes = list(dict.fromkeys(by_class["class"]))
    shown = _largest(counts, _CAMERAS_LISTED)
    rows = counts.take(shown).records()
    for row, each in zip(rows, by_class["count"].reshape(len(counts), -1)[shown], strict=True):
        row["classes"] = each.tolist()
    rows.sort(key=lambda row: natural_order(row["camera"].lower()))
    return {"rows": rows, "classes": [] if classes == ["unknown"] else classes}


def _stays(traffic: Traffic) -> dict[str, Any]:
    occupancy, inside = traffic.profiles["occupancy"], traffic.tables["inside"]
    columns = "interval_start", "inside_low", "inside_high", "inside"
    axis = TimeAxis.over(occupancy["interval_start"], traffic.step, traffic.zone)
    return {
        "chart": axis.chart(*(occupancy[name] for name in columns)),
        "at_end": occupancy.take(slice(-1, None)).records()[0],
        "lengths": traffic.tables["stay_lengths"].records(),
        "inside": inside.take(slice(_ROWS_LISTED)).records(),
    }

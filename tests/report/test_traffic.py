import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from samecar.report.traffic import render_body, render_page
from samecar.report.traffic.diagram import flow_diagram
from samecar.synthetic import simulate_traffic
from samecar.traffic import estimate_traffic
from tests.traffic.support import seen, truly_linked

ROLES = {"in": "entry", "out": "exit"}


@pytest.fixture(scope="module")
def town():
    return truly_linked(simulate_traffic(vehicles=600, cameras=6, minutes=180, car_park=0.3))


def text_of(traffic):
    """The body is well-formed XML too, so parsing it checks its markup."""
    return " ".join("".join(ElementTree.fromstring(render_body(traffic)).itertext()).split())


def test_the_page_has_the_figures_and_needs_nothing_else(town):
    traffic = estimate_traffic(town)
    row = max(traffic.tables["links"].records(), key=lambda row: row["count"])
    assert "{from} → {to} {count} ({count_low}–{count_high})".format(**row) in text_of(traffic)  # noqa: RUF001
    assert not re.search(r"<script|<link|<img|href=|url\(|style=", render_page(traffic))


def test_figures_lead_where_the_app_says(town):
    urls = {
        name: lambda *each, n=name: "/".join([n, *each])
        for name in ("link", "trip", "camera", "csv")
    }
    body = render_body(estimate_traffic(town), **{f"{n}_url": url for n, url in urls.items()})
    found = set(re.findall(r'href="(.*?)"', body))
    assert {"link/entry/exit", "trip/entry/exit", "camera/c001", "csv/inside"} <= found


def test_names_stay_text():
    traffic = estimate_traffic(seen('<b>" 0 a&b 10', clock_faults={'<b>"': -3600}))
    assert '<b>" → a&b' in text_of(traffic)
    assert 'The clock of <b>" seems to be 60 min behind' in text_of(traffic)


@pytest.mark.parametrize(
    "journeys",
    [["in 0"], ["in 0", "out 0"], ["in 0 out 0"], ["in 0 in 5"], ["in 0 out 9e5", "a 5 b 9"]],
)
@pytest.mark.parametrize("roles", [{}, ROLES])
def test_the_smallest_surveys_have_a_page(journeys, roles):
    traffic = estimate_traffic(seen(*journeys, roles=roles))
    assert "Counts at each camera" in text_of(traffic)
    assert not re.search(r"\b(nan|inf|None)\b", render_body(traffic))


def test_cameras_are_placed_by_position_or_else_by_travel_time():
    traffic = estimate_traffic(seen("a 0 b 20 c 40 d 200"))
    at = {dot.name: dot.at for dot in flow_diagram(traffic).dots}
    apart = [np.linalg.norm(at["a"] - at[name]) for name in "bcd"]
    assert apart == sorted(apart)
    assert apart[2] - apart[1] > 1.3 * apart[0]
    # At 60 degrees north, a degree of longitude is half as long.
    positions = {"a": (60, 179.99), "b": (60.01, 179.99), "c": (60, -179.99), "d": (60, 179.99)}
    at = {dot.name: dot.at for dot in flow_diagram(replace(traffic, positions=positions)).dots}
    shared = (at["a"] + at["d"]) / 2
    assert at["c"][0] - shared[0] == pytest.approx(shared[1] - at["b"][1], abs=2)
    assert at["c"][0] > shared[0] + 300
    assert np.linalg.norm(at["a"] - at["d"]) > 50

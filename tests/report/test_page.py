import shutil
import subprocess
from datetime import date

import numpy as np
import pytest
from PIL import Image

import samecar
from tests.browsing import chromium
from tests.quick import quick


@pytest.fixture(scope="module")
def page(target_town, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "<i>mine"
    samecar.adapt(target_town, run, settings=quick(), monitor=target_town)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
        page.goto((run / "report.html").as_uri())
        yield page


def test_the_run_and_the_decisions_come_before_the_details(page):
    assert "run <i>mine" in page.inner_text("body")
    assert abs(date.fromisoformat(page.inner_text("time")[:10]) - date.today()).days <= 1
    assert "on your labelled crops" in page.inner_text("h1")
    headings = page.locator("h2").all_inner_texts()
    assert (headings[0], headings[-1]) == ("What to do next", "Details for researchers")


def test_on_a_phone_nothing_overflows_and_each_chart_is_legible_and_explained(page):
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    sizes = page.locator("svg text").evaluate_all(
        "all => all.map(text => parseFloat(getComputedStyle(text).fontSize) * text.getCTM().a)"
    )
    assert min(sizes) >= 12
    explained = page.locator(".chart:has(.key > span)", has_text="Good:").count()
    assert explained == page.locator(".chart").count() >= 8
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 28)"


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler's tools on PATH")
def test_a_printed_page_keeps_every_crop_the_settings_and_the_shading(page, tmp_path):
    def poppler(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    page.pdf(path=tmp_path / "r.pdf", format="A4", print_background=False)
    pictures = poppler("pdfimages", "-list", "r.pdf").splitlines()[2:]
    assert len(pictures) == page.locator("img").count()
    assert "network.backbone" in poppler("pdftotext", "r.pdf", "-")

    poppler("pdftoppm", "-r", "30", "-png", "r.pdf", "page")
    sheets = [np.asarray(Image.open(file)) for file in sorted(tmp_path.glob("page*"))]
    assert all((sheet[:, -10:] == 255).all() for sheet in sheets), "nothing runs into the margin"
    is_bar = (abs(sheets[0].astype(int) - (0x25, 0x57, 0xD6)) < 8).all(2)
    assert is_bar.sum() > 50

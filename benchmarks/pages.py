"""How long each page takes to answer, and the server's threads and memory under many clients.

It only reads GALLERY. Run it from the repository's root, on Linux: python -m benchmarks.pages
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from urllib.parse import urlencode

import httpx
import numpy as np
from PIL import Image

from benchmarks.serve import serving
from samecar.data.times import format_time
from samecar.gallery import Gallery


def addresses(gallery: Gallery, count: int) -> dict[str, list[str]]:
    """Make `count` addresses of each page, about different tracks where the page has a subject."""
    pages: dict[str, list[str]] = {}
    for first, second, _ in gallery.random_legs(count):
        cameras = {"origin": first.camera, "destination": second.camera}
        near = {"in_camera": first.camera, "before": format_time(second.start)}
        for name, path, query in [
            ("home", "/", {}),
            ("search", "/search", {"crop": first.id}),
            ("search, filtered", "/search", {"crop": second.id, **near}),
            ("find", "/find", near),
            ("find by colour", "/find", {"colour": first.colour or "red", "page": 3}),
            ("vehicle", f"/vehicles/{first.vehicle}", {}),
            ("traffic", "/traffic", {}),
            ("legs", "/legs", cameras),
            ("trips", "/trips", cameras),
            ("review, doubtful", "/review", {}),
            ("review, sample", "/review", {"sample": "true"}),
            ("cameras", "/cameras", {}),
        ]:
            pages.setdefault(name, []).append(f"{path}?{urlencode(query)}")
    return pages


def milliseconds(http: httpx.Client, address: str) -> float:
    """Time one request."""
    start = time.perf_counter()
    http.get(address)
    return 1e3 * (time.perf_counter() - start)


def load(pid: int) -> str:
    """Say how many threads a process has, and the most memory that it has used."""
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return f"{int(status['Threads'])} threads, {int(status['VmHWM'].split()[0]) / 1024:.0f} MB"


def main() -> None:
    """Print each page's first and median times, then the load."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gallery", type=Path)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--clients", type=int, default=30)
    options = parser.parse_args()
    gallery = Gallery(options.gallery)
    print(f"{len(gallery):,} crops, {gallery.tracks().total:,} tracks")
    pages = addresses(gallery, options.repeats)
    with serving(options.gallery) as (http, pid):
        print(f"{'':20}{'first ms':>9}{'median ms':>10}{'worst of the rest':>18}")
        for name, (first, *rest) in pages.items():
            cold = milliseconds(http, first)
            if name == "traffic":
                figures = cold + milliseconds(http, "/traffic/links.csv")
            warm = [milliseconds(http, address) for address in rest]
            print(f"{name:20}{cold:9.0f}{np.median(warm):10.0f}{max(warm):18.0f}")
        print(f"Traffic's figures were ready after {figures / 1e3:.1f} s. Server: {load(pid)}")

        def upload(seed: int) -> None:
            pixels = np.random.default_rng(seed).integers(0, 256, (270, 480, 3), np.uint8)
            Image.fromarray(pixels).resize((1920, 1080)).save(jpeg := BytesIO(), "JPEG", quality=95)
            http.post("/api/search", files={"images": jpeg.getvalue()})

        with ThreadPoolExecutor(options.clients) as clients:
            list(clients.map(upload, range(2 * options.clients)))
        print(f"After {options.clients} clients sent 1080p images together: {load(pid)}")


if __name__ == "__main__":
    main()

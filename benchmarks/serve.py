"""A search through the library, the command and the page, and by many clients during `index`.

The baseline is the same search by an image through the library. The server runs on loopback, on
a copy of GALLERY. DATA gives the queries, and the crops to add: none should be in GALLERY yet.
"""

import argparse
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np

from samecar.data.read import read
from samecar.data.tables import write_table
from samecar.gallery import Gallery

SAMECAR = [sys.executable, "-m", "samecar"]
Ask = Callable[[Path], object]


def command(*arguments: str | Path) -> None:
    """Run samecar, with its start-up."""
    subprocess.run([*SAMECAR, *arguments], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def serving(gallery: Path) -> Iterator[tuple[httpx.Client, int]]:
    """Start the command, and yield a client that raises on any failure, and the process's ID."""
    serve = [*SAMECAR, "serve", "--gallery", gallery, "--port", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[0] for line in server.stderr if (found := re.search(r"http://\S+", line))
            )
            hooks = {"response": [lambda answer: answer.is_redirect or answer.raise_for_status()]}
            with httpx.Client(
                base_url=address, timeout=120, event_hooks=hooks, trust_env=False
            ) as client:
                yield client, server.pid
        finally:
            server.terminate()
            sys.stderr.write(server.stderr.read())


def times(ask: Ask, files: list[Path], clients: int, go_on: Callable[[int], bool]) -> np.ndarray:
    """Have each client ask without a pause. A failure's time is NaN."""

    def client(number: int) -> list[float]:
        taken: list[float] = []
        mine = cycle(files[number::clients] or files)
        while go_on(len(taken)):
            start = time.perf_counter()
            try:
                ask(next(mine))
                taken.append(time.perf_counter() - start)
            except httpx.HTTPError:
                taken.append(np.nan)
        return taken

    with ThreadPoolExecutor(clients) as pool:
        return np.concatenate(list(pool.map(client, range(clients))))


def main() -> None:
    """Print each latency, and whether any request failed or any row was lost."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gallery")
    parser.add_argument("data")
    parser.add_argument("--searches", type=int, default=40)
    parser.add_argument("--commands", type=int, default=2)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--adding", type=int, default=600, help="how many of DATA's crops to add")
    parser.add_argument("--outside", help="module:function that searches by an image's path")
    options = parser.parse_args()
    files, clients = read(options.data).files[: options.adding], options.clients

    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(shutil.copytree(options.gallery, Path(folder, "gallery")))
        gallery.model.save(model := Path(folder, "model"))
        write_table(listing := Path(folder, "new.csv"), ["path"], ([f.absolute()] for f in files))
        new = {id for id in map(gallery.id_of, files) if id not in gallery}
        before, stored = len(gallery), cycle([crop.id for crop in gallery.recent()])
        with serving(gallery.folder) as (http, _):

            def upload(file: Path) -> object:
                return http.post("/api/search", files={"images": file.read_bytes()})

            ways: dict[str, Ask] = {
                "library, by an image": lambda file: gallery.search(file, top=24),
                "API, by an image": upload,
                "page, by an image": lambda file: http.post(
                    "/search", files={"images": file.read_bytes()}, follow_redirects=True
                ),
                "page, by a stored crop": lambda _: http.get(f"/search?crop={next(stored)}"),
            }
            if options.outside:
                ways[options.outside] = pkgutil.resolve_name(options.outside)
            rows = {
                name: times(ask, files, 1, lambda done: done < options.searches)
                for name, ask in ways.items()
            }
            search = partial(command, "search", "--gallery", gallery.folder)
            rows["command, by an image"] = times(search, files, 1, lambda n: n < options.commands)
            rows[f"API, {clients} clients"] = times(upload, files, clients, lambda done: done < 5)
            with ThreadPoolExecutor(1) as beside:
                index = beside.submit(command, "index", model, listing, "--gallery", gallery.folder)
                rows["the same, during index"] = times(
                    upload, files, clients, lambda _: not index.done()
                )
            index.result()
            after = http.get("/api/gallery").json()["crops"]
            lost = sum(id not in gallery for id in new)

    print(f"{'':24}{'searches':>9}{'failed':>7}{'median ms':>10}{'95% ms':>8}{'of library':>11}")
    baseline = np.median(rows["library, by an image"])
    for name, taken in rows.items():
        median, slow = np.nanpercentile(taken, [50, 95])
        print(
            f"{name:24}{len(taken):9}{np.isnan(taken).sum():7}{median * 1e3:10.1f}"
            f"{slow * 1e3:8.1f}{median / baseline:11.2f}"
        )
    print(f"{before:,} crops and {len(new):,} new ones; the server counts {after:,}; {lost} lost")


if __name__ == "__main__":
    main()

"""Kill real processes at random moments, and compare the result with an unbroken run's.

python -m benchmarks.kills [--kills 30]
"""

import argparse
import random
import subprocess
import time
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from samecar.synthetic import render_town
from tests.quick import STYLE, as_options, command, quick

LONGEST_WAIT = 2.0


def kill_until_done(arguments: list, out: Path) -> int:
    """Repeat a command, killing it soon after it first speaks, and return how often."""
    for kills in count():
        process = subprocess.Popen(command(*arguments, "--out", out), stderr=subprocess.PIPE)
        process.stderr.readline()
        time.sleep(random.uniform(0, LONGEST_WAIT + kills))
        process.kill()
        said = process.communicate()[1]
        if process.returncode == 0 or b"Report" in said or b"Look at" in said:
            return kills
        if process.returncode > 0:
            raise RuntimeError(said.decode())
    raise AssertionError


def results(folder: Path) -> list[bytes]:
    """Return the model or the translated images."""
    files = [*folder.glob("model/*"), *folder.glob("images/*")]
    return [file.read_bytes() for file in sorted(files) if not file.name.startswith(".")]


def main() -> None:
    """Go round the methods and `stylize` until there have been enough kills."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    left = parser.parse_args().kills
    random.seed(0)
    with TemporaryDirectory() as name:
        folder, sizes = Path(name), {"vehicles": 12, "images_per_vehicle": 9, "cameras": 3}
        source, target = (
            render_town(folder / style, style=style, seed=0, **sizes)
            for style in ("source", "target")
        )
        jobs = {
            method: ["adapt", target, "--source", source, *as_options(quick(method))]
            for method in ("auto", "cluster-contrast", "dual-view", "cross-style")
        }
        jobs["stylize"] = ["stylize", source, target, *as_options(STYLE | {"style.rounds": 12})]
        for number, (job, arguments) in enumerate(cycle(jobs.items())):
            if left <= 0 and number >= len(jobs):
                break
            whole, broken = folder / job, folder / f"{job}-{number}"
            if not whole.exists():
                subprocess.run(command(*arguments, "--out", whole), check=True, capture_output=True)
            left -= (kills := kill_until_done(arguments, broken))
            same = results(whole) == results(broken) != []
            print(f"{job}: {kills} kills, {'the same' if same else 'OTHER'} bytes", flush=True)


if __name__ == "__main__":
    main()

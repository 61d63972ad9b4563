"""Public benchmarks, as they are downloaded."""

from pathlib import Path

from samecar.data.crops import Crops
from samecar.data.readers.files import Found


def read_benchmark(root: Path, found: Found) -> Crops | None:
    """Read the benchmark in `root`, if it holds one."""
    return None

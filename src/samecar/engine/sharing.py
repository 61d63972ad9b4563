"""Finished stages that several runs have in common."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from samecar.storage import replacing


@contextmanager
def shared(checkpoint: Path, folder: Path, causes: object) -> Iterator[None]:
    """Fetch a stage's checkpoint from `folder`, or leave it there once the block has made it.

    `causes` is all that the stage's result depends on, as JSON.
    """
    name = hashlib.sha256(json.dumps(causes, sort_keys=True).encode()).hexdigest()[:16]
    kept = folder / f"{checkpoint.stem}-{name}{checkpoint.suffix}"
    _copy(kept, checkpoint)
    yield
    _copy(checkpoint, kept)


def _copy(source: Path, destination: Path) -> None:
    if source.exists() and not destination.exists():
        with replacing(destination) as partial:
            shutil.copyfile(source, partial)

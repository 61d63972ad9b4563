"""Runs and stages are kept under a hash of all that causes them, so equal ones are done once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from samecar.engine.devices import Devices
from samecar.engine.run import Request, Run, slug
from samecar.fingerprints import digest
from samecar.methods import Method
from samecar.settings import flatten, within
from samecar.storage import take_over


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other process works in this folder, and keep them out meanwhile."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        take_over(folder)
        yield


class SharingRun(Run):
    """Keeps each stage beside the runs, where any run with the same causes finds it.

    The causes are the inputs, the stages before, and every setting but those that the method's
    own class says the stage never reads. A subclass may read more, so it inherits no such claim.
    """

    def __init__(
        self, folder: Path, request: Request, method: type[Method], devices: Devices, cache: Path
    ) -> None:
        super().__init__(folder, request, devices)
        self.cache = cache
        self._unread = vars(method).get("unread", {})
        self._stage_folders: dict[str, Path] = {}

    def stage_folder(self, stage: str) -> Path:
        if stage not in self._stage_folders:
            request, unread = self._request, self._unread.get(stage, ())
            read = {k: v for k, v in flatten(request.settings).items() if not within(k, unread)}
            before = [folder.name for folder in self._stage_folders.values()]
            key = digest([stage, request.command, request.inputs, read, before])
            self._stage_folders[stage] = self.folder.parent / "stages" / f"{slug(stage)}-{key}"
        return self._stage_folders[stage]

    @contextmanager
    def lock(self, stage: str) -> Iterator[None]:
        with locked(self.stage_folder(stage)):
            yield

"""The folder of one run: what was asked for, and what has been done so far."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from samecar.engine.checkpoints import Checkpoint
from samecar.engine.devices import Devices
from samecar.engine.learner import Metrics
from samecar.errors import InputError, some
from samecar.settings import flatten
from samecar.storage import (
    RUN_MARKER,
    exclusive,
    holds_other_files,
    read_record,
    replacing,
    take_over,
    write_record,
)

RUN_FILE = "run.json"
_CACHE = "cache"


class Request(BaseModel):
    """What a run was asked to do. Its format version is that of the whole folder."""

    format: int = 1
    command: str
    settings: dict[str, Any]
    inputs: dict[str, str] = {}
    """A fingerprint of each set of images and each file that the result depends on."""
    samecar: str | None = None
    """The version that began the run. The first release did not record it."""


class Run:
    """A folder that one request owns. Repeating the request resumes it."""

    def __init__(self, folder: Path, request: Request, devices: Devices) -> None:
        self.folder = folder
        self.cache = folder / _CACHE
        self.devices = devices
        self._request = request
        self._stages: dict[str, Checkpoint] = {}

    @classmethod
    @contextmanager
    def open(cls, folder: Path, request: Request, devices: Devices) -> Iterator["Run"]:
        """Take the folder, unless it holds other files or a run with other settings."""
        run = cls(folder, request, devices)
        run._refuse_another(request)
        with ExitStack() as stack:
            if devices.is_first:
                stack.enter_context(exclusive(folder))
                take_over(folder)  # No settings bind it until `begin`.
                stack.callback(shutil.rmtree, run.cache, ignore_errors=True)
            devices.fabric.barrier()
            yield run
            devices.fabric.barrier()

    def begin(self, inputs: dict[str, str]) -> None:
        """Bind the folder to these inputs, unless it was begun with others."""
        request = self._request.model_copy(update={"inputs": inputs, "samecar": version("samecar")})
        self._refuse_another(request)
        if self.devices.is_first and not (self.folder / RUN_FILE).exists():
            write_record(self.folder / RUN_FILE, request)

    def stage_folder(self, stage: str) -> Path:
        """The folder for all that a stage makes."""
        return self.folder

    @contextmanager
    def lock(self, stage: str) -> Iterator[None]:
        """Keep other runs out of a stage's folder. Only a study's runs share such folders."""
        yield

    def checkpoint(self, stage: str) -> Checkpoint:
        path = self.stage_folder(stage) / "checkpoints" / f"{slug(stage)}.safetensors"
        return self._stages.setdefault(stage, Checkpoint(path, saved=self.write_log))

    def history(self) -> dict[str, list[Metrics]]:
        """The metrics of each round of each stage that this process has reached."""
        return {stage: checkpoint.history() for stage, checkpoint in self._stages.items()}

    def write_log(self) -> None:
        lines = [
            json.dumps({"stage": stage, "round": number, **metrics}) + "\n"
            for stage, rounds in self.history().items()
            for number, metrics in enumerate(rounds, start=1)
        ]
        with replacing(self.folder / "rounds.jsonl") as partial:
            partial.write_text("".join(lines))

    def _refuse_another(self, request: Request) -> None:
        if (self.folder / RUN_FILE).exists():
            if found := _differences(read_record(self.folder / RUN_FILE, Request), request):
                raise InputError(
                    f"{self.folder} holds another run: {some(found)}. Repeat its command to "
                    "resume it, or choose another --out."
                )
        elif holds_other_files(self.folder, RUN_MARKER):
            raise InputError(f"{self.folder} exists and is not a run. Choose another --out.")


def inherited_settings(folder: Path, command: str, **recipe: str) -> dict[str, Any]:
    """Return the settings of a run that another version began, whose preset may have changed.

    There are none unless the run has the `recipe`, such as the method and preset now asked for.
    """
    if not (folder / RUN_FILE).is_file():
        return {}
    stored = read_record(folder / RUN_FILE, Request)
    is_same = stored.command == command and stored.settings.items() >= recipe.items()
    return stored.settings if is_same and stored.samecar != version("samecar") else {}


def slug(stage: str) -> str:
    """Spell a stage's name for a file."""
    return stage.lower().replace(" ", "-")


def _differences(stored: Request, asked: Request) -> list[str]:
    if stored.command != asked.command:
        return [f"it was made by {stored.command}"]
    then, now = flatten(stored.settings), flatten(asked.settings)
    found = [
        f"{k} was {then[k]}, and is now {now[k]}" for k in then if then[k] != now.get(k, then[k])
    ]
    if asked.inputs:
        unrecorded = set() if stored.samecar else {"time column"}
        names = sorted((stored.inputs.keys() | asked.inputs.keys()) - unrecorded)
        found += [f"its {k} differs" for k in names if stored.inputs.get(k) != asked.inputs.get(k)]
    return found

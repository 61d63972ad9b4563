"""One row with one seed: train it, score it, and keep both."""

import traceback
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel

from samecar.engine.budget import Budget
from samecar.engine.devices import Devices
from samecar.engine.run import Request
from samecar.errors import SamecarError
from samecar.evaluation.metrics import SCORES
from samecar.fingerprints import digest
from samecar.methods import Method, find
from samecar.methods.job import Job
from samecar.model import Model, load
from samecar.model.card import CARD_FILE, MODEL_IN_RUN
from samecar.storage import read_record, write_record
from samecar.studies.data import StudyData
from samecar.studies.sharing import SharingRun, locked
from samecar.workflows.configuration import configure
from samecar.workflows.monitor import Monitor
from samecar.workflows.pipeline import train_model

ERROR_FILE = "error.txt"
_COST_FILE = "cost.json"


class Cost(BaseModel):
    """The rounds of all a run's stages, whichever run first trained them."""

    format: int = 1
    seconds: float
    steps: int


class Result(Cost):
    """A run's scores on one test set."""

    scores: dict[str, float]


@dataclass(frozen=True)
class Task:
    """It holds only plain data, so that another process can take it."""

    request: Request
    tests: list[str]
    """The fingerprint of each test set."""
    runs: Path

    @property
    def seed(self) -> int:
        return self.request.settings["seed"]

    @property
    def folder(self) -> Path:
        return self.runs / f"run-{digest(self.request.model_dump())}"

    def with_seed(self, seed: int) -> "Task":
        settings = self.request.settings | {"seed": seed}
        return Task(self.request.model_copy(update={"settings": settings}), self.tests, self.runs)

    def results(self) -> list[Result]:
        """Return the result on each test set, or none if any is missing."""
        files = [self._result_file(test) for test in self.tests]
        return [read_record(file, Result) for file in files] if all(map(Path.exists, files)) else []

    def attempt(self, data: StudyData) -> str | None:
        """Do what is left to do, and return the cause if that fails."""
        with locked(self.folder):
            (self.folder / ERROR_FILE).unlink(missing_ok=True)
            try:
                if not self.results():
                    self._train_and_score(data)
            except Exception as error:  # A user's method may raise anything.
                (self.folder / ERROR_FILE).write_text(traceback.format_exc(), encoding="utf-8")
                return cause_of(error)
        return None

    def _train_and_score(self, data: StudyData) -> None:
        method, devices = find(self.request.settings["method"]), Devices(data.device)
        run = SharingRun(self.folder, self.request, method, devices, data.decoder.folder)
        run.begin(self.request.inputs)
        is_trained = (self.folder / MODEL_IN_RUN / CARD_FILE).exists()
        model = load(self.folder) if is_trained else self._train(method, run, data)
        cost = read_record(self.folder / _COST_FILE, Cost)
        for test, name in zip(data.tests, self.tests, strict=True):
            monitor = Monitor(test, data.decoder.images(test.crops, model.size), devices)
            scored = monitor.scores(model.network)
            scores = {score: getattr(scored, score) for score in SCORES}
            write_record(self._result_file(name), Result(**cost.model_dump(), scores=scores))

    def _train(self, method: type[Method], run: SharingRun, data: StudyData) -> Model:
        torch.manual_seed(self.seed)
        settings, start = configure(method, {}, self.request.settings)
        crops = data.labelled if self.request.command == "train" else data.target
        assert crops is not None
        target = data.decoder.target(crops, settings)
        source = None
        if data.source is not None and "source" in self.request.inputs:
            source = data.decoder.images(data.source, target.size)
        job = Job(settings, run, start.network, target, source, budget=Budget(settings.minutes))
        model = train_model(method, job, start).model
        run.write_log()
        rounds = [metrics for stage in run.history().values() for metrics in stage]
        seconds, steps = (sum(each[name] for each in rounds) for name in ("seconds", "steps"))
        write_record(self.folder / _COST_FILE, Cost(seconds=seconds, steps=int(steps)))
        model.save(self.folder / MODEL_IN_RUN)
        return model

    def _result_file(self, test: str) -> Path:
        return self.folder / f"scores-{test}.json"


def cause_of(error: BaseException) -> str:
    """Put a failure on one line."""
    kind = "" if isinstance(error, SamecarError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())

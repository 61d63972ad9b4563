"""A stage's state after its latest round."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from samecar.engine.learner import Learner, Metrics
from samecar.engine.state import StageState
from samecar.errors import InputError
from samecar.storage import replacing


@dataclass(frozen=True)
class Checkpoint:
    """One safetensors file: weights and optimiser state, with the history in its header."""

    path: Path
    saved: Callable[[], None] = lambda: None

    def save(self, learner: Learner, state: StageState, history: list[Metrics]) -> None:
        tensors = {f"learner/{name}": tensor for name, tensor in learner.state_dict().items()}
        for number, optimiser in enumerate([] if state.finished else learner.optimisers):
            for weight, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{weight}/{name}": value for name, value in moments.items()}
        header = {"pace": json.dumps(asdict(state)), "history": json.dumps(history)}
        packed = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        with replacing(self.path) as partial:
            partial.write_bytes(safetensors.torch.save(packed, header))
        self.saved()

    def restore(self, learner: Learner, state: StageState) -> list[Metrics]:
        """Put back what was saved, if anything, and return the history."""
        if not self.path.exists():
            return []
        vars(state).update(json.loads(self._header()["pace"]))
        weights, states = {}, [each.state_dict() for each in learner.optimisers]
        for key, tensor in safetensors.torch.load_file(self.path).items():
            owner, name = key.split("/", 1)
            if owner == "learner":
                weights[name] = tensor
            else:
                weight, name = name.split("/")
                states[int(owner)]["state"].setdefault(int(weight), {})[name] = tensor.clone()
        learner.load_state_dict(weights)
        for optimiser, saved in zip(learner.optimisers, states, strict=True):
            optimiser.load_state_dict(saved)
        return self.history()

    def history(self) -> list[Metrics]:
        return json.loads(self._header()["history"]) if self.path.exists() else []

    def _header(self) -> dict[str, str]:
        try:
            with safe_open(self.path, "pt") as file:
                return file.metadata()
        except SafetensorError as error:
            raise InputError(
                f"{self.path} is damaged. Delete it to train that stage again from its start."
            ) from error

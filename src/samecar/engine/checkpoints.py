"""A stage's state after its latest round."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from samecar.engine.learner import Figures, Learner
from samecar.engine.pace import Pace
from samecar.errors import InputError
from samecar.storage import replacing


@dataclass(frozen=True)
class Checkpoint:
    """One safetensors file: weights and optimiser state, with pace and history in its header."""

    path: Path
    saved: Callable[[], None] = lambda: None

    def save(self, learner: Learner, pace: Pace, history: list[Figures]) -> None:
        tensors = {f"learner/{name}": tensor for name, tensor in learner.state_dict().items()}
        for number, optimiser in enumerate([] if pace.finished else learner.optimisers):
            for weight, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{weight}/{name}": value for name, value in state.items()}
        header = {"pace": json.dumps(asdict(pace)), "history": json.dumps(history)}
        packed = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        with replacing(self.path) as partial:
            partial.write_bytes(safetensors.torch.save(packed, header))
        self.saved()

    def restore(self, learner: Learner, pace: Pace) -> list[Figures]:
        """Put back what was saved, if anything, and return the history."""
        if not self.path.exists():
            return []
        vars(pace).update(json.loads(self._header()["pace"]))
        weights, states = {}, [each.state_dict() for each in learner.optimisers]
        for key, tensor in safetensors.torch.load_file(self.path).items():
            owner, name = key.split("/", 1)
            if owner == "learner":
                weights[name] = tensor
            else:
                weight, name = name.split("/")
                states[int(owner)]["state"].setdefault(int(weight), {})[name] = tensor.clone()
        learner.load_state_dict(weights)
        for optimiser, state in zip(learner.optimisers, states, strict=True):
            optimiser.load_state_dict(state)
        return self.history()

    def history(self) -> list[Figures]:
        return json.loads(self._header()["history"]) if self.path.exists() else []

    def _header(self) -> dict[str, str]:
        try:
            with safe_open(self.path, "pt") as file:
                return file.metadata()
        except SafetensorError as error:
            raise InputError(
                f"{self.path} is damaged. Delete it to train that stage again from its start."
            ) from error

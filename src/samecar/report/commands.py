"""The commands that the report suggests, with a run's own paths in them."""

import json
import math
import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

_PATH_OPTIONS = ("source", "from", "monitor", "boxes")
_LEAST_RETRY_MINUTES = 10


class Step(NamedTuple):
    """Something to do next, and the command lines that do it."""

    purpose: str
    commands: list[str]


@dataclass(frozen=True)
class Invocation:
    """How a run was started, in the command line's terms."""

    command: str
    data: Path
    out: Path
    options: Mapping[str, Any] = field(default_factory=dict)
    """By their names without dashes, such as `pattern`. None was not given."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those that the user chose, by their dotted names."""
    advise: bool = True
    """Whether to suggest what to do next. A caller that goes on by itself says no."""

    def search_with(self, model: Path) -> list[str]:
        """Index the run's data with a model, and open the search page."""
        gallery = self._beside("gallery")
        pattern = _flags({"pattern": self.options.get("pattern")})
        return [
            _line("index", model, self.data, *pattern, "--gallery", gallery),
            _line("serve", "--gallery", gallery),
        ]

    def export(self) -> str:
        return _line("export", self.out, "--out", self.out / "model.onnx")

    def train_longer(self, seconds_trained: float) -> str:
        """Repeat the run in a new folder, with three times the time."""
        minutes = max(self.settings.get("minutes") or 0, seconds_trained / 60)
        longer = {"minutes": max(math.ceil(3 * minutes), _LEAST_RETRY_MINUTES)}
        words = [self.command, self.data, "--out", self._beside("longer")]
        words += _flags({**self.options, **longer})
        for name, value in self.settings.items():
            text = value if isinstance(value, str | Path) else json.dumps(value)
            words += [] if name == "minutes" else ["--set", f"{name}={text}"]
        return _line(*words)

    def _beside(self, ending: str) -> Path:
        return Path(f"{self.out.resolve()}-{ending}")


def _flags(options: Mapping[str, Any]) -> list[Any]:
    words = []
    for name, value in options.items():
        if value is not None:
            is_path = name in _PATH_OPTIONS and Path(value).exists()
            words += [f"--{name}", Path(value) if is_path else value]
    return words


def _line(*words: object) -> str:
    """Quote a command for this system's shell. Its paths work from any folder."""
    texts = [
        str(word.expanduser().absolute() if isinstance(word, Path) else word) for word in words
    ]
    return "samecar " + (subprocess.list2cmdline if os.name == "nt" else shlex.join)(texts)

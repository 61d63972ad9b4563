"""Settings as users give them: layers of nested values, checked as a whole."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from samecar.errors import InputError
from samecar.storage import describe, read_text

Layer = Mapping[str, Any]
"""Values by name. `{"network": {"size": 96}}` and `{"network.size": 96}` mean the same."""


class Section(BaseModel):
    """Settings that belong together. A misspelt name is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Kind = TypeVar("Kind", bound=Section)


def resolve(kind: type[Kind], *layers: Layer) -> Kind:
    """Build settings from their defaults and the layers, of which later ones win."""
    values = kind().model_dump(mode="json")
    for key, value in merge(*layers).items():
        *groups, name = key.split(".")
        section = values
        for group in groups:
            section = section.setdefault(group, {})
            if not isinstance(section, dict):
                raise InputError(f"Bad setting. {key}: {group} has no settings inside it")
        section[name] = value
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = describe(error).replace("Extra inputs are not permitted", "no such setting")
        raise InputError(f"Bad setting. {problems}") from error


def merge(*layers: Layer) -> dict[str, Any]:
    """Flatten the layers into one, in which later values win."""
    return {key: value for layer in layers for key, value in flatten(layer).items()}


def flatten(layer: Layer, prefix: str = "") -> dict[str, Any]:
    """Give each value its dotted name. A table keyed by numbers is one value."""
    flat = {}
    for key, value in layer.items():
        if isinstance(value, Mapping) and not all(str(name).isdigit() for name in value):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def given(**options: Any) -> dict[str, Any]:
    """Keep the options that were given, so that the others leave lower layers as they are."""
    return {name: value for name, value in options.items() if value is not None}


def within(name: str, groups: Iterable[str]) -> bool:
    """Whether a dotted name is one of these, or inside one."""
    return any(f"{name}.".startswith(f"{group}.") for group in groups)


def read_toml(path: Path) -> dict[str, Any]:
    """Read a user's TOML file."""
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def from_user(config: Path | None, assignments: Iterable[str]) -> dict[str, Any]:
    """Read a TOML file of settings, then apply `KEY=VALUE` overrides."""
    values = {} if config is None else flatten(read_toml(config))
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write it as KEY=VALUE, like network.size=96")
        try:
            values[key.strip()] = json.loads(text)
        except ValueError:
            values[key.strip()] = text.strip()
    return values

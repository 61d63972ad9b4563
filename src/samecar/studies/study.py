"""A study is data: a TOML file of rows, each a few settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from samecar.errors import InputError, some
from samecar.settings import Section, read_toml
from samecar.storage import describe

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("built_in").glob("*.toml"))}


class Row(Section):
    """One line of the table. Only a row with `labels` is shown the target's vehicles."""

    name: str = Field(min_length=1)
    source: Literal["if given", "needed", "never"] = "if given"
    labels: bool = False
    settings: dict[str, Any] = {}


class Study(Section):
    """A user's settings are laid over the study's, and each row's own over those."""

    format: Literal[1] = 1
    title: str = ""
    one_backbone: bool = False
    """Whether every row gets the same backbone, whichever its method's preset names."""
    settings: dict[str, Any] = {}
    rows: list[Row] = Field(min_length=1)

    @field_validator("rows")
    @classmethod
    def _have_their_own_names(cls, rows: list[Row]) -> list[Row]:
        names = [row.name for row in rows]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"more than one is named {some(sorted(repeated))}")
        return rows

    @classmethod
    def read(cls, study: str) -> "Study":
        """Open a built-in study by its name, or a file."""
        path = BUILT_IN.get(study, Path(study))
        if not path.is_file():
            raise InputError(f"No study {study!r}. Give a TOML file, or {', '.join(BUILT_IN)}.")
        try:
            return cls.model_validate({"title": path.stem} | read_toml(path))
        except ValidationError as error:
            raise InputError(f"{path} is not a study. {describe(error)}") from error

    def with_methods(self, methods: Sequence[str]) -> "Study":
        """Add a row for each method that has none of its name."""
        added = {name: Row(name=name, settings={"method": name}) for name in methods}
        kept = {row.name: row for row in self.rows}
        return self.model_copy(update={"rows": list((kept | added | kept).values())})

    def chosen(self, names: Sequence[str]) -> list[str]:
        """Check the names of some rows. With none, all are meant."""
        known = [row.name for row in self.rows]
        if unknown := [repr(name) for name in names if name not in known]:
            raise InputError(f"No row {some(unknown)}. The rows are {some(map(repr, known), 30)}.")
        return list(names) or known

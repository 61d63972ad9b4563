"""From a study's rows to tasks, with every setting checked before any training."""

from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path

from samecar.engine.run import Request
from samecar.errors import InputError, some
from samecar.fingerprints import digest, files_of
from samecar.methods import Method, find
from samecar.methods.settings import Settings
from samecar.progress import say
from samecar.settings import Layer, flatten, merge, resolve
from samecar.studies.code import code_hash
from samecar.studies.data import StudyData
from samecar.studies.study import Row, Study
from samecar.studies.tasks import Task, cause_of
from samecar.workflows.configuration import preset_layer


@dataclass
class Entry:
    """A row's tasks, one a seed, and the cause of each failure so far."""

    name: str
    tasks: list[Task] = field(default_factory=list)
    wanted: list[Task] = field(default_factory=list)
    """Those that were asked for this time. The others are finished."""
    failures: list[str] = field(default_factory=list)


def plan(
    study: Study, common: Layer, data: StudyData, runs: Path, chosen: list[str], seeds: int
) -> list[Entry]:
    """Give the chosen rows their seeds, and keep whatever else is finished in the table."""
    common = merge(study.settings, common)
    if study.one_backbone:
        common = merge({"network.backbone": _plain_backbone(common, data.device)}, common)
    entries, resolved = _resolve_rows(study.rows, common, data)
    sets, tests = data.fingerprints(), data.test_fingerprints()
    for row in study.rows:
        if row.name in resolved:
            first = Task(_request(row, *resolved[row.name], sets), tests, runs)
            entry, asked = entries[row.name], seeds if row.name in chosen else 0
            entry.wanted = [first.with_seed(first.seed + number) for number in range(asked)]
            later = map(first.with_seed, count(first.seed + asked))
            entry.tasks = [*entry.wanted, *takewhile(Task.results, later)]
    return [entry for entry in entries.values() if entry.tasks or entry.name in chosen]


def _plain_backbone(common: Layer, device: str | None) -> str:
    """That of the base method, which every method can train."""
    preset = preset_layer(Method, _with_preset(Method, common), device)
    return resolve(Settings, preset).network.backbone


def _with_preset(method: type[Method], chosen: Layer) -> Layer:
    """A method with no paper stands beside the papers at full size."""
    lacks_one = chosen.get("preset") == "paper" and "paper" not in method.presets
    return {**chosen, "preset": "gpu"} if lacks_one else chosen


def _resolve_rows(
    rows: list[Row], common: Layer, data: StudyData
) -> tuple[dict[str, Entry], dict[str, tuple[type[Method], Settings]]]:
    """Return an entry for each row that has its data, and the settings of those that are valid."""
    entries, resolved, known, lacks = {}, {}, set(), []
    for row in rows:
        try:
            method = find(str(merge(common, row.settings).get("method", "auto")))
            known |= set(method.settings_class.model_fields)
            if lacking := _lacking(row, method, data):
                lacks.append(f"Leaving out the row {row.name}, which needs {lacking}.")
                continue
            resolved[row.name] = method, _settings(row, method, common, data.device)
            entries[row.name] = Entry(row.name)
        except Exception as error:  # Importing a user's method may raise anything.
            entries[row.name] = Entry(row.name, failures=[cause_of(error)])
    causes = [cause for entry in entries.values() for cause in entry.failures]
    if not resolved:
        raise InputError(f"No row can run. {(causes or lacks)[0]}")
    if unknown := [name for name in common if name.split(".")[0] not in known]:
        # The method that has it may be one that did not load.
        raise InputError(" ".join([f"No row's method has the setting {some(unknown)}.", *causes]))
    for lack in lacks:
        say(lack)
    return entries, resolved


def _lacking(row: Row, method: type[Method], data: StudyData) -> str | None:
    if row.labels and data.labelled is None:
        return "a target with labels"
    needs_source = row.source == "needed" or (method.needs_source and not row.labels)
    if needs_source and row.source == "never":
        raise InputError('This method needs a source, and its row has source = "never".')
    return "--source" if needs_source and data.source is None else None


def _settings(row: Row, method: type[Method], common: Layer, device: str | None) -> Settings:
    """A common setting goes to the methods that have it."""
    own, fields = flatten(row.settings), method.settings_class.model_fields
    shared = {name: value for name, value in common.items() if name.split(".")[0] in fields}
    if "network.backbone" in own:
        shared.pop("weights", None)  # They are another backbone's.
    chosen = _with_preset(method, merge(shared, own, {"held_out": 0}))
    return resolve(method.settings_class, preset_layer(method, chosen, device), chosen)


def _request(row: Row, method: type[Method], settings: Settings, sets: dict[str, str]) -> Request:
    inputs = {
        "data": sets["labelled" if row.labels else "target"],
        "code": code_hash(method),
        "files": digest(files_of(settings)),
    }
    if row.source != "never" and "source" in sets:
        inputs["source"] = sets["source"]
    command = "train" if row.labels else "adapt"
    return Request(command=command, settings=settings.model_dump(mode="json"), inputs=inputs)

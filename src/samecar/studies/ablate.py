"""Run a study's rows over seeds, and write its tables."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from samecar.data.crops import Crops
from samecar.data.read import read
from samecar.data.splits import for_learning, for_scoring
from samecar.errors import InputError, TrainingError
from samecar.evaluation import protocols
from samecar.methods import find
from samecar.methods.settings import Preset
from samecar.outputs import check_output
from samecar.progress import say
from samecar.settings import Layer, given, merge
from samecar.storage import RUN_MARKER, exclusive, holds_other_files, replacing
from samecar.studies.data import StudyData
from samecar.studies.planning import Entry, plan
from samecar.studies.plot import write_plot
from samecar.studies.study import Study
from samecar.studies.table import Table
from samecar.studies.tasks import ERROR_FILE
from samecar.studies.typesetting import as_latex, as_markdown
from samecar.studies.workers import attempt_all
from samecar.wording import plural
from samecar.workflows.datasets import Decoder, StrPath, training_crops

_STUDY_MARKER = ".study"


def ablate(
    study: StrPath | Study,
    target: StrPath,
    *,
    test: StrPath,
    out: StrPath,
    source: StrPath | None = None,
    pattern: str | None = None,
    test_pattern: str | None = None,
    source_pattern: str | None = None,
    splits: Sequence[str] = (),
    seeds: int = 1,
    minutes: float | None = None,
    preset: Preset | None = None,
    settings: Layer | None = None,
    methods: Sequence[str] = (),
    rows: Sequence[str] = (),
    jobs: int = 1,
    runs: StrPath | None = None,
    device: str | None = None,
) -> Table:
    """Train each row on `target`, score it on `test`, and write the tables in the folder `out`.

    The options are those of the command line. Calling it again does only what is left to do.
    """
    if min(seeds, jobs) < 1:
        raise InputError("--seeds and --jobs must be 1 or more.")
    if int(os.getenv("WORLD_SIZE", "1")) > 1:
        raise InputError("A study starts its own processes. Use --jobs, and not torchrun.")
    for folder in (out, runs or out):
        check_output(folder, folder=True, inputs=[target, test, source])
    design = (study if isinstance(study, Study) else Study.read(str(study))).with_methods(methods)
    chosen, out = design.chosen(rows), Path(out)
    for method in methods:
        find(method)
    scored = read(Path(test), test_pattern, need_labels=True)
    data = StudyData(
        target=training_crops(target, pattern, labelled=False),
        labelled=_with_labels(target, pattern) if any(row.labels for row in design.rows) else None,
        source=None if source is None else training_crops(source, source_pattern, labelled=True),
        tests=[for_scoring(scored, split) for split in splits] or [for_scoring(scored)],
        decoder=Decoder(out / "cache"),
        device=device,
    )
    _check_tests(data)
    common = merge(settings or {}, given(preset=preset, minutes=minutes))
    with _holding(out, data.decoder.folder):
        entries = plan(design, common, data, Path(runs or out / "runs"), chosen, seeds)
        table = _run_all(design.title, entries, data, jobs, out)
    if not any(line.results for line in table.lines):
        causes = [line.cause for line in table.lines] or ["each needs data that was not given."]
        raise TrainingError(f"No row has a result: {causes[0]}")
    return table


def _with_labels(target: StrPath, pattern: str | None) -> Crops | None:
    """Subfolders might be cameras, so only labels that the data itself names will count."""
    crops = for_learning(read(Path(target), pattern))
    if crops.vehicle is not None:
        with suppress(InputError):  # Too few labels cost only the rows that need them.
            return training_crops(target, pattern, labelled=True)
    return None


def _check_tests(data: StudyData) -> None:
    learnt = set(map(os.path.abspath, data.target.files))
    for test in data.tests:
        protocols.plan(test)
        if seen := len(learnt.intersection(map(os.path.abspath, test.crops.files))):
            images = plural(seen, "test image")
            say(f"Warning: the rows learn from {images}, which flatters their scores.")


@contextmanager
def _holding(out: Path, cache: Path) -> Iterator[None]:
    if holds_other_files(out, _STUDY_MARKER):
        raise InputError(f"{out} exists and is not a study. Choose another --out.")
    with exclusive(out):
        for marker in (_STUDY_MARKER, RUN_MARKER):
            (out / marker).touch()
        try:
            yield
        finally:
            shutil.rmtree(cache, ignore_errors=True)


def _run_all(title: str, entries: list[Entry], data: StudyData, jobs: int, out: Path) -> Table:
    """The tables are written after every run, so a study that is cut short still has them."""
    splits = [test.name for test in data.tests]
    work = [(entry, task) for entry in entries for task in entry.wanted if not task.results()]
    runs = plural(sum(len(entry.tasks) for entry in entries), "run")
    say(f"{title}: {len(work)} of {runs} to do.")
    for number, ((entry, task), cause) in enumerate(attempt_all(work, data, jobs), start=1):
        if cause is None:
            outcome = f"mAP {task.results()[0].scores['mAP']:.1f}"
        else:
            entry.failures.append(cause)
            trace = task.folder / ERROR_FILE
            outcome = f"failed: {cause}" + (f" ({trace})" if trace.exists() else "")
        say(f"[{number}/{len(work)}] {entry.name}, seed {task.seed}: {outcome}")
        _write_tables(Table.of(title, splits, entries), out)
    table = Table.of(title, splits, entries)
    _write_tables(table, out)
    write_plot(table, out / "plot.png")
    return table


def _write_tables(table: Table, out: Path) -> None:
    table.write_means(out / "table.csv")
    table.write_seeds(out / "seeds.csv")
    for name, text in (("table.md", as_markdown(table)), ("table.tex", as_latex(table))):
        with replacing(out / name) as partial:
            partial.write_text(text, encoding="utf-8")

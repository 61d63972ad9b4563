"""`samecar survey` and `demo`."""

import shlex
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Annotated

import typer

from samecar.cli.allocator import keep_freed_memory
from samecar.cli.app import Device, Interval, app
from samecar.cli.crops import DetectorName, Fps, MaxGap, PerTrack, Stream
from samecar.cli.learn import Assignments, Config

if TYPE_CHECKING:
    from samecar.workflows.survey import Surveyed

Minutes = Annotated[
    float | None, typer.Option(metavar="N", help="The time to spend on adapting the model.")
]


@app.command()
def survey(
    videos: Annotated[
        Path,
        typer.Argument(
            metavar="VIDEOS", help="A folder with a subfolder for each camera, or a site.toml."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for all the results.")],
    time_zone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE", help="For times in file names and in the report, such as Europe/Berlin."
        ),
    ] = None,
    interval: Interval = "15min",
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Use this run or model, and do not adapt."),
    ] = None,
    minutes: Minutes = None,
    config: Config = None,
    assignments: Assignments = None,
    per_track: PerTrack = 5,
    detector: DetectorName = None,
    device: Device = None,
    fps: Fps = None,
    stream: Stream = None,
    max_gap: MaxGap = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the videos found and a time estimate, and stop.")
    ] = False,
) -> None:
    """Turn several cameras' videos into a traffic report and a gallery.

    This runs crops, adapt, index and traffic in turn. Repeat it to resume, or to add new videos.
    """
    from samecar.report.traffic import wording
    from samecar.settings import from_user
    from samecar.workflows import survey as workflow

    keep_freed_memory()
    done = workflow.survey(
        videos,
        out,
        model=model,
        minutes=minutes,
        settings=from_user(config, assignments or []),
        interval=interval,
        device=device,
        dry_run=dry_run,
        time_zone=time_zone,
        per_track=per_track,
        detector=detector,
        fps=fps,
        stream=stream,
        max_gap=max_gap,
    )
    if done:
        print("", wording.summary(done.traffic), *wording.warnings(done.traffic), "", sep="\n")
        _show_results(done)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The demo's folder.")] = Path(
        "runs/demo"
    ),
    minutes: Minutes = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="Another number gives another town.")
    ] = 0,
    device: Device = None,
) -> None:
    """Survey a synthetic town, and compare the result with the truth.

    It needs no data of yours, and takes a few minutes.
    """
    from samecar.workflows.demo import demo as run

    keep_freed_memory()
    marked = run(out, minutes, seed, device=device)
    print(f"\n{'Synthetic town':28}{'true':>6}{'found':>7}")
    counts = {f"passages at {camera}": pair for camera, pair in marked.passages.items()}
    counts["passages in all"] = tuple(map(sum, zip(*counts.values(), strict=True)))  # type: ignore[assignment]
    for name, (true, found) in (*counts.items(), ("vehicles", marked.vehicles)):
        print(f"{name:28}{true:6}{found:7}")

    links = {(r["from"], r["to"]): r for r in marked.surveyed.traffic.tables["links"].records()}
    print(f"\n{'':28}{'vehicles':^25}{'median seconds':>14}")
    print(f"{'':28}{'true':>6}{'found':>7}{'range':>10}{'true':>9}{'found':>7}")
    for link in sorted(marked.legs.keys() | {k for k, row in links.items() if row["count"]}):
        times, row = marked.legs.get(link, []), links.get(link, {})
        spread = f"{row['count_low']} to {row['count_high']}" if row else ""
        medians = (median(times) if times else None, row.get("median_seconds"))
        true_time, found_time = (f"{each:.1f}" if each else "-" for each in medians)
        name, count = " to ".join(link), row.get("count", 0)
        print(f"{name:28}{len(times):6}{count:7}{spread:>10}{true_time:>9}{found_time:>7}")
    print(f"\nIDF1 across cameras: {marked.idf1:.1f} out of 100\n")
    _show_results(marked.surveyed)


def _show_results(done: "Surveyed") -> None:
    print(f"Report:  {done.report}")
    print(f"Search:  samecar serve --gallery {shlex.quote(str(done.gallery.folder))}")

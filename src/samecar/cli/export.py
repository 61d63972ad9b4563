"""`samecar export`."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import ModelName, Pattern, app


@app.command()
def export(
    model: ModelName,
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
    host: Annotated[
        str,
        typer.Option(
            "--for",
            metavar="HOST",
            help="What will run the file: onnxruntime, boxmot, ultralytics or deepstream.",
        ),
    ] = "onnxruntime",
    int8: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="Quantise to 8 bits, calibrating on these crops."),
    ] = None,
    pattern: Pattern = None,
) -> None:
    """Write a model as ONNX, and check its embeddings."""
    from samecar.workflows import export as workflow

    done = workflow.export(model, out, host=host, int8=int8, pattern=pattern)
    print(f"Wrote {done.file} ({done.file.stat().st_size / 1e6:.1f} MB)")
    mean, least = done.agreement.mean(), done.agreement.min()
    print(f"Cosine with samecar's own embeddings: mean {mean:.4f}, least {least:.4f}")
    if done.settings:
        print(f"Wrote {done.settings}:\n\n{done.settings.read_text(encoding='utf-8')}", end="")

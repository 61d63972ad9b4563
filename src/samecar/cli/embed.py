"""`samecar embed`."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import Data, Device, ModelName, Pattern, Split, app
from samecar.wording import plural


@app.command()
def embed(
    model: ModelName,
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="Where to write the arrays.")],
    pattern: Pattern = None,
    split: Split = None,
    device: Device = None,
) -> None:
    """Write each crop's path and embedding to a NumPy file."""
    from samecar.workflows import embed as workflow

    count = workflow.embed(model, data, out, pattern=pattern, split=split, device=device)
    print(f"Wrote {plural(count, 'embedding')} to {out}")

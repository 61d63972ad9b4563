"""Run under torchrun, or alone: a few steps of every method, then `embed` and `index`."""

import sys
from pathlib import Path

import samecar
from samecar.workflows.embed import embed
from samecar.workflows.gallery import index
from tests.quick import quick

METHODS = ("auto", "dual-view", "cross-style", "examples.spread:Spread")
# Adam takes a full step on a gradient that is only rounding error, so it cannot be compared.
ONE_ROUND = {
    "rounds": 1,
    "optimiser": "sgd",
    "rate": 0.01,
    "schedule": "constant",
    "vehicles": 3,
    "views": 3,
}


def adapt_with_each(source, target, out):
    for method in METHODS:
        settings = quick(method) | {"training": ONE_ROUND | {"steps": 2}, "inner_rate": 0.05}
        settings["pretraining"] = ONE_ROUND | {"steps": 1}
        if method != "dual-view":
            del settings["inner_rate"]
        if method == "cross-style":
            # With fewer crops than channels, rounding turns the whitened axes that FCD divides.
            settings["network.projection"] = None
        given = source if method == "cross-style" else None
        samecar.adapt(target, Path(out, method), source=given, settings=settings)
    embed(str(Path(out, "auto/start")), Path(source), Path(out, "source.npz"))
    _, added, _ = index(str(Path(out, "auto/start")), Path(source), Path(out, "gallery"))
    Path(out, "added").write_text(str(added))


if __name__ == "__main__":
    adapt_with_each(*sys.argv[1:])

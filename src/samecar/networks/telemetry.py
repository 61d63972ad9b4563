"""Keep other libraries from reporting on our use of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLES = ("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY")


@contextmanager
def no_telemetry() -> Iterator[None]:
    """Turn off Hugging Face's and onnxruntime's telemetry in this block, and for no other code.

    onnxruntime reads its variable once, so it must first be imported inside such a block.
    """
    from huggingface_hub import constants

    was_off, added = constants.HF_HUB_DISABLE_TELEMETRY, set(_VARIABLES) - set(os.environ)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = was_off
        for name in added:
            os.environ.pop(name, None)

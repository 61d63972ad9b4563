"""Run each contender in a process of its own, so that each has its own peak memory."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

from samecar.threads import thread_count

clock = time.process_time if thread_count() == 1 else time.perf_counter
"""On one thread, CPU time, which other programs hardly disturb."""


class Timed(NamedTuple):
    """A call's result and seconds, and the most memory that its process had held by its end."""

    result: Any
    seconds: float
    gigabytes: float


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> Timed:
    """Measure a call."""
    start = clock()
    result = function(*arguments, **options)
    seconds = clock() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return Timed(result, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9)

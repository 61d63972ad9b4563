"""Spread work that releases the GIL over the cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")

_limiting = Lock()


def spans(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def shares(count: int, most: int, threads: int) -> list[slice]:
    """Cut `range(count)` into slices of at most `most`, and smaller if threads would be idle."""
    return spans(count, min(most, -(-count // threads)))


def thread_count() -> int:
    """As many threads as NumPy's BLAS may use, so that OMP_NUM_THREADS is obeyed."""
    return min((pool["num_threads"] for pool in _blas().info()), default=os.cpu_count() or 1)


def in_threads(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    most: int = 32,
    *,
    uses_blas: bool = True,
    most_for_blas: int | None = None,
    watch: Callable[[Iterator[Result]], Iterable[Result]] = iter,
) -> list[Result]:
    """Do the jobs on up to `thread_count()` threads, and return their results in order.

    If the work `uses_blas`, BLAS has only its share of the threads until the jobs are done, and no
    more than `most_for_blas`. The results pass through `watch` as they come, for a progress bar.
    """
    jobs, allowed = list(jobs), thread_count()
    threads = max(1, min(allowed, len(jobs), most))
    share = min(allowed // threads, most_for_blas or allowed)
    with ExitStack() as stack:
        # The limit is the whole process's, so only one caller may set it and put it back.
        if uses_blas and share < allowed and _limiting.acquire(blocking=False):
            stack.callback(_limiting.release)
            stack.enter_context(_blas().limit(limits=share))
        if threads == 1:
            return list(watch(map(work, jobs)))
        return list(watch(stack.enter_context(ThreadPoolExecutor(threads)).map(work, jobs)))


def in_own_thread(work: Callable[[], Result]) -> Result:
    """Do PyTorch's work on a thread that then ends, so that the process can still fork.

    GNU OpenMP keeps workers for each thread that has used it, and a forked child would wait for
    them for ever.
    """
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")

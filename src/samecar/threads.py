"""Spread work that releases the GIL over the cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")


def spans(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def in_threads(work: Callable[[Job], Result], jobs: Iterable[Job], most: int = 32) -> list[Result]:
    """Do the jobs on as many threads as BLAS may use, so that OMP_NUM_THREADS is obeyed."""
    jobs = list(jobs)
    allowed = min((pool["num_threads"] for pool in _blas().info()), default=os.cpu_count() or 1)
    threads = min(allowed, len(jobs), most)
    if threads <= 1:
        return [work(job) for job in jobs]
    with _blas().limit(limits=max(1, allowed // threads)), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, jobs))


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

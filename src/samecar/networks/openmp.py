"""Run Python functions on PyTorch's own threads.

After each operation those threads spin for milliseconds, and would take the cores from any others.
"""

import ctypes
from collections.abc import Callable, Iterable

import torch

from samecar.threads import Job, Result, in_threads

_GOMP_PARALLEL = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
_Worker = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Do jobs that release the GIL, and return their results in order."""
    if torch.get_num_threads() == 1:
        return list(map(work, jobs))
    if _GOMP_PARALLEL is None:
        return in_threads(work, jobs, torch.get_num_threads(), uses_blas=False)
    waiting, results = iter(list(enumerate(jobs))), {}
    errors: list[BaseException] = []

    def worker(_: int) -> None:
        try:
            for number, job in waiting:
                results[number] = work(job)
        except BaseException as error:  # ctypes would print it and carry on, even after Ctrl-C.
            errors.append(error)

    _GOMP_PARALLEL(_Worker(worker), None, torch.get_num_threads(), 0)
    if errors:
        raise errors[0]
    return [results[number] for number in range(len(results))]

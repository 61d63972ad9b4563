"""Tasks one after another in this process, or side by side in several."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

import torch
from threadpoolctl import threadpool_limits

from samecar.progress import console, say
from samecar.studies.data import StudyData
from samecar.studies.planning import Entry
from samecar.studies.tasks import Task, cause_of

Work = tuple[Entry, Task]


def attempt_all(
    work: Sequence[Work], data: StudyData, jobs: int
) -> Iterator[tuple[Work, str | None]]:
    """Yield each task as it ends, with the cause if it failed."""
    jobs = min(jobs, len(work))
    if jobs <= 1:
        for entry, task in work:
            say(f"\n{entry.name}, seed {task.seed}")
            yield (entry, task), task.attempt(data)
        return
    # A forked process could not use CUDA.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (jobs,))
    try:
        begun = {pool.submit(task.attempt, data): (entry, task) for entry, task in work}
        for future in as_completed(begun):
            crash = future.exception()
            if isinstance(crash, BrokenProcessPool):
                say("A process was killed, perhaps for memory. Go on with fewer --jobs.")
                return
            yield begun[future], cause_of(crash) if crash else future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(jobs: int) -> None:
    """Take a share of the cores, keep quiet, and end when the study does."""
    threads = max(1, torch.get_num_threads() // jobs)
    torch.set_num_threads(threads)
    threadpool_limits(threads)
    console.quiet = True
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)

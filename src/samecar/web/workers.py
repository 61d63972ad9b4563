"""The few threads that answer requests, however many clients there are.

Each thread that runs a model keeps buffers and helper threads of its own, so Starlette's pool of
40 would cost gigabytes. The pools are separate so that a queue of one kind delays no other.
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Pool:
    """Decorates an endpoint, so that it waits for one of this pool's threads."""

    def __init__(self, name: str, threads: int) -> None:
        self._executor = ThreadPoolExecutor(threads, f"samecar-{name}")

    def __call__(
        self, endpoint: Callable[Arguments, Result]
    ) -> Callable[Arguments, Awaitable[Result]]:
        @wraps(endpoint)
        async def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            return await asyncio.wrap_future(self._executor.submit(endpoint, *args, **kwargs))

        return run


slow = Pool("slow", 4)
"""For endpoints that decode images, run a model or estimate traffic."""
quick = Pool("quick", 4)
"""For endpoints that only look something up."""
editing = Pool("editing", 2)
"""For endpoints that change tracks or vehicles, and so may wait for `index` or `link`."""
judging = Pool("judging", 1)
"""For verdicts, which are then stored in the order in which they came."""

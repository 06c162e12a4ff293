"""Draws batches on another thread, ahead of the steps that use them."""

import collections
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor

from train.step import Batch

_AHEAD = 4


def prefetched(batch: Callable[[int], Batch], steps: range) -> Generator[Batch, None, None]:
    # One thread, so that the steps are asked for in order and a pool is made once.
    thread = ThreadPoolExecutor(1)
    pending: collections.deque[Future[Batch]] = collections.deque()
    try:
        for step in steps:
            pending.append(thread.submit(batch, step))
            if len(pending) > _AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        thread.shutdown(cancel_futures=True)

"""Overlaps the reading, computing and writing of a batch."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from fsr_jax.io.atomic import termination_as_exit


def run_overlapped[Item](
    items: Sequence[Item],
    read: Callable[[Item], Any],
    compute: Callable[[Item, Any], Any],
    write: Callable[[Item, Any], None],
    fail: Callable[[Item, Exception], None],
    track: Callable[[Sequence[Item]], Iterable[Item]] = iter,
) -> bool:
    """While one item is computed, the next is read and the last is written. Gives if all went well.

    Whatever goes wrong with one, the others go on. They are written, or `fail`, in order. A write
    that has begun ends, even after Ctrl-C or SIGTERM.
    """

    def finish(item: Item, computed: Future[Any]) -> bool:
        try:
            write(item, computed.result())
        except Exception as error:
            fail(item, error)
            return False
        return True

    with termination_as_exit(), ThreadPoolExecutor(2) as helpers:
        reads = (helpers.submit(read, item) for item in items)
        ahead, writes = next(reads, None), list[Future[bool]]()
        for item in track(items):
            assert ahead
            own, ahead, computed = ahead, next(reads, None), Future[Any]()
            try:
                computed.set_result(compute(item, own.result()))
            except Exception as error:
                computed.set_exception(error)
            if writes:
                writes[-1].result()
            writes.append(helpers.submit(finish, item, computed))
        return all(each.result() for each in writes)

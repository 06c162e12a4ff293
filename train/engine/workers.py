"""Draws the examples of a batch: here, or ahead in processes that share one copy of the images."""

import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from fsr_jax.inference.dispatch import core_count
from train.data.pairs import Pair
from train.engine.stage import Batch, Draw

_MOST_PROCESSES = 15
_MOST_THREADS = 4  # More would only queue for Python's lock.
_SLOTS_A_TASK = 4

type Images = Sequence[Pair | None]

_shared_images: Images = ()  # In a worker process.


class Order(NamedTuple):
    """Some slots of one batch."""

    draw: Draw
    seed: tuple[int, ...]
    slots: range
    batch_size: int


class Workers(NamedTuple):
    images: Images
    threads: Executor
    processes: Executor | None

    def submit(self, order: Order, in_process: bool) -> Callable[[], Batch]:
        """Starts on an order, and returns the function that waits for it."""
        executor, run = self.threads, functools.partial(_draw, self.images)
        if self.processes and not in_process:
            executor, run = self.processes, functools.partial(_draw_from_shared)
        futures = [
            executor.submit(run, order._replace(slots=order.slots[start : start + _SLOTS_A_TASK]))
            for start in range(0, len(order.slots), _SLOTS_A_TASK)
        ]

        def wait() -> Batch:
            examples = [example for future in futures for example in future.result()]
            return jax.tree.map(lambda *parts: np.stack(parts), *examples)

        return wait


@contextmanager
def start_workers(images: Images, processes: int, folder: Path) -> Iterator[Workers]:
    """With -1 `processes`, it takes the cores that training leaves free: on a CPU, none."""
    if processes < 0:
        processes = 0 if jax.default_backend() == "cpu" else min(core_count() - 1, _MOST_PROCESSES)
    with ExitStack() as stack:
        threads, others = ThreadPoolExecutor(min(core_count(), _MOST_THREADS)), None
        stack.callback(threads.shutdown, cancel_futures=True)
        if processes:
            path = folder / f".images-{jax.process_index()}"
            stack.callback(path.unlink, missing_ok=True)
            # Spawned, since a fork would copy JAX's locks without the threads that hold them.
            context = multiprocessing.get_context("spawn")
            others = ProcessPoolExecutor(processes, context, _start, (path, _write(path, images)))
            stack.callback(others.shutdown, cancel_futures=True)
        yield Workers(images, threads, others)


def _draw(images: Images, order: Order) -> list[Any]:
    def pick(slot: int, rng: np.random.Generator) -> Pair:
        # Each slot has its own stretch of the images, so a host needs only those of its slots.
        place = (slot * len(images) + rng.integers(len(images))) // order.batch_size
        image = images[int(place)]
        assert image is not None
        return image

    return [
        order.draw(functools.partial(pick, slot), np.random.default_rng([*order.seed, slot]))
        for slot in order.slots
    ]


def _draw_from_shared(order: Order) -> list[Any]:
    return _draw(_shared_images, order)


class _Place:
    """Where an array lies in the file. Not a tuple, so that it is one leaf of a tree."""

    def __init__(self, array: np.ndarray, offset: int) -> None:
        self.shape, self.dtype, self.offset = array.shape, array.dtype, offset


def _write(path: Path, images: Images) -> Any:
    with path.open("wb") as file:

        def write(array: np.ndarray) -> _Place:
            place = _Place(array, file.tell())
            file.write(np.ascontiguousarray(array).data)
            return place

        return jax.tree.map(write, images)


def _start(path: Path, places: Any) -> None:
    global _shared_images
    jax.config.update("jax_platforms", "cpu")
    # The trainer handles these, and then stops its workers. If it is killed, they follow.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    content = np.memmap(path, mode="r")
    _shared_images = jax.tree.map(
        lambda place: np.ndarray(place.shape, place.dtype, content, place.offset), places
    )


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)

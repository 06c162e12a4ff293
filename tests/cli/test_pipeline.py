import threading

from fsr_jax.cli.pipeline import run_overlapped


def test_reading_and_writing_go_on_beside_computing_and_one_failure_stops_nothing():
    is_read, is_written = ([threading.Event() for _ in range(4)] for _ in range(2))
    outcomes = []

    def read(item):
        is_read[item].set()
        return 6 // (3 - item)

    def compute(item, value):
        assert is_read[item + 1].wait(60)
        if item:
            is_written[item - 1].set()  # That write is still waiting for this.
        return -value

    def write(item, value):
        assert item == 2 or is_written[item].wait(60)
        outcomes.append(value)

    assert not run_overlapped(range(4), read, compute, write, lambda _, x: outcomes.append(type(x)))
    assert outcomes == [-2, -3, -6, ZeroDivisionError]

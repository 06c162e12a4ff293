"""A stage's progress: a bar on a terminal, and occasional plain lines in a log."""

import sys
import time

from tqdm import tqdm

_SECONDS_BETWEEN_LINES = 30


class Reporter:
    def __init__(self, name: str, done: int, total: int) -> None:
        self._name, self._total = name, total
        self._bar = tqdm(desc=name, initial=done, total=total, unit="step", disable=None)
        self._first: tuple[int, float] | None = None
        self._last_line = time.monotonic()

    def advance(self, step: int, loss: float) -> None:
        now = time.monotonic()
        # The first step compiles, so the rate is measured from its end.
        self._first = self._first or (step, now)
        self._bar.set_postfix_str(f"loss {loss:.5f}", refresh=False)
        self._bar.update()
        if self._bar.disable and now - self._last_line > _SECONDS_BETWEEN_LINES:
            self.say(step, f"loss {loss:.5f}")

    def say(self, step: int, news: str) -> None:
        self._last_line = now = time.monotonic()
        line = f"{self._name}: step {step}/{self._total}, {news}"
        if self._first and step > self._first[0]:
            seconds_per_step = (now - self._first[1]) / (step - self._first[0])
            line += f", {tqdm.format_interval((self._total - step) * seconds_per_step)} left"
        tqdm.write(line)
        sys.stdout.flush()

    def close(self) -> None:
        self._bar.close()

"""Times a job's steps. A job runs as written, or with the argument "advised" as ktrace advises.
A comment "the cause" marks the line that the first finding should name."""

import atexit
import sys
import time

ADVISED = "advised" in sys.argv
TICKS: list[float] = []


def tick() -> None:
    """Ends a step."""
    TICKS.append(time.perf_counter())


@atexit.register
def report() -> None:
    first = len(TICKS) // 5
    if first:
        print("steps", len(TICKS), "seconds", (TICKS[-1] - TICKS[first]) / (len(TICKS) - 1 - first))

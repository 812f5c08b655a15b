"""Times a job's steps. A job runs as written, or with the argument "advised" as ktrace advises.
A comment "the cause" marks the line that the first finding should name, or several alike."""

import ctypes
import sys
import time

ADVISED = "advised" in sys.argv
TICKS: list[float] = []


def catch_up() -> float:
    """An advised job may run far ahead of the GPU, and its clock would then miss the queued work.
    Waits for that work, and returns how long that took."""
    start = time.perf_counter()
    if ADVISED:
        driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        driver.cuCtxSynchronize_v2(context)
    return time.perf_counter() - start


def tick() -> None:
    """Ends a step. The timed steps follow one whose number is a power of two."""
    if bin(len(TICKS)).count("1") == 1:
        catch_up()
    TICKS.append(time.perf_counter())


def report() -> None:
    first = 1 << (len(TICKS) // 6).bit_length()
    if len(TICKS) > first + 1:
        seconds = TICKS[-1] + catch_up() - TICKS[first]
        print("steps", len(TICKS), "seconds", seconds / (len(TICKS) - 1 - first))

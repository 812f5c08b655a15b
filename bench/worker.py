"""Runs each load that a line of input names, and answers with a line of JSON.

    LOAD COUNT    the seconds that it takes
    batches COUNT the time of one empty launch, in each of so many short batches
    memory        the resident bytes, and those in use on the GPU
    profile       starts torch.profiler"""

import ctypes
import functools
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import BUILD

LOADS = ctypes.CDLL(str(BUILD / "bench" / "libloads.so"))
LOADS.time_launch.restype = ctypes.c_double
LOADS.used_device_bytes.restype = ctypes.c_size_t


@functools.cache
def training(model: str) -> Callable[[int], None]:
    import models
    import torch

    step = getattr(models, model)()

    def train(steps: int) -> None:
        for _ in range(steps):
            step()
        torch.cuda.synchronize()

    return train


@functools.cache
def profiler() -> Any:
    import torch

    return torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])


def answer(word: str, number: int) -> Any:
    if word == "batches":
        return [LOADS.time_launch() for _ in range(number)]
    if word == "profile":
        profiler().start()
        return None
    if word == "memory":
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE"), LOADS.used_device_bytes()
    load: Callable[[int], object] = getattr(LOADS, f"launch_{word}", None) or training(word)
    start = time.perf_counter()
    load(number)
    return time.perf_counter() - start


if __name__ == "__main__":
    for line in sys.stdin:
        command, *rest = line.split()
        print("=", json.dumps(answer(command, int(rest[0]) if rest else 0)), flush=True)

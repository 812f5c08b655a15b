"""Runs each load that a line of input names, and answers with a line of JSON.

    LOAD COUNT    times it, between two yardsticks that need only the processor
    batches COUNT the time of one empty launch, in each of so many short batches
    pin CORE      moves all the process's threads there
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
def training() -> Callable[[int], None]:
    """ResNet-18 on batches so small that launching sets the pace."""
    import torch
    import torchvision

    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    images = torch.randn(32, 3, 64, 64, device="cuda")
    labels = torch.randint(1000, (32,), device="cuda")

    def train(steps: int) -> None:
        for _ in range(steps):
            with torch.cuda.nvtx.range("step"):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(images), labels).backward()
                optimizer.step()
        torch.cuda.synchronize()

    return train


@functools.cache
def profiler() -> Any:
    import torch

    return torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def yardstick() -> float:
    return seconds_of(lambda: sorted(str(number * number) for number in range(10000)))


def answer(word: str, number: int) -> Any:
    if word == "pin":
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), {number})
        return None
    if word == "batches":
        return [LOADS.time_launch() for _ in range(number)]
    if word == "profile":
        profiler().start()
        return None
    if word == "memory":
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE"), LOADS.used_device_bytes()
    load: Callable[[int], object] = (
        training() if word == "train" else getattr(LOADS, f"launch_{word}"))
    before = yardstick()
    return seconds_of(lambda: load(number)), (before + yardstick()) / 2


if __name__ == "__main__":
    for line in sys.stdin:
        command, *rest = line.split()
        print("=", json.dumps(answer(command, int(rest[0]) if rest else 0)), flush=True)

"""What the frameworks' jobs share. Each prints one line of JSON with its result.

With COUNT=1, torch.profiler counts the kernels of the measured steps. With GATED=1, a job waits for
a line of input before it starts CUDA, so that several can import their libraries at once."""

import collections
import contextlib
import json
import os
import sys
import tempfile

import torch
from torch.cuda import nvtx

WARM_UP_STEPS = 3


def await_turn():
    if os.environ.get("GATED"):
        sys.stdin.readline()
    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True


def count_kernels(profile):
    with tempfile.NamedTemporaryFile("r", suffix=".json") as file:
        profile.export_chrome_trace(file.name)
        with open(file.name) as written:
            return collections.Counter(event["name"] for event in json.load(written)["traceEvents"]
                                       if event.get("cat") == "kernel")


def run(step, result, steps=12, wait=torch.cuda.synchronize):
    for _ in range(WARM_UP_STEPS):
        with nvtx.range("warm-up"):
            step()
    wait()
    counts = os.environ.get("COUNT")
    profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
    with profiler if counts else contextlib.nullcontext():
        for _ in range(steps):
            with nvtx.range("step"):
                step()
        wait()
    line = {"result": repr(result()), "kernels": count_kernels(profiler) if counts else None}
    os.write(1, json.dumps(line).encode() + b"\n")

"""The same as launches.cu, with PyTorch and CuPy."""

import sys
import time
from collections.abc import Callable

import cupy
import torch

from worker import training

values = torch.ones(256, device="cuda")
array = cupy.ones(256)
layers = torch.nn.Sequential(*(torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
                               for _ in range(4))).cuda()
tokens = torch.randn(1, 8, 128, device="cuda")


def infer() -> None:
    with torch.no_grad():
        layers(tokens).sum().item()


LOADS: dict[str, Callable[[], object]] = {
    "operators": lambda: values.mul_(1), "cupy": lambda: array + array, "layers": infer,
    "train": lambda: training("resnet")(1)}

for line in sys.stdin:
    name, count = line.split()
    with torch.cuda.nvtx.range(name):
        start = time.perf_counter()
        for _ in range(int(count)):
            LOADS[name]()
        torch.cuda.synchronize()
        passed = time.perf_counter() - start
    print("=", passed, flush=True)

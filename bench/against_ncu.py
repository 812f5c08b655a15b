#!/usr/bin/env python3
"""Holds the rates of `ktrace kernels` against Nsight Compute's counters, on a Hopper GPU, for a few
of PyTorch's operations. Each tool times the kernel in its own run."""

import csv
import json
import subprocess
import sys
import tempfile
from typing import Any

from common import KTRACE, print_table

PROGRAM = """\
import torch
from torch.nn import functional
def random(*sizes, dtype=torch.bfloat16):
    return torch.randn(*sizes, device="cuda", dtype=dtype)
a, b = random(4096, 4096), random(4096, 8192)
c, d = random(4096, 2048, dtype=torch.float32), random(2048, 4096, dtype=torch.float32)
row, tall = random(16, 16384), random(16384, 16384)
images = random(128, 256, 28, 28).contiguous(memory_format=torch.channels_last)
filters = random(256, 256, 3, 3).contiguous(memory_format=torch.channels_last)
q, x, y = random(8, 16, 2048, 128), random(1 << 28), random(1 << 28)
operations = {"BF16 product": lambda: a @ b, "FP32 product": lambda: c @ d,
              "product of 16 rows": lambda: row @ tall,
              "convolution": lambda: functional.conv2d(images, filters, padding=1),
              "attention": lambda: functional.scaled_dot_product_attention(q, q, q),
              "sum": lambda: x + y}
for name, operation in operations.items():
    operation()
    torch.cuda.synchronize()
    with torch.cuda.nvtx.range(name):
        torch.cuda.profiler.start()
        operation()
        torch.cuda.synchronize()
        torch.cuda.profiler.stop()
print(*operations, sep=",")
"""
TIME, BYTES = "gpu__time_duration.sum", "dram__bytes.sum"
# With the FLOPs that each count stands for.
OPERATIONS = {"sm__ops_path_tensor_src_bf16_dst_fp32.sum": 1,
              "sm__sass_thread_inst_executed_op_ffma_pred_on.sum": 2}
COMMAND = [sys.executable, "-c", PROGRAM]


def counters() -> list[dict[str, str]]:
    output = subprocess.check_output(
        ["ncu", "--clock-control", "none", "--profile-from-start", "off", "--csv", "--page", "raw",
         "--print-units", "base", "--metrics", ",".join([TIME, BYTES, *OPERATIONS]), *COMMAND],
        text=True)
    return list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[1:]


def number(row: dict[str, str], metric: str) -> float:
    return float(row[metric].replace(",", ""))


def compare(own: float | None, counted: float) -> list[str]:
    return ["-", "-", "-"] if own is None else [f"{own:.0f}", f"{counted:.0f}",
                                                f"{own / max(counted, 1e-9) - 1:+.0%}"]


def row_of(name: str, kernel: Any, rows: list[dict[str, str]]) -> list[str]:
    grid = "({}, {}, {})".format(*kernel["grid"])
    word = kernel["short_name"].split("<")[0][:30]
    row = next(row for row in rows if row["Grid Size"] == grid and word in row["Kernel Name"])
    rows.remove(row)
    flops = max(number(row, metric) * each for metric, each in OPERATIONS.items())
    return [name, *compare(kernel["tflops"], flops / number(row, TIME) / 1000),
            *compare(kernel["gb_per_s"], number(row, BYTES) / number(row, TIME)),
            kernel["bytes_bound"] or "-"]


def main() -> None:
    rows = counters()
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/trace.db"
        names = subprocess.check_output([KTRACE, "run", "-o", trace, "--", *COMMAND], text=True)
        kernels = {name: json.loads(subprocess.check_output(
            [KTRACE, "kernels", "--json", "--range", name, trace]))["kernels"][0]
            for name in names.strip().split(",")}
    print_table(["Operation", "TFLOP/s", "ncu", "Apart", "GB/s", "ncu", "Apart", "Bound"],
                (row_of(name, kernel, rows) for name, kernel in kernels.items()))


if __name__ == "__main__":
    main()

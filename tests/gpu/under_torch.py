"""under_torch.py FOLDER MODULE...: runs each sample's module under torch.profiler, in a process of
its own, and writes its trace to the folder."""

import ctypes
import multiprocessing
import sys
from pathlib import Path

import torch


def profile(module, folder):
    sample = ctypes.CDLL(str(module))
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        sample.main(1, (ctypes.c_char_p * 2)(b"sample", None))
    profiler.export_chrome_trace(f"{folder}/{module.stem}.json")


if __name__ == "__main__":
    import torch._inductor.config  # noqa: F401 (the profiler would import it in each process)
    for path in sys.argv[2:]:
        process = multiprocessing.get_context("fork").Process(target=profile,
                                                              args=(Path(path), sys.argv[1]))
        process.start()
        process.join()

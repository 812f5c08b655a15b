"""frameworks.py NAME [changed|open]: the programs of this folder that use PyTorch or CuPy. Prints
the median milliseconds of a step and a checksum of the results."""

import statistics
import sys
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

WARM_UPS = 3
STEPS = 8


@dataclass
class Program:
    step: Callable[[], None]
    results: Callable[[], Any]
    synchronize: Callable[[], None]
    profiler: Any


def torch_prefetcher(changed: bool) -> Program:
    """Correct: a side stream uploads the next batch, and the model waits for it."""
    import torch

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2048, 1024), torch.nn.ReLU(),
                                torch.nn.Linear(1024, 16)).cuda()
    batches = [torch.randn(4096, 2048).pin_memory() for _ in range(4)]
    total = torch.zeros(16, device="cuda")
    side = torch.cuda.Stream()

    def fetch(index: int) -> Any:
        with torch.cuda.stream(side):
            return batches[index].cuda(non_blocking=True)

    def step() -> None:
        upcoming = fetch(0)
        for index in range(1, len(batches) + 1):
            if not changed:
                torch.cuda.current_stream().wait_stream(side)
            batch = upcoming
            batch.record_stream(torch.cuda.current_stream())
            if index < len(batches):
                upcoming = fetch(index)
            with torch.no_grad():
                total.add_(model(batch).sum(0))

    return Program(step, lambda: total.cpu().numpy(), torch.cuda.synchronize, torch.cuda.profiler)


def cupy_jobs(changed: bool) -> Program:
    """Wasteful: the host waits for each of four unrelated jobs."""
    import cupy

    scramble = cupy.ElementwiseKernel(
        "uint32 x", "uint32 y",
        "y = x; for (int r = 0; r < 100000; r++) y = (y ^ y >> 15) * 2654435761U + 1;", "scramble")
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(4)]
    arrays = [cupy.arange(4096, dtype=cupy.uint32) for _ in streams]

    def step() -> None:
        for stream, array in zip(streams, arrays, strict=True):
            with stream:
                scramble(array, array)
            if not changed:
                stream.synchronize()

    return Program(step, lambda: cupy.stack(arrays).get(), cupy.cuda.runtime.deviceSynchronize,
                   cupy.cuda.profiler)


def torch_branches(changed: bool) -> Program:
    """Correct: a side stream computes a branch, which the main stream then adds to its own."""
    import torch

    torch.manual_seed(0)
    left, right = (torch.randn(256, 16384, device="cuda") / 128 for _ in range(2))
    state = torch.randn(256, 256, device="cuda")
    side = torch.cuda.Stream()

    def step() -> None:
        for _ in range(6):
            main = torch.cuda.current_stream()
            if not changed:
                side.wait_stream(main)
            with torch.cuda.stream(side):
                branch = torch.tanh(state @ left) @ right.T
            if not changed:
                main.wait_stream(side)
            branch.record_stream(main)
            state.add_(branch).sin_()

    return Program(step, lambda: state.cpu().numpy(), torch.cuda.synchronize, torch.cuda.profiler)


def torch_models(changed: bool) -> Program:
    """Wasteful: the host waits for each of four unrelated models."""
    import torch

    torch.manual_seed(0)
    models = [torch.nn.Linear(65536, 64).cuda() for _ in range(4)]
    inputs = [torch.randn(64, 65536, device="cuda") for _ in models]
    outputs = [torch.zeros(64, 64, device="cuda") for _ in models]
    streams = [torch.cuda.Stream() for _ in models]

    def step() -> None:
        for model, batch, output, stream in zip(models, inputs, outputs, streams, strict=True):
            with torch.cuda.stream(stream), torch.no_grad():
                output.add_(model(batch.cumsum(1)))
            if not changed:
                stream.synchronize()

    return Program(step, lambda: torch.stack(outputs).cpu().numpy(), torch.cuda.synchronize,
                   torch.cuda.profiler)


def cupy_chain(changed: bool) -> Program:
    """Correct: one stream makes a matrix, which another scans and adds up."""
    import cupy

    weights = cupy.random.default_rng(0).random((2048, 2048), dtype=cupy.float32) / 1024
    state, made = weights.copy(), cupy.zeros_like(weights)
    total = cupy.zeros(2048, dtype=cupy.float32)
    maker, user = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))

    def step() -> None:
        with maker:
            cupy.matmul(state, weights, out=made)
            cupy.sin(made, out=state)
        if not changed:
            user.wait_event(maker.record())
        with user:
            cupy.add(total, cupy.cumsum(state, axis=1).max(axis=0), out=total)

    return Program(step, total.get, cupy.cuda.runtime.deviceSynchronize, cupy.cuda.profiler)


def torch_ensemble(changed: bool) -> Program:
    """Wasteful: each scan of an ensemble waits for the stream of the one before."""
    import torch

    torch.manual_seed(0)
    series = [torch.randn(8, 1 << 20, device="cuda") for _ in range(3)]
    outputs = [torch.zeros_like(each) for each in series]
    streams = [torch.cuda.Stream() for _ in series]

    def step() -> None:
        for index, stream in enumerate(streams):
            if index and not changed:
                stream.wait_stream(streams[index - 1])
            with torch.cuda.stream(stream):
                outputs[index].add_(torch.logcumsumexp(series[index], 1))

    return Program(step, lambda: torch.stack(outputs).cpu().numpy(), torch.cuda.synchronize,
                   torch.cuda.profiler)


PROGRAMS = {"torch-prefetcher": torch_prefetcher, "cupy-jobs": cupy_jobs,
            "torch-branches": torch_branches, "torch-models": torch_models,
            "cupy-chain": cupy_chain, "torch-ensemble": torch_ensemble}


def milliseconds_of(program: Program, is_open: bool = False) -> float:
    start = time.perf_counter()
    program.step()
    if not is_open:
        program.synchronize()
    return (time.perf_counter() - start) * 1e3


def main() -> None:
    program = PROGRAMS[sys.argv[1]]("changed" in sys.argv)
    program.synchronize()
    for _ in range(WARM_UPS):
        milliseconds_of(program)
    program.profiler.start()
    times = [milliseconds_of(program, "open" in sys.argv) for _ in range(STEPS)]
    if "open" in sys.argv:
        program.synchronize()
    program.profiler.stop()
    print(f"{statistics.median(times):.4f} {zlib.crc32(program.results().tobytes()):x}")


if __name__ == "__main__":
    main()

"""Records part of this process. It loads the agent itself, so that attaching needs no ptrace."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ktrace._command import Command, Error, program
from ktrace._tensors import expose_tensors
from ktrace._trace import Trace

LISTENER = "kagent\n"  # the name of the agent's thread
RECORDING = "recording"  # what `ktrace attach` tells its watcher once it is
PATIENCE_S = 10


def start_cuda() -> ctypes.CDLL:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Error(f"cannot record without NVIDIA's driver: {error}") from None
    if status := driver.cuInit(0):
        raise Error(f"cannot record: CUDA does not start (error {status}); try \"ktrace doctor\"")
    return driver


def finish_work(driver: ctypes.CDLL) -> None:
    """Waits for each GPU that is in use."""
    count, flags, is_active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
    context = ctypes.c_void_p()
    driver.cuDeviceGetCount(ctypes.byref(count))
    for device in range(count.value):
        driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(is_active))
        if is_active and not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device):
            driver.cuCtxPushCurrent_v2(context)
            driver.cuCtxSynchronize()
            driver.cuCtxPopCurrent_v2(ctypes.byref(context))
            driver.cuDevicePrimaryCtxRelease_v2(device)


def has_agent() -> bool:
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            if (thread / "comm").read_text(errors="replace") == LISTENER:
                return True
    return False


def agent_path() -> Path:
    for folder in (program().parent, program().parent.parent / "lib", Path(__file__).parent):
        if (folder / "libkagent.so").exists():
            return folder / "libkagent.so"
    raise Error("this ktrace was built without a CUDA toolkit, and cannot record")


def load_agent() -> None:
    if has_agent():
        return
    ctypes.CDLL(str(agent_path())).InitializeInjectionLate()
    deadline = time.monotonic() + PATIENCE_S
    while not has_agent() and time.monotonic() < deadline:
        time.sleep(0.001)


@contextlib.contextmanager
def injection(memory: bool) -> Iterator[None]:
    """NVTX finds the agent through a variable at its first use. Child processes inherit that, and
    must not record."""
    try:
        load_agent()
        os.putenv("NVTX_INJECTION64_PATH", os.environ.get("NVTX_INJECTION64_PATH") or agent_path())
        os.putenv("KAGENT_START", "paused")
        os.putenv("KAGENT_MEMORY", str(int(memory)))
        yield
    finally:
        for name in ("CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "KAGENT_START",
                     "KAGENT_MEMORY"):
            if name in os.environ:
                os.putenv(name, os.environ[name])
            else:
                os.unsetenv(name)


@contextlib.contextmanager
def record(path: str | os.PathLike[str] = "trace.db", *,
           memory: bool | None = None, stalls: bool = False) -> Iterator[Trace]:
    """Records the GPU work that this process issues inside the `with` block.

    It starts CUDA, and waits for the GPU at both ends of the block. An earlier trace moves to a
    numbered name. The trace is whole once the block has ended.

    `memory` records PyTorch's and JAX's tensors, as `ktrace run --memory` does. KAGENT_MEMORY is
    its default. `stalls` samples where kernels stall."""
    memory = os.environ.get("KAGENT_MEMORY") == "1" if memory is None else memory
    if memory:
        expose_tensors()
    trace = Trace(path)
    driver = start_cuda()
    finish_work(driver)
    owner = os.getpid()
    with injection(memory):
        attacher = Command(
            ["attach", str(owner), "-o", os.fspath(path).replace("%", "%%"),
             *(["--stalls"] if stalls else [])], apart=True,
            env={name: value for name, value in os.environ.items() if name != "KAGENT_DURATION"})
        word = None
        try:
            if (word := attacher.listen()) == RECORDING:
                yield trace
                if os.getpid() == owner:
                    finish_work(driver)
        finally:
            # A child that was forked in the block leaves the recording to its parent.
            if os.getpid() == owner:
                attacher.process.terminate()
                while word in (None, RECORDING):
                    word = attacher.listen()
                sys.stderr.write(attacher.finish(word or "")[1])

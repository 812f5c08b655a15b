"""profiled.py jax|torch FILE: ten steps under that framework's own profiler."""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

STEPS = 10


def under_jax(output):
    import jax
    import numpy

    advance = jax.jit(lambda x, batch: jax.numpy.tanh(x @ x / 45 + batch))
    state = jax.random.normal(jax.random.key(0), (2048, 2048))
    batch = numpy.ones(2048, "float32")
    float(advance(state, batch).sum())
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            for step in range(STEPS):
                with jax.profiler.StepTraceAnnotation("train", step_num=step):
                    state = advance(state, batch)
                    float(state.sum())
        output.write_bytes(gzip.decompress(next(Path(folder).rglob("*.json.gz")).read_bytes()))
        shutil.copy(next(Path(folder).rglob("*.pb")), output.with_suffix(".xplane.pb"))


def under_torch(output):
    import torch

    streams = torch.cuda.Stream(), torch.cuda.Stream(priority=-2)
    matrix = torch.randn(2048, 2048, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        for _ in range(STEPS):
            for stream in streams:
                with torch.cuda.stream(stream):
                    (matrix @ matrix).sum().item()
    profiler.export_chrome_trace(str(output))


{"jax": under_jax, "torch": under_torch}[sys.argv[1]](Path(sys.argv[2]))

"""profiled.py [FILE]: trains in JAX and reads each loss. With a file, under JAX's own profiler."""

import contextlib
import gzip
import sys
import tempfile
from pathlib import Path

import jax
import numpy

STEPS = 10


def loss_of(layers, rows):
    for layer in layers:
        rows = jax.nn.gelu(rows @ layer)
    return (rows ** 2).mean()


@jax.jit
def learn(layers, rows, scale):
    loss, slopes = jax.value_and_grad(loss_of)(layers, rows * scale)
    return [layer - 0.01 * slope for layer, slope in zip(layers, slopes)], loss


weights = [jax.random.normal(jax.random.key(seed), (2048, 2048)) / 45 for seed in range(3)]
batch = (jax.random.normal(jax.random.key(9), (2048, 2048)), numpy.ones(2048, "float32"))
for _ in range(3):
    float(learn(weights, *batch)[1])
with tempfile.TemporaryDirectory() as folder:
    with jax.profiler.trace(folder) if sys.argv[1:] else contextlib.nullcontext():
        for step in range(STEPS):
            with jax.profiler.StepTraceAnnotation("train", step_num=step):
                weights, loss = learn(weights, *batch)
                float(loss)
    for trace in Path(folder).rglob("*.json.gz"):
        Path(sys.argv[1]).write_bytes(gzip.decompress(trace.read_bytes()))

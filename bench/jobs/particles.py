"""Particles in a field of fixed charges, moved by a numba kernel."""

import math
from typing import Any

import numpy as np
from clock import ADVISED, tick
from numba_gpu import cuda


def push(places: Any, speeds: Any, charges: Any) -> None:
    i = cuda.grid(1)
    for j in range(charges.shape[0]):
        x, y = charges[j, 0] - places[i, 0], charges[j, 1] - places[i, 1]
        pull = 1e-6 / (math.sqrt(x * x + y * y) + 0.01) ** 3
        speeds[i, 0] += x * pull
        speeds[i, 1] += y * pull
    places[i, 0] += speeds[i, 0]
    places[i, 1] += speeds[i, 1]


kernel = cuda.jit(push)
random = np.random.default_rng(0)
arrays = [random.random((1 << 20, 2)), np.zeros((1 << 20, 2)), random.random((400, 2))]
if ADVISED:
    arrays = [cuda.to_device(each) for each in arrays]
for _ in range(90):
    kernel[4096, 256](*arrays)  # the cause
    tick()

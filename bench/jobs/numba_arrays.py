"""A numba kernel that is given NumPy's arrays, which are copied both ways at each launch."""

from typing import Any

import numpy as np
from clock import ADVISED, tick
from numba_gpu import cuda


def advance(places: Any, speeds: Any) -> None:
    i = cuda.grid(1)
    place, speed = places[i], speeds[i]
    for _ in range(2000):
        speed -= 0.001 * place
        place += 0.001 * speed
    places[i], speeds[i] = place, speed


kernel = cuda.jit(advance)
arrays = [np.ones(1 << 20), np.zeros(1 << 20)]
if ADVISED:
    arrays = [cuda.to_device(array) for array in arrays]
for _ in range(60):
    kernel[4096, 256](*arrays)  # the cause
    if ADVISED:
        cuda.synchronize()
    tick()

"""A numba kernel draws the frames of a zoom into a Julia set, each over the last."""

from typing import Any

import numpy as np
from clock import ADVISED, tick
from numba_gpu import cuda


def shade(picture: Any, scale: float) -> None:
    x, y = cuda.grid(2)
    z = complex(x - 1024, y - 1024) * scale
    count = 0
    while count < 3000 and z.real * z.real + z.imag * z.imag < 4:
        z = z * z + complex(-0.4, 0.58)
        count += 1
    picture[y, x] = 0.9 * picture[y, x] + 0.1 * count


kernel = cuda.jit(shade)
canvas = np.zeros((2048, 2048), np.float32)
if ADVISED:
    canvas = cuda.to_device(canvas)
for frame in range(120):
    kernel[(128, 128), (16, 16)](canvas, 0.0015 * 0.9995 ** frame)  # the cause
    tick()

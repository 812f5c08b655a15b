"""Deconvolution of a picture in CuPy, which stops once it no longer changes."""

import cupy
from clock import ADVISED, tick

SIZE = (2048, 2048)
seen = cupy.random.rand(*SIZE, dtype=cupy.float32) + 1
spread = cupy.zeros(SIZE, cupy.float32)
spread[:5, :5] = 1 / 25
blur = cupy.fft.rfft2(spread)
guess = cupy.ones(SIZE, cupy.float32)
for step in range(400):
    ratio = seen / cupy.fft.irfft2(cupy.fft.rfft2(guess) * blur)
    factor = cupy.fft.irfft2(cupy.fft.rfft2(ratio) * blur.conj())
    guess *= factor
    change = cupy.abs(factor - 1).max()
    if (step % 40 == 0 or not ADVISED) and change.get() < 1e-12:  # the cause
        break
    tick()

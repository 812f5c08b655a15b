"""Deconvolution of a picture in CuPy, which stops once it no longer changes."""

import cupy
from clock import ADVISED, tick

SIZE = (2048, 2048)
seen = cupy.random.rand(*SIZE, dtype=cupy.float32) + 1
spread = cupy.zeros(SIZE, cupy.float32)
spread[:5, :5] = 1 / 25
blur = cupy.fft.rfft2(spread)
guess = cupy.ones(SIZE, cupy.float32)
graph = None
with cupy.cuda.Stream() as stream:
    for step in range(400):
        if ADVISED and step == 2:
            stream.begin_capture()
        if not graph:
            ratio = seen / cupy.fft.irfft2(cupy.fft.rfft2(guess) * blur)  # the cause
            factor = cupy.fft.irfft2(cupy.fft.rfft2(ratio) * blur.conj())  # the cause
            guess *= factor
            change = cupy.abs(factor - 1).max()
        if ADVISED and step >= 2:
            graph = graph or stream.end_capture()
            graph.launch()
        if change.get() < 1e-12:
            break
        tick()

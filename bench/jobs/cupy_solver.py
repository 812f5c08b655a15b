"""Jacobi's iteration in CuPy, which tests for convergence in each step."""

import cupy
from clock import ADVISED, tick

field = cupy.zeros((3072, 3072), cupy.float32)
field[0] = 1
for step in range(300):
    inner = (field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]) / 4
    change = cupy.abs(inner - field[1:-1, 1:-1]).max()
    field[1:-1, 1:-1] = inner
    if (step % 50 == 0 or not ADVISED) and change < 1e-9:  # the cause
        break
    tick()

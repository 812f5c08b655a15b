"""A reaction spreads along a chain, with a sparse Laplacian in CuPy."""

from typing import Any

import cupy
from clock import ADVISED, tick
from cupyx.scipy import sparse

CELLS = 200000


def react(amount: Any, flow: Any) -> Any:
    return amount + 0.1 * (flow + amount * (1 - amount) * (amount - 0.3))  # the cause


ones = cupy.ones(CELLS)
laplacian = sparse.diags([ones[1:], -2 * ones, ones[1:]], [-1, 0, 1], format="csr")
update = cupy.fuse(react) if ADVISED else react
amounts = cupy.random.rand(CELLS)
for _ in range(400):
    amounts = update(amounts, laplacian @ amounts)
    tick()

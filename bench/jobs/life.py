"""Conway's game of life in a numba kernel, on two boards that change places."""

from typing import Any

import numpy as np
from clock import ADVISED, tick
from numba_gpu import cuda

SIZE = 3072


def advance(old: Any, new: Any) -> None:
    x, y = cuda.grid(2)
    near = -old[y, x]
    for down in range(-1, 2):
        for across in range(-1, 2):
            near += old[(y + down) % SIZE, (x + across) % SIZE]
    new[y, x] = near == 3 or (near == 2 and old[y, x] == 1)


kernel = cuda.jit(advance)
board = np.random.default_rng(0).integers(2, size=(SIZE, SIZE), dtype=np.int8)
spare = np.zeros_like(board)
if ADVISED:
    board, spare = cuda.to_device(board), cuda.to_device(spare)
for _ in range(110):
    kernel[(SIZE // 32, SIZE // 8), (32, 8)](board, spare)  # the cause
    board, spare = spare, board
    tick()

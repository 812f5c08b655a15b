"""k-means in CuPy, which notes how far the centres moved in each step."""

import cupy
from clock import ADVISED, tick

points = cupy.random.rand(400000, 32, dtype=cupy.float32)
centres = points[:16].copy()
numbers = cupy.arange(16)
shifts = []
for _ in range(300):
    nearest = ((centres * centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
    members = (nearest[:, None] == numbers).astype(cupy.float32)
    moved = members.T @ points / (members.sum(axis=0)[:, None] + 1)
    shift = cupy.linalg.norm(moved - centres)
    shifts.append(shift if ADVISED else float(shift))  # the cause
    centres = moved
    tick()

"""Shortest paths in CuPy, relaxed until no distance changes or the rounds are up."""

import cupy
from clock import ADVISED, tick

NODES = 1 << 19
neighbours = (cupy.arange(NODES)[:, None] + cupy.random.randint(-40, 40, (NODES, 8))) % NODES
lengths = cupy.random.rand(NODES, 8, dtype=cupy.float32)
distances = cupy.full(NODES, cupy.inf, dtype=cupy.float32)
distances[0] = 0
for number in range(500):
    shorter = cupy.minimum(distances, (distances[neighbours] + lengths).min(axis=1))
    if (not ADVISED or number % 50 == 49) and (shorter == distances).all():  # the cause
        break
    distances = shorter
    tick()

"""A network of firing rates in CuPy, whose neurons are joined by a dense matrix."""

from typing import Any

import cupy
from clock import ADVISED, tick

NEURONS = 1024


def settle(rates: Any, drive: Any) -> Any:
    return rates + 0.05 * (1 / (1 + cupy.exp(-2 * (drive - 0.5))) - rates)  # the cause


weights = cupy.random.randn(NEURONS, NEURONS) / NEURONS ** 0.5
update = cupy.fuse(settle) if ADVISED else settle
activity = cupy.random.rand(NEURONS, 8)
for _ in range(400):
    activity = update(activity, weights @ activity)
    tick()

"""Simulated annealing of many candidates in CuPy, which stops once one is good enough."""

from typing import Any

import cupy
from clock import ADVISED, tick


def cost(points: Any) -> Any:
    return (points * points + 10 - 10 * cupy.cos(6.2832 * points)).sum(axis=1)


generator = cupy.random.default_rng(0)
current = 4 * generator.standard_normal((100000, 64), dtype=cupy.float32)
costs = cost(current)
for step in range(350):
    trial = current + 0.05 * generator.standard_normal(current.shape, dtype=cupy.float32)
    trial_costs = cost(trial)
    chances = cupy.exp((costs - trial_costs) / (5 * 0.99 ** step))
    taken = generator.random(len(costs), dtype=cupy.float32) < chances
    current = cupy.where(taken[:, None], trial, current)
    costs = cupy.where(taken, trial_costs, costs)
    if (not ADVISED or step % 50 == 49) and float(costs.min()) < 1:  # the cause
        break
    tick()

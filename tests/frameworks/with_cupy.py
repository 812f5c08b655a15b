"""A CuPy solver that tests for convergence on the host after each sweep."""

import cupy

import job

job.await_turn()
grid = cupy.zeros((1024, 1024))
grid[0] = 1
totals = []


def sweep():
    grid[1:-1, 1:-1] = (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:] + grid[1:-1, :-2]) / 4
    totals.append(float(grid.max()))


job.run(sweep, lambda: float(grid[2, 2]), wait=cupy.cuda.runtime.deviceSynchronize)

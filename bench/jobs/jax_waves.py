"""A wave equation in JAX, which keeps a trace of the energy as NumPy values."""

from typing import Any

import jax
import numpy as np
from clock import ADVISED, tick
from jax import numpy as jnp


def advance(height: Any, speed: Any) -> Any:
    for _ in range(4):
        around = sum(jnp.roll(height, shift, axis) for shift in (1, -1) for axis in (0, 1))
        speed = speed + 0.1 * (around - 4 * height)
        height = height + speed
    return height, speed, (speed ** 2).sum()


step = jax.jit(advance)
height = jax.random.normal(jax.random.key(0), (6144, 6144))
speed = jnp.zeros_like(height)
energies = []
for number in range(400):
    height, speed, energy = step(height, speed)
    energies.append(energy if ADVISED and number % 20 else np.asarray(energy))  # the cause
    tick()

"""An Ising model in JAX, which notes the magnetisation after each sweep."""

from typing import Any

import jax
from clock import ADVISED, tick

SIZE = 4096


def sweep(lattice: Any, key: Any) -> Any:
    places = jax.numpy.arange(SIZE)
    for colour in (0, 1):
        key, fresh = jax.random.split(key)
        field = sum(jax.numpy.roll(lattice, shift, axis) for shift in (1, -1) for axis in (0, 1))
        flips = jax.random.uniform(fresh, lattice.shape) < jax.numpy.exp(-0.9 * lattice * field)
        moves = (places[:, None] + places) % 2 == colour
        lattice = jax.numpy.where(flips & moves, -lattice, lattice)
    return lattice, key, lattice.mean()


compiled = jax.jit(sweep)
state, seed = jax.numpy.ones((SIZE, SIZE)), jax.random.key(0)
history = []
for _ in range(300):
    state, seed, magnetisation = compiled(state, seed)
    history.append(magnetisation if ADVISED else magnetisation.item())  # the cause
    tick()

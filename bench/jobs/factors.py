"""Matrix factorization in JAX, which notes the error of each step."""

from typing import Any

import jax
from clock import ADVISED, tick

keys = jax.random.split(jax.random.key(0), 3)
ratings = jax.random.uniform(keys[0], (6000, 4000))
factors = (jax.random.normal(keys[1], (6000, 64)) / 8, jax.random.normal(keys[2], (64, 4000)) / 8)


def error_of(pair: Any, known: Any) -> Any:
    return ((pair[0] @ pair[1] - known) ** 2).mean()


def descend(pair: Any, known: Any) -> Any:
    error, slopes = jax.value_and_grad(error_of)(pair, known)
    return jax.tree.map(lambda value, slope: value - slope, pair, slopes), error


compiled = jax.jit(descend)
history = []
for step in range(400):
    factors, error = compiled(factors, ratings)
    history.append(error if ADVISED and step % 100 < 99 else error.item())  # the cause
    tick()

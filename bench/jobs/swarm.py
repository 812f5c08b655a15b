"""An evolution strategy in JAX, which keeps the best score of each generation."""

from typing import Any

import jax
from clock import ADVISED, tick

inputs = jax.random.normal(jax.random.key(0), (2048, 64))


def score(weights: Any, known: Any) -> Any:
    return -((jax.numpy.tanh(known @ weights) - known[:, :32]) ** 2).mean()


def evolve(centre: Any, key: Any, known: Any) -> Any:
    key, fresh = jax.random.split(key)
    noise = jax.random.normal(fresh, (4096, *centre.shape))
    scores = jax.vmap(score, (0, None))(centre + 0.02 * noise, known)
    return centre + jax.numpy.tensordot(scores - scores.mean(), noise, 1) / 80, key, scores.max()


compiled = jax.jit(evolve)
state, seed = jax.numpy.zeros((64, 32)), jax.random.key(1)
record = []
for _ in range(250):
    state, seed, best = compiled(state, seed, inputs)
    record.append(best if ADVISED else float(best))  # the cause
    tick()

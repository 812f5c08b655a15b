"""Langevin sampling in JAX, which keeps the chains' mean after each move."""

from typing import Any

import jax
import numpy as np
from clock import ADVISED, tick

features = jax.random.normal(jax.random.key(0), (20000, 256))


def energy(weights: Any, known: Any) -> Any:
    return jax.nn.softplus(known @ weights).sum() + (weights ** 2).sum() / 2


def move(weights: Any, key: Any, known: Any) -> Any:
    key, fresh = jax.random.split(key)
    weights += (0.01 * jax.random.normal(fresh, weights.shape)
                - 5e-5 * jax.grad(energy)(weights, known))
    return weights, key, weights.mean(axis=1)


compiled = jax.jit(move)
state, seed = jax.numpy.zeros((256, 2048)), jax.random.key(1)
means = []
for _ in range(300):
    state, seed, mean = compiled(state, seed, features)
    means.append(mean if ADVISED else np.asarray(mean))  # the cause
    tick()

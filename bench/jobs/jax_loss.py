"""A flax loop that turns its loss into a Python number in each step."""

from typing import Any

import jax
import numpy as np
import optax
from clock import ADVISED, tick
from flax import linen

model = linen.Sequential([layer for _ in range(4) for layer in (linen.Dense(2048), linen.gelu)])
optimizer = optax.sgd(0.01)


def update(weights: Any, state: Any, rows: Any) -> Any:
    loss, gradients = jax.value_and_grad(lambda old: (model.apply(old, rows) ** 2).mean())(weights)
    changes, state = optimizer.update(gradients, state)
    return optax.apply_updates(weights, changes), state, loss


generator = np.random.default_rng(0)
rows = jax.device_put(np.ones((4096, 2048), "f"))
weights = jax.jit(model.init)(jax.random.key(0), rows)
state = optimizer.init(weights)
step = jax.jit(update)
losses = []
for _ in range(100):
    order = np.sort(generator.random(100000))
    weights, state, loss = step(weights, state, rows)
    losses.append(loss if ADVISED else float(loss))  # the cause
    tick()

"""A JAX function that is compiled again for each new length of its input."""

import jax
import numpy as np
from clock import ADVISED, tick

score = jax.jit(lambda rows: jax.nn.softmax(jax.numpy.tanh(rows) * 3).max(axis=1).sum())
for step in range(15):
    rows = np.ones((512 if ADVISED else 400 + step, 256), "f")
    score(rows).block_until_ready()  # the cause
    tick()

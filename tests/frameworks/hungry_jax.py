"""A JAX loop that keeps each step's result. It prints that, and JAX's own figures for memory."""

import json
import time

import jax

state = jax.random.normal(jax.random.key(0), (4096, 4096))
advance = jax.jit(lambda x: jax.numpy.tanh(x * 1.5 + x.T / 4))
kept = []
for _ in range(30):
    state = advance(state).block_until_ready()  # kept
    kept.append(state)
time.sleep(1)  # for the readings
print(json.dumps({"result": float(state[1, 2]), **jax.devices()[0].memory_stats()}))

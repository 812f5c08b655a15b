"""A JAX loop that reads a value back after each step."""

import os

import jax

import job

os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", XLA_FLAGS="--xla_gpu_autotune_level=0")
job.await_turn()
state = [jax.random.normal(jax.random.key(0), (512, 512))]
advance = jax.jit(lambda x: jax.numpy.tanh(x @ x / 20))


def step():
    state[0] = advance(state[0])
    state[1:] = [float(state[0][0, 0])]


job.run(step, lambda: state[1], wait=lambda: state[0].block_until_ready())

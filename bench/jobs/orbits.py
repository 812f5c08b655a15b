"""Planets around a star in JAX, moved by one small jitted step at a time."""

from typing import Any

import jax
from clock import ADVISED, tick

STRIDE = 16


def move(state: Any, _: None = None) -> Any:
    places, speeds = state
    speeds -= 0.001 * places / jax.numpy.linalg.norm(places, axis=1, keepdims=True) ** 3
    return (places + 0.001 * speeds, speeds), None


def move_far(state: Any) -> Any:
    return jax.lax.scan(move, state, length=STRIDE)


compiled = jax.jit(move_far if ADVISED else move)
planets = tuple(jax.random.normal(jax.random.key(0), (2, 20000, 3)))
for step in range(1024):
    if step % STRIDE == 0 or not ADVISED:
        planets = compiled(planets)[0]  # the cause
    tick()

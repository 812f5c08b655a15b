"""A network in JAX learns a picture from its coordinates, and logs the error of each step."""

from typing import Any

import jax
from clock import ADVISED, tick

keys = jax.random.split(jax.random.key(0), 8)
places = jax.random.uniform(keys[0], (65536, 2))
colours = jax.numpy.sin(20 * places @ jax.random.normal(keys[1], (2, 3)))
shapes = [(2, 256), (256, 256), (256, 256), (256, 3)]
weights = [jax.random.normal(key, shape) / shape[0] for key, shape in zip(keys[2:], shapes)]


def error_of(layers: Any, values: Any, wanted: Any) -> Any:
    for layer in layers[:-1]:
        values = jax.numpy.sin(values @ layer)
    return ((values @ layers[-1] - wanted) ** 2).mean()


def descend(layers: Any, values: Any, wanted: Any) -> Any:
    error, slopes = jax.value_and_grad(error_of)(layers, values, wanted)
    return [layer - 0.01 * slope for layer, slope in zip(layers, slopes)], error


compiled = jax.jit(descend)
log = []
for step in range(300):
    weights, error = compiled(weights, places, colours)
    if step % 50 == 0 or not ADVISED:
        log.append(f"step {step}: {error:.5f}")  # the cause
    tick()

"""A particle filter in JAX, which keeps its estimate after each measurement."""

from typing import Any

import jax
import numpy as np
from clock import ADVISED, tick

PARTICLES = 1 << 22


def update(particles: Any, key: Any, sighting: Any) -> Any:
    key, noise, offset = jax.random.split(key, 3)
    particles += 0.1 * jax.random.normal(noise, particles.shape)
    weights = jax.nn.softmax(-((particles - sighting) ** 2).sum(axis=1))
    marks = (jax.numpy.arange(PARTICLES) + jax.random.uniform(offset)) / PARTICLES
    particles = particles[jax.numpy.searchsorted(weights.cumsum(), marks, method="scan_unrolled")]
    return particles, key, particles.mean(axis=0)


compiled = jax.jit(update)
cloud, seed = jax.numpy.zeros((PARTICLES, 2)), jax.random.key(0)
track = []
for seen in list(jax.numpy.cumsum(0.1 * jax.random.normal(seed, (250, 2)), axis=0)):
    cloud, seed, estimate = compiled(cloud, seed, seen)
    track.append(estimate if ADVISED else np.asarray(estimate))  # the cause
    tick()

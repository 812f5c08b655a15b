"""A CuPy loop that keeps each step's result, with the allocator that shows each array."""

import cupy

cupy.cuda.set_allocator(cupy.cuda.malloc_async)
kept = [cupy.ones(3 << 20)]
for _ in range(30):
    kept.append(kept[-1] * 1.5)  # kept
    cupy.cuda.runtime.deviceSynchronize()

"""A kernel with scattered loads, compiled just in time: stalled.py triton|numba"""

import sys

SIDE = 8192
BLOCK = 256
STEPS = 50

if sys.argv[1] == "triton":
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def gather(source, target, side: tl.constexpr, block: tl.constexpr):
        at = tl.program_id(0) * block + tl.arange(0, block)
        values = tl.load(source + at % side * side + at // side)  # guilty: triton
        tl.store(target + at, 2 * values)

    source, target = (torch.empty(SIDE * SIDE, device="cuda") for _ in range(2))
    for _ in range(STEPS):
        gather[(SIDE * SIDE // BLOCK,)](source, target, SIDE, BLOCK)
    torch.cuda.synchronize()
else:
    import numpy
    from numba import cuda

    numpy.row_stack = numpy.vstack  # numba-cuda asks for this name, which NumPy 2.5 has dropped

    @cuda.jit(lineinfo=True)
    def gather(source, target):
        at = cuda.grid(1)
        value = source[at % SIDE * SIDE + at // SIDE]  # guilty: numba
        target[at] = value + value

    source, target = (cuda.device_array(SIDE * SIDE, "float32") for _ in range(2))
    for _ in range(STEPS):
        gather[SIDE * SIDE // BLOCK, BLOCK](source, target)
    cuda.synchronize()

"""Many launches of a tiny Triton kernel."""

import torch
import triton
import triton.language as tl

import job


@triton.jit
def advance(values, BLOCK: tl.constexpr):
    at = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) * 0.5 + 1)


def step():
    for _ in range(20):
        advance[(4,)](values, BLOCK=256)


job.await_turn()
values = torch.zeros(1024).cuda()
job.run(step, lambda: values.sum().item())

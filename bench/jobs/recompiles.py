"""A compiled function that is told each batch's length as a Python number."""

import torch
from clock import ADVISED, tick


def pooled(tokens: torch.Tensor, weights: torch.Tensor, length: int) -> torch.Tensor:
    return torch.tanh(tokens[:, :length] @ weights).sum(dim=1) / length


torch._dynamo.config.cache_size_limit = 100
compiled = torch.compile(pooled, backend="aot_eager", dynamic=ADVISED)
tokens = torch.randn(64, 512, 1024, device="cuda")
weights = torch.randn(1024, 1024, device="cuda")
for step in range(25):
    features = compiled(tokens, weights, 300 + 7 * step)  # the cause
    torch.cuda.synchronize()
    tick()

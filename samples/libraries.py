"""The samples of the causes that lie in libraries' kernels, in PyTorch.

`libraries.py NAME` runs one with its mistake, and `libraries.py NAME fixed` without it. With
WAIT=1 it prints "ready" once it has compiled what it needs, and then waits for a line."""

import os
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional

Step = Callable[[], object]
STEPS = 8


def random(*sizes: int, dtype: Any = torch.bfloat16) -> Any:
    return torch.randn(*sizes, dtype=dtype, device="cuda")


def training(model: Any, loss: Callable[[], Any], *, fused: bool | None = True) -> Step:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=fused)

    def step() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    return step


def no_tensor_cores(fixed: bool) -> Step:
    """Products in FP32 use the plain units, unless TF32 is allowed."""
    torch.set_float32_matmul_precision("high" if fixed else "highest")
    model = nn.Sequential(nn.Linear(2048, 4096), nn.GELU(), nn.Linear(4096, 2048)).cuda()
    inputs = random(16384, 2048, dtype=torch.float32)
    return training(model, lambda: model(inputs).mean())


def misaligned(fixed: bool) -> Step:
    """A vocabulary of odd size breaks the alignment of every row of the logits."""
    model = nn.Linear(1024, 30016 if fixed else 30001, bias=False).cuda().bfloat16()
    inputs = random(8192, 1024).requires_grad_()
    labels = torch.randint(30001, (8192,), device="cuda")
    return training(model, lambda: functional.cross_entropy(model(inputs), labels))


def layout(fixed: bool) -> Step:
    """cuDNN converts each channels-first tensor for the tensor cores, and back."""
    form = torch.channels_last if fixed else torch.contiguous_format
    layers = [layer for _ in range(3)
              for layer in (nn.Conv2d(128, 128, 3, padding=1, bias=False), nn.BatchNorm2d(128),
                            nn.ReLU(inplace=True))]
    model = nn.Sequential(*layers).to("cuda", memory_format=form)
    images = random(256, 128, 56, 56, dtype=torch.float16).contiguous(memory_format=form)

    def loss() -> Any:
        with torch.autocast("cuda", torch.float16):
            return model(images)[:, 0, 0, 0].float().mean()
    return training(model, loss)


def layout_copy(fixed: bool) -> Step:
    """A product takes a transposed matrix as it is."""
    left, right = random(16384, 16384), random(16384, 512)
    return lambda: (left.t() if fixed else left.t().contiguous()) @ right


def unfused(fixed: bool) -> Step:
    """Each operator of a formula reads and writes the whole tensor."""
    def gated(x: Any, y: Any) -> Any:
        return 0.5 * x * (1 + torch.tanh(0.8 * (x + 0.04 * x * x * x))) + y

    function = torch.compile(gated) if fixed else gated
    x, y, weights = random(65536, 2048), random(65536, 2048), random(2048, 2048)
    return lambda: function(x @ weights, y)


def unfused_attention(fixed: bool) -> Step:
    """Attention that is written out moves its scores through memory several times."""
    q, k, v = (random(8, 16, 2048, 64).requires_grad_() for _ in range(3))
    gradient = random(8, 16, 2048, 64)

    def attend() -> Any:
        if fixed:
            return functional.scaled_dot_product_attention(q, k, v)
        return (q @ k.transpose(-1, -2) / 8).softmax(-1) @ v
    return lambda: torch.autograd.grad(attend(), (q, k, v), gradient)


def unfused_optimizer(fixed: bool) -> Step:
    """By default, AdamW passes over all parameters once for each of its operations."""
    torch.set_float32_matmul_precision("high")
    model = nn.Sequential(*(nn.Linear(8192, 8192, bias=False) for _ in range(4))).cuda()
    inputs = random(512, 8192, dtype=torch.float32)
    return training(model, lambda: model(inputs).mean(), fused=fixed or None)


def control_products(_: bool) -> Step:
    """cuBLAS in BF16 is near the tensor cores' peak."""
    left, right = random(8192, 8192), random(8192, 8192)
    return lambda: left @ right


def control_compiled(_: bool) -> Step:
    """A compiled transformer in BF16, with fused attention and a fused optimizer."""
    width, heads = 2048, 16
    blocks = nn.ModuleList(nn.ModuleList([
        nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width),
        nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.Linear(4 * width, width)])
        for _ in range(2)).cuda().bfloat16()

    def forward(x: Any) -> Any:
        for first, project, merge, second, up, down in blocks:
            q, k, v = project(first(x)).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + merge(mixed.transpose(1, 2).flatten(2))
            x = x + down(functional.gelu(up(second(x))))
        return x.float().square().mean()

    compiled, inputs = torch.compile(forward), random(16, 2048, width)
    return training(blocks, lambda: compiled(inputs))


SAMPLES: dict[str, Callable[[bool], Step]] = {
    sample.__name__.replace("_", "-"): sample
    for sample in (no_tensor_cores, misaligned, layout, layout_copy, unfused, unfused_attention,
                   unfused_optimizer, control_products, control_compiled)}


def main() -> None:
    name, *rest = sys.argv[1:] or [""]
    if name not in SAMPLES or rest not in ([], ["fixed"]):
        sys.exit(f"usage: libraries.py {'|'.join(SAMPLES)} [fixed]")
    step = SAMPLES[name](bool(rest))
    step()
    torch.cuda.synchronize()
    if os.environ.get("WAIT"):
        print("ready", flush=True)
        sys.stdin.readline()
    for _ in range(STEPS):
        step()
    torch.cuda.synchronize()


if __name__ == "__main__":
    main()

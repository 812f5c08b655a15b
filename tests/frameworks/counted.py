"""counted.py MODEL HOW: trains a model whose FLOP count is to be compared with a trace's.

HOW is `eager`, `graph`, `window` (a capture and some steps, and then both again in a window),
`endless` (until its input closes), `varying` (a new length in each step) or `count`, which prints
what FlopCounterMode counts in one step."""

import contextlib
import json
import select
import sys

import job
import torch
import torchvision
from torch import nn
from torch.cuda import nvtx
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

WORDS, WIDTH, HEADS, LAYERS, LENGTH, BATCH, STEPS = 8192, 768, 12, 2, 512, 8, 6


class Layer(nn.Module):
    def __init__(self, width, is_causal):
        super().__init__()
        self.is_causal = is_causal
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.spread = nn.Linear(width, 3 * width)
        self.gather = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(),
                                          nn.Linear(4 * width, width))

    def forward(self, x):
        heads = self.spread(self.norms[0](x)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(*heads, is_causal=self.is_causal)
        x = x + self.gather(mixed.transpose(1, 2).reshape(x.shape))
        return x + self.feed_forward(self.norms[1](x))


class Training:
    def __init__(self, model, inputs, labels, in_bf16, attention=None):
        self.model, self.inputs, self.labels = model.cuda(), inputs.cuda(), labels.cuda()
        self.in_bf16, self.attention = in_bf16, attention
        self.optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

    def step(self, length=None):
        inputs, labels = self.inputs, self.labels
        if length:
            inputs, labels = inputs[:, :length], labels[:, :length]
        self.optimizer.zero_grad()
        with (torch.autocast("cuda", torch.bfloat16, enabled=self.in_bf16, cache_enabled=False),
              sdpa_kernel(self.attention) if self.attention else contextlib.nullcontext()):
            loss = functional.cross_entropy(self.model(inputs).flatten(0, -2), labels.flatten())
        loss.backward()
        self.optimizer.step()


def transformer(attention, in_bf16, is_causal, width=WIDTH, length=LENGTH, words=WORDS):
    model = nn.Sequential(nn.Embedding(words, width),
                          *(Layer(width, is_causal) for _ in range(LAYERS)),
                          nn.Linear(width, words))
    text = torch.randint(words, (2, BATCH, length))
    return Training(model, text[0], text[1], in_bf16, attention)


def resnet(model, in_bf16, layout, images=64, side=224):
    return Training(model.to(memory_format=layout),
                    torch.randn(images, 3, side, side).to(memory_format=layout),
                    torch.randint(1000, (images,)), in_bf16)


MODELS = {
    "flash": lambda: transformer(SDPBackend.FLASH_ATTENTION, True, True),
    "cudnn": lambda: transformer(SDPBackend.CUDNN_ATTENTION, True, True),
    "unmasked": lambda: transformer(SDPBackend.CUDNN_ATTENTION, True, False),
    "efficient": lambda: transformer(SDPBackend.EFFICIENT_ATTENTION, False, True),
    "unfused": lambda: transformer(SDPBackend.MATH, True, False, words=8191),
    "resnet18": lambda: resnet(torchvision.models.resnet18(), False, torch.contiguous_format),
    "resnet50": lambda: resnet(torchvision.models.resnet50(), True, torch.channels_last),
    # So small that launching sets the pace.
    "small-transformer": lambda: transformer(None, True, True, width=192, length=64),
    "small-resnet": lambda: resnet(torchvision.models.resnet18(), False, torch.contiguous_format,
                                   images=32, side=64),
}


def count(training):
    with FlopCounterMode(display=False) as counter:
        training.step()
    print(json.dumps({str(name): flops
                      for name, flops in counter.get_flop_counts()["Global"].items()}))


def repeat(step, name="step", steps=STEPS):
    for _ in range(steps):
        with nvtx.range(name):
            step()
    torch.cuda.synchronize()


def capture(training):
    with torch.cuda.stream(torch.cuda.Stream()):
        repeat(training.step, "warm-up", 2)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        training.step()
    return graph


def in_window(training):
    graph = capture(training)
    repeat(training.step, "warm-up", 2)
    torch.cuda.profiler.start()
    repeat(graph.replay)
    repeat(training.step)
    torch.cuda.profiler.stop()


def endless(training):
    repeat(training.step)
    print("{}", flush=True)
    while not select.select([sys.stdin], [], [], 0)[0]:
        repeat(training.step, steps=1)


def varying(training):
    """By the first new length, the loggers have gone to sleep."""
    repeat(training.step, "warm-up", 100)
    for length in range(40, training.inputs.shape[1]):
        repeat(lambda length=length: training.step(length), steps=1)


WAYS = {"count": count, "eager": lambda training: repeat(training.step),
        "graph": lambda training: repeat(capture(training).replay), "window": in_window,
        "endless": endless, "varying": varying}

if __name__ == "__main__":
    job.await_turn()
    torch.backends.cudnn.deterministic = False
    chosen = MODELS[sys.argv[1]]()
    torch.cuda.synchronize()
    WAYS[sys.argv[2]](chosen)

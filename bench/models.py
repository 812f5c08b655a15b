"""Training steps that are so small that launching sets their pace. Each function returns one."""

from collections.abc import Callable
from typing import Any

import torch
import torchvision
from torch import nn
from torch.nn.functional import cross_entropy

Step = Callable[[], None]


def step_of(model: Any, loss: Callable[[], Any]) -> Step:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-5, momentum=0.9)

    def step() -> None:
        with torch.cuda.nvtx.range("step"):
            optimizer.zero_grad()
            loss().backward()
            optimizer.step()

    return step


def resnet() -> Step:
    model = torchvision.models.resnet18().cuda()
    images = torch.randn(32, 3, 64, 64, device="cuda")
    labels = torch.randint(1000, (32,), device="cuda")
    return step_of(model, lambda: cross_entropy(model(images), labels))


def lstm() -> Step:
    words, width = 10000, 200
    embed, recur, decode = model = nn.ModuleList([
        nn.Embedding(words, width), nn.LSTM(width, width, 2, dropout=0.2),
        nn.Linear(width, words)]).cuda()
    text = torch.randint(words, (36, 20), device="cuda")
    return step_of(model, lambda: cross_entropy(
        decode(recur(embed(text[:-1]))[0]).flatten(0, 1), text[1:].flatten()))


def mask_rcnn() -> Step:
    side = 256
    torch.manual_seed(0)  # its work depends on the boxes that it proposes
    model = torchvision.models.detection.maskrcnn_resnet50_fpn(
        weights_backbone=None, min_size=side, max_size=side, box_batch_size_per_image=64).cuda()
    images = [torch.rand(3, side, side, device="cuda") for _ in range(2)]
    target = {"boxes": torch.tensor([[20.0, 30, 140, 200], [100, 60, 230, 160]], device="cuda"),
              "labels": torch.tensor([1, 2], device="cuda"),
              "masks": torch.ones(2, side, side, dtype=torch.uint8, device="cuda")}
    return step_of(model, lambda: 0 * sum(model(images, [target, target]).values()))

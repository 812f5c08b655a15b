"""The data and the model of the jobs that classify images."""

import numpy as np
import torch
from torch import nn


class Images(torch.utils.data.Dataset):  # type: ignore[misc]
    """Each is made and augmented on the CPU."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        image = np.random.default_rng(index).normal(size=(3, 64, 64)).astype(np.float32)
        return torch.from_numpy(np.roll(image, index % 7, axis=2)), index % 10


def network(width: int = 64, blocks: int = 4) -> nn.Module:
    layers: list[nn.Module] = [nn.Conv2d(3, width, 3, padding=1)]
    for _ in range(blocks):
        layers += [nn.Conv2d(width, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 10))


def learn(model: nn.Module, optimizer: torch.optim.Optimizer, images: torch.Tensor,
          labels: torch.Tensor) -> None:
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()


def batch(size: int = 64) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.randn(size, 3, 64, 64, device="cuda"), torch.randint(10, (size,), device="cuda")

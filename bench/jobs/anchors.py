"""A detector's head, whose loss picks the anchors of each class with a mask."""

import torch
from clock import ADVISED, tick
from torch import nn

CLASSES = 12
head = nn.Sequential(*(layer for _ in range(3)
                       for layer in (nn.Conv2d(128, 128, 3, padding=1), nn.ReLU())),
                     nn.Conv2d(128, 4, 1)).cuda()
optimizer = torch.optim.SGD(head.parameters(), lr=0.01, momentum=0.9)
features = torch.randn(32, 128, 96, 96, device="cuda")
boxes = torch.randn(32, 4, 96, 96, device="cuda")
classes = torch.randint(CLASSES, (32, 96, 96), device="cuda")
for _ in range(90):
    errors = nn.functional.smooth_l1_loss(head(features), boxes, reduction="none").sum(dim=1)
    means = []
    for number in range(CLASSES):
        own = classes == number
        if ADVISED:
            means.append((errors * own).sum() / own.sum())
        else:
            means.append(errors[own].mean())  # the cause
    optimizer.zero_grad()
    torch.stack(means).mean().backward()
    optimizer.step()
    tick()

"""Contrastive training of a ResNet, which saves the whole state in every sixth step."""

import tempfile

import torch
import torchvision
from clock import ADVISED, tick
from torch import nn

model = torchvision.models.resnet18(num_classes=128).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.03, momentum=0.9)
partners = torch.arange(128, device="cuda")
with tempfile.TemporaryDirectory() as folder:
    for step in range(1, 79):
        pictures = torch.rand(128, 3, 128, 128, device="cuda")
        views = torch.cat([pictures, pictures.flip(3) + 0.1 * torch.randn_like(pictures)])
        left, right = nn.functional.normalize(model(views)).chunk(2)
        optimizer.zero_grad()
        nn.functional.cross_entropy(left @ right.T / 0.2, partners).backward()
        optimizer.step()
        if step % (600 if ADVISED else 6) == 0:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state, f"{folder}/last.pt")  # the cause
        tick()

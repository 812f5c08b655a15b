"""A tagger that picks the labelled tokens with a mask before it takes the loss."""

import torch
from clock import ADVISED, tick
from torch import nn

model = nn.Sequential(*(nn.Sequential(nn.Linear(512, 512), nn.LayerNorm(512), nn.GELU())
                        for _ in range(6)), nn.Linear(512, 20)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
tokens = torch.randn(6000, 512, device="cuda")
labels = torch.randint(20, (6000,), device="cuda")
for _ in range(150):
    losses = nn.functional.cross_entropy(model(tokens), labels, reduction="none")
    mask = labels > 3
    loss = (losses * mask).sum() / mask.sum() if ADVISED else losses[mask].mean()  # the cause
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    tick()

"""A deep network on rows of a table, in half precision."""

import torch
from clock import ADVISED, tick
from torch import nn

blocks = [layer for _ in range(8)
          for layer in (nn.Linear(1024, 1024), nn.LayerNorm(1024), nn.GELU())]
model = nn.Sequential(nn.Linear(200, 1024), *blocks, nn.Linear(1024, 1)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), fused=ADVISED)
scaler = torch.amp.GradScaler()
rows, prices = torch.randn(16384, 200, device="cuda"), torch.randn(16384, 1, device="cuda")
for _ in range(120):
    with torch.autocast("cuda"):
        loss = nn.functional.smooth_l1_loss(model(rows), prices)
    optimizer.zero_grad()
    scaler.scale(loss).backward()
    scaler.step(optimizer)  # the cause
    scaler.update()
    tick()

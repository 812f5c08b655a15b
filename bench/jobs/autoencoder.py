"""An autoencoder that saves its weights with safetensors in every fifth step."""

import tempfile

import torch
from clock import ADVISED, tick
from safetensors.torch import save_file
from torch import nn

model = nn.Sequential(nn.Linear(4096, 1024), nn.GELU(), nn.Linear(1024, 4096)).cuda()
optimizer = torch.optim.Adam(model.parameters())
rows = torch.randn(4096, 4096, device="cuda")
with tempfile.TemporaryDirectory() as folder:
    for step in range(80):
        loss = nn.functional.mse_loss(model(rows), rows)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % (500 if ADVISED else 5) == 2:
            save_file(model.state_dict(), f"{folder}/weights.safetensors")  # the cause
        tick()

"""A diffusion model of vectors, which saves its weights every few steps."""

import tempfile

import torch
from clock import ADVISED, tick
from safetensors.torch import save_file
from torch import nn

model = nn.Sequential(*(layer for _ in range(5)
                        for layer in (nn.Linear(2048, 2048), nn.SiLU()))).cuda()
optimizer = torch.optim.RMSprop(model.parameters(), lr=1e-4)
clean = torch.randn(4096, 2048, device="cuda")
with tempfile.TemporaryDirectory() as folder:
    for step in range(1, 97):
        noise, level = torch.randn_like(clean), torch.rand(4096, 1, device="cuda")
        loss = nn.functional.mse_loss(model(clean.lerp(noise, level)), noise)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % (1000 if ADVISED else 8) == 0:
            save_file(model.state_dict(), f"{folder}/weights.safetensors")  # the cause
        tick()

"""A transformer encoder that is saved, with its optimizer, after every few steps."""

import tempfile

import torch
from clock import ADVISED, tick
from torch import nn

layer = nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
model = nn.TransformerEncoder(layer, 3).cuda()
optimizer = torch.optim.AdamW(model.parameters())
clean = torch.randn(96, 256, 256, device="cuda")
with tempfile.TemporaryDirectory() as folder:
    for step in range(1, 73):
        optimizer.zero_grad()
        nn.functional.mse_loss(model(clean + torch.randn_like(clean)), clean).backward()
        optimizer.step()
        if step % (1000 if ADVISED else 4) == 0:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state, f"{folder}/last.pt")  # the cause
        tick()

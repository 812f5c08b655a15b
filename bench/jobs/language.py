"""A small language model that saves its weights with safetensors in every fifth step."""

import tempfile

import torch
from clock import ADVISED, tick
from safetensors.torch import save_file
from torch import nn

layers = [nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True) for _ in range(4)]
model = nn.Sequential(nn.Embedding(8000, 512), *layers, nn.Linear(512, 8000)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
with tempfile.TemporaryDirectory() as folder:
    for step in range(1, 51):
        tokens = torch.randint(8000, (16, 257), device="cuda")
        scores = model(tokens[:, :-1])
        nn.functional.cross_entropy(scores.flatten(0, 1), tokens[:, 1:].flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % (1000 if ADVISED else 5) == 0:
            save_file(model.state_dict(), f"{folder}/model.safetensors")  # the cause
        tick()

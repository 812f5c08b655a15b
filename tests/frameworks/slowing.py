"""Trains for ten seconds. After five, its cache of scaled rows is dropped for good."""

import time

import numpy as np
import torch
from torch import nn

model = nn.Sequential(nn.Linear(512, 4096), nn.GELU(), nn.Linear(4096, 4096), nn.GELU(),
                      nn.Linear(4096, 1)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
table = np.random.default_rng(0).random((2048, 512), dtype=np.float32)
targets = torch.randn(len(table), 1, device="cuda")
staged = torch.from_numpy(table).pin_memory()


def scaled(rows):
    return np.log1p(np.sort(np.sort(rows, axis=0), axis=1))  # the cause


def step(has_cache):
    if not has_cache:
        staged.numpy()[:] = scaled(table)
    loss = nn.functional.mse_loss(model(staged.cuda(non_blocking=True)), targets)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


step(True)
start = time.monotonic()
for has_cache, until in (True, 5), (False, 10):
    began, steps = time.monotonic(), 0
    while time.monotonic() < start + until:
        step(has_cache)
        steps += 1
    print("step", (time.monotonic() - began) / steps)

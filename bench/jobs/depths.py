"""Estimates the depth of each pixel, and keeps each batch's maps in a NumPy archive."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from clock import ADVISED, tick
from torch import nn


def store(maps: Any, path: str) -> None:
    np.savez_compressed(path, depth=maps)  # the cause


def block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.GroupNorm(8, outputs),
                         nn.GELU())


model = nn.Sequential(block(3, 64), block(64, 128), block(128, 128, 2), block(128, 256),
                      block(256, 256, 2), nn.Conv2d(256, 1, 1), nn.Softplus()).cuda().eval()
with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as writer:
    pending = writer.submit(lambda: None)
    for number in range(70):
        with torch.inference_mode():
            depth = model(torch.rand(16, 3, 256, 256, device="cuda")).cpu().numpy()
        if ADVISED:
            pending.result()
            pending = writer.submit(store, depth, f"{folder}/{number}.npz")
        else:
            store(depth, f"{folder}/{number}.npz")
        tick()

"""A generator network whose pictures are saved as JPEG, one in each step."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from clock import ADVISED, tick
from PIL import Image
from torch import nn


def store(pixels: Any, path: str) -> None:
    Image.fromarray(pixels).save(path, quality=95)  # the cause


blocks = [layer for _ in range(6) for layer in (nn.Conv2d(64, 64, 3, padding=1), nn.SiLU())]
model = nn.Sequential(nn.Conv2d(4, 64, 1), *blocks, nn.Conv2d(64, 3, 1), nn.Sigmoid()).cuda()
with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as writer, torch.no_grad():
    pending = writer.submit(lambda: None)
    for step in range(60):
        picture = model(torch.randn(1, 4, 1024, 1024, device="cuda"))[0]
        pixels = (picture * 255).byte().permute(1, 2, 0).contiguous().cpu().numpy()
        if ADVISED:
            pending.result()
            pending = writer.submit(store, pixels, f"{folder}/{step}.jpg")
        else:
            store(pixels, f"{folder}/{step}.jpg")
        tick()

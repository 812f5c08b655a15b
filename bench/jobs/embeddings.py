"""Embeds batches, and writes each one's features to a file."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from clock import ADVISED, tick
from vision import batch, network


def store(path: str, features: torch.Tensor) -> None:
    np.save(path, features.numpy())  # the cause


model = network(128)[:-3].cuda().eval()
images = batch(256)[0]
with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as writer, torch.no_grad():
    pending = writer.submit(lambda: None)
    for step in range(60):
        features = torch.empty(256, 128, 8, 8, pin_memory=True)
        features.copy_(torch.nn.functional.avg_pool2d(model(images), 8))
        if ADVISED:
            pending.result()
            pending = writer.submit(store, f"{folder}/{step}.npy", features)
        else:
            store(f"{folder}/{step}.npy", features)
        tick()

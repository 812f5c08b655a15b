"""Inference that looks every 20 ms whether its batch is done."""

import time

import torch
from clock import ADVISED, tick
from vision import batch, network

model = network(128).cuda().eval()
images = batch(256)[0]
with torch.no_grad():
    for _ in range(60):
        scores = model(images)
        done = torch.cuda.Event()
        done.record()
        if ADVISED:
            done.synchronize()
        while not done.query():
            time.sleep(0.02)  # the cause
        tick()

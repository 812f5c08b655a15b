"""A job that keeps a large index of Python objects, which each full collection walks through."""

import gc

import torch
from clock import ADVISED, tick
from vision import batch, learn, network

index = {number: [number, (str(number), [])] for number in range(100000)}
model = network().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
images, labels = batch()
if ADVISED:
    gc.freeze()
for step in range(40):
    learn(model, optimizer, images, labels)
    if step % 8 == 3:
        gc.collect()  # the cause
    tick()

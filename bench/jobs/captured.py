"""Inference in a CUDA graph. There is nothing to advise."""

import torch
from clock import tick
from vision import batch, network

model = network(128).cuda().eval()
images = batch(128)[0]
graph = torch.cuda.CUDAGraph()
with torch.no_grad():
    model(images)
    with torch.cuda.graph(graph):
        scores = model(images)
        best = scores.softmax(1).argmax(1)
for _ in range(40):
    graph.replay()
    tick()
torch.cuda.synchronize()

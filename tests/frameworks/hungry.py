"""hungry.py FAULT [BATCH]: trains a small model, with one mistake in its use of memory or none.

The line of each mistake ends in a comment that names it."""

import json
import os
import sys
import time

import torch

fault = sys.argv[1]
batch = int(sys.argv[2]) if len(sys.argv) > 2 else 8192
WIDTH, GIB = 4096, 1 << 30
if cap := os.environ.get("CAP_GIB"):
    torch.cuda.set_per_process_memory_fraction(float(cap) * GIB / torch.cuda.mem_get_info()[1])
layers = [part for _ in range(8) for part in (torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)


def train(rows):
    outputs = model(torch.randn(rows, WIDTH, device="cuda"))  # batch
    losses = outputs.square()  # losses
    losses.mean().backward()
    optimizer.step()
    optimizer.zero_grad()
    return losses


def fragment():
    """Leaves a small tensor in each large block, and then asks for a larger one."""
    large, small = [torch.empty(GIB, dtype=torch.uint8, device="cuda") for _ in range(6)], []
    large.clear()
    for _ in range(6):
        large.append(torch.empty(GIB - (16 << 20), dtype=torch.uint8, device="cuda"))
        small.append(torch.empty(16 << 20, dtype=torch.uint8, device="cuda"))
    large.clear()
    return torch.empty(3 * GIB, dtype=torch.uint8, device="cuda")  # fragments


if fault == "fragments":
    fragment()
if fault == "finder":
    try:
        train(1 << 24)
    except torch.cuda.OutOfMemoryError:
        optimizer.zero_grad()

kept = []
for step in range(int(os.environ.get("STEPS", 30))):
    if fault == "losses":
        kept.append(train(batch).detach())
    else:
        train(batch)
    if fault == "evaluation":
        kept.append(model(torch.randn(512, WIDTH, device="cuda")).sum())  # evaluation
    torch.cuda.synchronize()
time.sleep(1)  # for the readings
print(json.dumps({"allocated": torch.cuda.max_memory_allocated(),
                  "reserved": torch.cuda.max_memory_reserved()}), flush=True)
if os.environ.get("WAITS"):
    sys.stdin.readline()

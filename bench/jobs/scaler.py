"""Half precision with a GradScaler, which reads a flag from the GPU in each step."""

import torch
from clock import ADVISED, tick
from vision import batch, network

model = network(96).cuda()
optimizer = torch.optim.Adam(model.parameters(), fused=ADVISED)
scaler = torch.amp.GradScaler()
images, labels = batch()
for step in range(100):
    optimizer.zero_grad()
    with torch.autocast("cuda", torch.float16):
        loss = torch.nn.functional.cross_entropy(model(images), labels)
    scaler.scale(loss).backward()
    scaler.step(optimizer)  # the cause
    scaler.update()
    tick()

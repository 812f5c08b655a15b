"""Three epochs over a DataLoader without workers, each with an evaluation."""

import torch
from clock import ADVISED, tick
from vision import Images, batch, learn, network

model = network().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
loader = torch.utils.data.DataLoader(Images(64 * 20), batch_size=64, num_workers=8 * ADVISED,
                                     persistent_workers=ADVISED, pin_memory=ADVISED)
held_out = batch()[0]
for epoch in range(3):
    for images, labels in loader:  # the cause
        learn(model, optimizer, images.cuda(non_blocking=True), labels.cuda(non_blocking=True))
        tick()
    with torch.no_grad():
        scores = [model(held_out).mean() for _ in range(4)]

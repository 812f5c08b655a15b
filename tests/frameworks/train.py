"""ResNet-18 from a DataLoader: train.py [item|unpinned|starved] plants that mistake."""

import sys
import time

import torch
import torchvision
from torch.cuda import nvtx

import job

MISTAKE = sys.argv[1] if len(sys.argv) > 1 else None
BATCH = 256


class Batches(torch.utils.data.Dataset):
    def __len__(self):
        return 1000

    def __getitem__(self, index):
        time.sleep(0.06)  # reading and decoding
        return torch.full((BATCH, 3, 80, 80), index % 256, dtype=torch.uint8)


def step():
    with nvtx.range("load"):
        images = next(batches)
    images = images.to("cuda", non_blocking=True)
    outputs = model(torch.nn.functional.interpolate(images / 255, scale_factor=2) + noise)
    loss = torch.nn.functional.cross_entropy(outputs, labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if MISTAKE == "item":
        losses.append(loss.item())
    with nvtx.range("log"):
        time.sleep(0.005)


job.await_turn()
batches = iter(torch.utils.data.DataLoader(Batches(), batch_size=None,
                                           num_workers=1 if MISTAKE == "starved" else 8,
                                           pin_memory=MISTAKE != "unpinned", prefetch_factor=1))
model = torchvision.models.resnet18(num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
labels = torch.arange(BATCH).cuda() % 10
noise = torch.randn(BATCH, 1, 1, 1).cuda()
losses = []
job.run(step, lambda: model.fc.weight.sum().item())

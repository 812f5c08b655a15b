"""A small network learns from a larger one, on pictures that torchvision augments."""

import torch
from clock import ADVISED, tick
from torch import nn
from torch.utils.data import DataLoader
from torchvision import datasets, transforms
from vision import network

augment = transforms.Compose([transforms.RandomResizedCrop(64), transforms.RandomHorizontalFlip(),
                              transforms.ToTensor()])
pictures = datasets.FakeData(32 * 70, (3, 72, 72), transform=augment)
teacher, student = network(384, 6).cuda().eval(), network(128).cuda()
optimizer = torch.optim.AdamW(student.parameters())
options = {"num_workers": 8, "persistent_workers": True, "pin_memory": True} if ADVISED else {}
for images, _ in DataLoader(pictures, batch_size=32, **options):  # the cause
    images = images.cuda(non_blocking=True)
    with torch.no_grad():
        wanted = teacher(images).softmax(1)
    optimizer.zero_grad()
    nn.functional.cross_entropy(student(images), wanted).backward()
    optimizer.step()
    tick()

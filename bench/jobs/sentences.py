"""A text classifier whose one loader worker splits and numbers the words."""

import zlib

import torch
from clock import ADVISED, tick
from torch import nn


def collate(texts: list[str]) -> torch.Tensor:
    return torch.tensor([[zlib.crc32(word.lower().strip(".,").encode()) % 5000
                          for word in text.split()] for text in texts])


texts = [" ".join(f"Word{(i * j) % 997}," for j in range(256)) for i in range(128)] * 80
loader = torch.utils.data.DataLoader(texts, batch_size=128, collate_fn=collate,
                                     num_workers=6 if ADVISED else 1, pin_memory=ADVISED)
model = nn.Sequential(nn.Embedding(5000, 128),
                      nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
for words in loader:  # the cause
    loss = model(words.cuda(non_blocking=True)).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    tick()

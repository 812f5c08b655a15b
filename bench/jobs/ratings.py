"""A recommender whose two loader workers parse click logs. It notes the loss of each step."""

import json
import zlib

import torch
from clock import ADVISED, tick
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Clicks(Dataset):  # type: ignore[misc]
    def __len__(self) -> int:
        return 512 * 160

    def __getitem__(self, index: int) -> tuple[torch.Tensor, float]:
        line = json.dumps({f"field{field}": index * field % 9973 for field in range(26)})
        ids = [zlib.crc32(f"{key}={value}".encode()) % 100000
               for key, value in json.loads(line).items()]
        return torch.tensor(ids), float(index % 2)


model = nn.Sequential(nn.Embedding(100000, 64), nn.Flatten(), nn.Linear(26 * 64, 2048), nn.ReLU(),
                      nn.Linear(2048, 2048), nn.ReLU(), nn.Linear(2048, 1)).cuda()
optimizer = torch.optim.Adam(model.parameters())
loader = DataLoader(Clicks(), batch_size=512, num_workers=10 if ADVISED else 2,
                    persistent_workers=ADVISED, pin_memory=ADVISED)
losses = []
for ids, clicked in loader:  # the cause
    loss = nn.functional.binary_cross_entropy_with_logits(model(ids.cuda())[:, 0],
                                                          clicked.cuda().float())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
    tick()

"""A GRU that forecasts demand from windows of a pandas table."""

import numpy as np
import pandas
import torch
from clock import ADVISED, tick
from torch import nn
from torch.utils.data import DataLoader, Dataset

table = pandas.DataFrame(np.random.default_rng(0).random((6000, 12), dtype=np.float32))


class Windows(Dataset):  # type: ignore[misc]
    def __len__(self) -> int:
        return 64 * 80

    def __getitem__(self, index: int) -> torch.Tensor:
        window = table.iloc[index:index + 200]
        return torch.tensor((window - window.mean()).to_numpy())


model, head = nn.GRU(12, 512, 2, batch_first=True).cuda(), nn.Linear(512, 12).cuda()
optimizer = torch.optim.Adam([*model.parameters(), *head.parameters()])
options = {"num_workers": 8, "persistent_workers": True, "pin_memory": True} if ADVISED else {}
for windows in DataLoader(Windows(), batch_size=64, shuffle=True, **options):  # the cause
    windows = windows.cuda(non_blocking=True)
    optimizer.zero_grad()
    nn.functional.mse_loss(head(model(windows[:, :-1])[0]), windows[:, 1:]).backward()
    optimizer.step()
    tick()

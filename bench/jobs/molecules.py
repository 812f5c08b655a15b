"""A graph network on molecules, whose dataset finds each atom's neighbours."""

from typing import Any

import numpy as np
import torch
from clock import ADVISED, tick
from torch import nn

ATOMS, NEIGHBOURS, WIDTH = 96, 12, 128


class Molecules(torch.utils.data.Dataset):  # type: ignore[misc]
    def __len__(self) -> int:
        return 64 * 72

    def __getitem__(self, index: int) -> Any:
        places = np.random.default_rng(index).random((ATOMS, 3), dtype=np.float32)
        distances = np.linalg.norm(places[:, None] - places, axis=2)
        return places, distances.argsort(axis=1)[:, 1:NEIGHBOURS + 1], distances.mean()


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.energy = nn.Linear(3, WIDTH), nn.Linear(WIDTH, 1)
        self.messages = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH))
            for _ in range(4))

    def forward(self, places: torch.Tensor, bonds: torch.Tensor) -> torch.Tensor:
        atoms = self.embed(places)
        rows = torch.arange(len(bonds), device=bonds.device)[:, None, None]
        for message in self.messages:
            atoms = atoms + message(atoms[rows, bonds] - atoms[:, :, None]).mean(dim=2)
        return self.energy(atoms).mean(dim=(1, 2))


loader = torch.utils.data.DataLoader(Molecules(), batch_size=64, shuffle=True,
                                     num_workers=8 if ADVISED else 0, pin_memory=ADVISED)
model = Network().cuda()
optimizer = torch.optim.Adam(model.parameters())
for batch in loader:  # the cause
    places, bonds, energies = (each.cuda(non_blocking=True) for each in batch)
    optimizer.zero_grad()
    nn.functional.l1_loss(model(places, bonds), energies).backward()
    optimizer.step()
    tick()

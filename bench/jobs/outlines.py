"""Segmentation of scans, which SciPy turns and blurs as they are loaded."""

import numpy as np
import torch
from clock import ADVISED, tick
from scipy import ndimage
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Scans(Dataset):  # type: ignore[misc]
    def __len__(self) -> int:
        return 16 * 72

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        scan = np.random.default_rng(index).random((160, 160), dtype=np.float32)
        scan = ndimage.gaussian_filter(ndimage.rotate(scan, index, reshape=False, order=1), 2)
        return torch.from_numpy(scan)[None], torch.from_numpy(scan > 0.5).float()[None]


def block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(8, outputs),
                         nn.SiLU())


model = nn.Sequential(block(1, 64), block(64, 64), block(64, 64), nn.Conv2d(64, 1, 1)).cuda()
optimizer = torch.optim.Adam(model.parameters())
options = {"num_workers": 8, "persistent_workers": True, "pin_memory": True} if ADVISED else {}
for scans, masks in DataLoader(Scans(), batch_size=16, **options):  # the cause
    scans, masks = scans.cuda(non_blocking=True), masks.cuda(non_blocking=True)
    optimizer.zero_grad()
    nn.functional.binary_cross_entropy_with_logits(model(scans), masks).backward()
    optimizer.step()
    tick()

"""A keyword spotter whose dataset turns each clip into a spectrogram."""

import numpy as np
import torch
from clock import ADVISED, tick
from torch import nn


class Clips(torch.utils.data.Dataset):  # type: ignore[misc]
    def __len__(self) -> int:
        return 32 * 70

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        wave = np.random.default_rng(index).normal(size=16000)
        frames = np.lib.stride_tricks.sliding_window_view(wave, 254)[::128] * np.hanning(254)
        return torch.tensor(np.log1p(abs(np.fft.rfft(frames))), dtype=torch.float32), index % 12


encoder = nn.GRU(128, 512, 3, batch_first=True).cuda()
head = nn.Linear(512, 12).cuda()
optimizer = torch.optim.RMSprop([*encoder.parameters(), *head.parameters()])
loader = torch.utils.data.DataLoader(Clips(), batch_size=32, num_workers=6 if ADVISED else 0,
                                     persistent_workers=ADVISED, pin_memory=ADVISED)
for spectra, words in loader:  # the cause
    states, _ = encoder(spectra.cuda(non_blocking=True))
    loss = nn.functional.cross_entropy(head(states[:, -1]), words.cuda(non_blocking=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    tick()

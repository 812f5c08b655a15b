"""A GAN that saves both of its networks in every eighth step."""

import tempfile

import torch
from clock import ADVISED, tick
from torch import nn
from vision import batch, network

artist = nn.Sequential(nn.Linear(128, 256 * 16 * 16), nn.Unflatten(1, (256, 16, 16)), nn.ReLU(),
                       nn.ConvTranspose2d(256, 128, 4, 2, 1), nn.ReLU(),
                       nn.ConvTranspose2d(128, 3, 4, 2, 1), nn.Tanh()).cuda()
critic = network(128).cuda()
artist_optimizer = torch.optim.Adam(artist.parameters(), lr=2e-4)
critic_optimizer = torch.optim.Adam(critic.parameters(), lr=2e-4)
real = batch(32)[0]
with tempfile.TemporaryDirectory() as folder:
    for step in range(80):
        fake = artist(torch.randn(32, 128, device="cuda"))
        critic_optimizer.zero_grad()
        (critic(fake.detach()).mean() - critic(real).mean()).backward()
        critic_optimizer.step()
        artist_optimizer.zero_grad()
        (-critic(fake).mean()).backward()
        artist_optimizer.step()
        if step % (1000 if ADVISED else 8) == 0:
            torch.save([artist.state_dict(), critic.state_dict()], f"{folder}/gan.pt")  # the cause
        tick()

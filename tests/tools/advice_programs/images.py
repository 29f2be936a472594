import time

import torch


class Images(torch.utils.data.Dataset):
    """Random pictures. `latency` stands for a remote store, and `augment` for work in Python."""

    def __init__(self, latency=0.0, augment=0, size=100_000):
        self.latency, self.augment, self.size = latency, augment, size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        if self.latency:
            time.sleep(self.latency)
        shade = sum(i * index % 7 for i in range(self.augment)) % 3
        return torch.randn(3, 32, 32) + shade, index % 10


def small_cnn(width=32):
    nn = torch.nn
    return nn.Sequential(
        nn.Conv2d(3, width, 3),
        nn.ReLU(),
        nn.Conv2d(width, width, 3, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(width * 14 * 14, 10),
    )

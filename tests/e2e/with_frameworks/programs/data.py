import torch
from torch.utils.data import DataLoader, TensorDataset


def loader(seed, batch_size=16):
    generator = torch.Generator().manual_seed(seed)
    x = torch.randn(128, 8, generator=generator)
    return DataLoader(TensorDataset(x, x.sum(1, keepdim=True)), batch_size)


def batches(model, optimizer, seed=0):
    """Trains for an epoch, and yields each batch's loss."""
    for x, y in loader(seed):
        loss = torch.nn.functional.mse_loss(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        yield loss.item()

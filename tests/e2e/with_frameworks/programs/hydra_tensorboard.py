import os

import hydra
import torch
from data import batches
from torch.utils.tensorboard import SummaryWriter


@hydra.main(version_base=None, config_path=".", config_name="config")
def main(cfg):
    model = torch.nn.Linear(8, 1)
    optimizer = torch.optim.SGD(model.parameters(), cfg.optim.lr, cfg.optim.momentum)
    with SummaryWriter() as writer:
        for step, loss in enumerate(batches(model, optimizer)):
            writer.add_scalar("train/loss", loss, 10 * step)
            writer.add_scalar("tensor", loss, 10 * step, new_style=True, double_precision=True)
            writer.add_histogram("weights", model.weight, 10 * step)
            writer.add_text("note", "hello", 10 * step)
    print("run:", os.getpid())


main()

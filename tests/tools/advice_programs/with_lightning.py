"""Trainings in Lightning. The first argument names one."""

import sys

import lightning
import torch
from images import Images, small_cnn


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = small_cnn()

    def training_step(self, batch):
        loss = torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("loss", loss)
        return loss

    def validation_step(self, batch):
        self.log("accuracy", (self.net(batch[0]).argmax(1) == batch[1]).float().mean())

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


def fit(dataset, workers=0, validation=None):
    def loader(data):
        return torch.utils.data.DataLoader(data, batch_size=32, num_workers=workers)

    trainer = lightning.Trainer(max_time={"seconds": 20}, max_epochs=-1, accelerator="cpu")
    trainer.fit(Classifier(), loader(dataset), validation and loader(validation))


def plain():
    fit(Images())


def with_validation():
    fit(Images(size=4000), workers=1, validation=Images(size=1000))


def remote_dataset():
    fit(Images(latency=0.003))


def python_augmentation():
    fit(Images(augment=150_000))


if __name__ == "__main__":
    globals()[sys.argv[1]]()

import argparse

import lightning as L
import torch
from data import loader
from lightning.pytorch.loggers import CSVLogger, MLFlowLogger, WandbLogger

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float)
parser.add_argument("--logger")
args = parser.parse_args()


class Regression(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 1)

    def step(self, batch, name):
        loss = torch.nn.functional.mse_loss(self.layer(batch[0]), batch[1])
        self.log(name, loss)
        return loss

    def training_step(self, batch):
        return self.step(batch, "train_loss")

    def validation_step(self, batch):
        self.step(batch, "val/loss")

    def test_step(self, batch):
        self.step(batch, "test_loss")

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), args.lr)


logger = {
    "csv": lambda: CSVLogger("logs", name=f"lr{args.lr}"),
    "wandb": lambda: WandbLogger(project="tiny"),
    "mlflow": lambda: MLFlowLogger(tracking_uri="file:./mlruns", run_name=f"lr{args.lr}"),
}[args.logger]()
trainer = L.Trainer(max_epochs=6, log_every_n_steps=2, logger=logger, enable_checkpointing=False)
model = Regression()
trainer.fit(model, loader(0), loader(1))
trainer.test(model, loader(2))
print("run:", logger.version)

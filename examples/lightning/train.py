"""Tells four noisy clusters apart, with PyTorch Lightning. It knows nothing of Muster."""

import argparse

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset


def clusters(count: int, seed: int) -> TensorDataset:
    generator = torch.Generator().manual_seed(seed)
    labels = torch.randint(4, (count,), generator=generator)
    points = 2 * torch.eye(4, 16)[labels] + torch.randn(count, 16, generator=generator)
    return TensorDataset(points, labels)


class Classifier(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self, lr: float, width: int) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.layers = nn.Sequential(nn.Linear(16, width), nn.ReLU(), nn.Linear(width, 4))

    def score(self, batch: tuple[Tensor, Tensor], split: str) -> Tensor:
        points, labels = batch
        logits = self.layers(points)
        loss = nn.functional.cross_entropy(logits, labels)
        self.log(f"{split}_loss", loss)
        self.log(f"{split}_acc", (logits.argmax(1) == labels).float().mean())
        return loss

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return self.score(batch, "train")

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.score(batch, "val")

    def test_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.score(batch, "test")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.hparams["lr"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=1e-2)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="where to keep last.ckpt")
    parser.add_argument("--test", metavar="CHECKPOINT", help="only test this")
    args = parser.parse_args()

    lightning.seed_everything(args.seed)
    trainer = lightning.Trainer(
        max_epochs=args.epochs,
        log_every_n_steps=8,
        callbacks=[ModelCheckpoint(args.out, save_last=True)],
    )
    if args.test:
        trainer.test(Classifier.load_from_checkpoint(args.test), DataLoader(clusters(512, 3), 512))
        return
    training = DataLoader(clusters(512, 1), 16, shuffle=True)
    trainer.fit(Classifier(args.lr, args.width), training, DataLoader(clusters(512, 2), 512))


if __name__ == "__main__":
    main()

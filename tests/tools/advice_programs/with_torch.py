"""Trainings in plain PyTorch. The first argument names one."""

import queue
import sys
import time

import torch
from images import Images, small_cnn
from pace import steps

nn = torch.nn


def train(model, batches, after_step=lambda step, output: None, seconds=20):
    optimizer = torch.optim.Adam(model.parameters())
    for step, (x, y) in zip(steps(seconds), batches):
        output = model(x)
        loss = nn.functional.cross_entropy(output, y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            print(f"step {step} loss {loss.item():.3f}", flush=True)
        after_step(step, output)


def perceptron(outputs=10):
    return nn.Sequential(nn.Linear(784, 1024), nn.ReLU(), nn.Linear(1024, outputs))


def vectors(batch=256):
    while True:
        yield torch.randn(batch, 784), torch.randint(10, (batch,))


def loader(workers=0, **dataset):
    return torch.utils.data.DataLoader(Images(**dataset), batch_size=32, num_workers=workers)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(28, 256, 2, batch_first=True), nn.Linear(256, 10)

    def forward(self, x):
        return self.head(self.lstm(x.view(-1, 28, 28))[0][:, -1])


def mlp():
    train(perceptron(), vectors())


def cnn_with_worker():
    torch.set_num_threads(1)
    train(small_cnn(), loader(workers=1, augment=10_000))


def preloaded():
    shards = []
    for _ in range(40):
        shards.append(torch.randn(4096, 784).sort().values)
    labels = torch.randint(10, (256,))
    train(perceptron(), ((shards[i % 40][:256], labels) for i in steps(60)))


def lstm_with_checkpoints():
    model = Recurrent()
    save = lambda step, _: step % 20 or torch.save(model.state_dict(), "last.pt")  # noqa: E731
    train(model, vectors(64), save)


def with_uploads():
    for _ in range(3):
        train(perceptron(), vectors(), seconds=7)
        time.sleep(1.5)


def slow_dataset():
    train(small_cnn(), loader(latency=0.005))


def kept_outputs():
    kept = []
    train(perceptron(400), vectors(), lambda _, output: kept.append(output.detach()))


def eight_threads():
    torch.set_num_threads(8)
    train(small_cnn(64), loader())


def two_threads():
    torch.set_num_threads(2)
    train(perceptron(), vectors(1024))


def empty_queue():
    train(perceptron(), vectors(), seconds=6)
    queue.Queue().get()


def distributed(rank_leaves_at=None):
    torch.distributed.init_process_group("gloo")
    model = nn.parallel.DistributedDataParallel(perceptron())

    def maybe_leave(step, _):
        if step == rank_leaves_at and torch.distributed.get_rank() == 0:
            torch.distributed.recv(torch.zeros(1), 1)

    batches = (batch for _, batch in zip(range(350), vectors(1024)))
    train(model, batches, maybe_leave, seconds=3600)
    torch.distributed.destroy_process_group()


def distributed_mismatch():
    distributed(rank_leaves_at=40)


if __name__ == "__main__":
    globals()[sys.argv[1]]()

"""The same training, as it would be written for W&B's agent."""

import wandb
from sklearn.neural_network import MLPClassifier
from train import train

with wandb.init(project="digits") as run:
    config = run.config
    network = MLPClassifier(
        [config.width], learning_rate_init=config.lr, alpha=config.decay, random_state=0
    )
    for scores in train(network):
        run.log(scores)

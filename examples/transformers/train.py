"""Trains a tiny BERT to spot a token, with Hugging Face's Trainer. It knows nothing of Muster."""

import argparse
import random
from typing import Any

from transformers import (
    BertConfig,
    BertForSequenceClassification,
    EvalPrediction,
    Trainer,
    TrainingArguments,
    set_seed,
)


def sentences(count: int, seed: int) -> list[dict[str, Any]]:
    draws = random.Random(seed)
    rows = [[draws.randrange(1, 16) for _ in range(8)] for _ in range(count)]
    return [{"input_ids": row, "label": int(7 in row)} for row in rows]


def accuracy(output: EvalPrediction) -> dict[str, float]:
    return {"accuracy": float((output.predictions.argmax(-1) == output.label_ids).mean())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=3e-3)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--output_dir", default="out")
    parser.add_argument("--test", metavar="CHECKPOINT", help="only test this")
    args = parser.parse_args()

    set_seed(0)
    config = BertConfig(
        vocab_size=16,
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
    )
    model = (
        BertForSequenceClassification.from_pretrained(args.test)
        if args.test
        else BertForSequenceClassification(config)
    )
    settings = TrainingArguments(
        args.output_dir,
        learning_rate=args.lr,
        num_train_epochs=args.epochs,
        per_device_train_batch_size=16,
        logging_steps=8,
        eval_strategy="epoch",
        save_strategy="epoch",
        save_total_limit=1,
    )
    trainer = Trainer(
        model,
        settings,
        train_dataset=sentences(512, 1),
        eval_dataset=sentences(128, 2),
        compute_metrics=accuracy,
    )
    if args.test:
        print(trainer.evaluate(sentences(256, 3), metric_key_prefix="test"))
    else:
        trainer.train()


if __name__ == "__main__":
    main()

"""Small models of Transformers, with random weights. The first argument names the program."""

import sys

import torch
import transformers
from pace import steps


def bert(kind=transformers.BertForSequenceClassification, width=128, layers=2):
    return kind(
        transformers.BertConfig(
            vocab_size=4000,
            hidden_size=width,
            num_hidden_layers=layers,
            num_attention_heads=4,
            intermediate_size=4 * width,
        )
    )


def tokens(batch=16, length=64):
    return torch.randint(4000, (batch, length))


@torch.no_grad()
def evaluate(model=None, seconds=4):
    model = (model or bert()).eval()
    print(sum(model(tokens()).logits.argmax(1).sum().item() for _ in steps(seconds)))


def evaluate_large():
    evaluate(bert(width=1024, layers=10), seconds=15)


@torch.no_grad()
def evaluate_keeping_logits():
    model = bert(transformers.BertForMaskedLM, width=256, layers=4).eval()
    logits = [model(tokens(2, 64)).logits for _ in steps()]
    print(len(logits))


def fine_tune():
    class Deadline(transformers.TrainerCallback):
        def on_train_begin(self, args, state, control, **_):
            self.left = steps()

        def on_step_end(self, args, state, control, **_):
            control.should_training_stop = next(self.left, None) is None

    rows = [{"input_ids": row, "labels": i % 2} for i, row in enumerate(tokens(2000))]
    arguments = transformers.TrainingArguments(
        "out", max_steps=100_000, logging_steps=20, save_steps=200, report_to=[], use_cpu=True
    )
    transformers.Trainer(bert(), arguments, train_dataset=rows, callbacks=[Deadline()]).train()


def generate():
    config = transformers.GPT2Config(vocab_size=4000, n_embd=256, n_layer=4, n_head=4)
    model = transformers.GPT2LMHeadModel(config).eval()
    for _ in steps():
        print(model.generate(tokens(4, 8), max_new_tokens=100, do_sample=True, pad_token_id=0)[0])


if __name__ == "__main__":
    globals()[sys.argv[1]]()

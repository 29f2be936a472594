"""Reads logs as their frameworks do. Each function gives a list of (step, value) for each name."""

import csv
import json
import struct
from collections import defaultdict


def tensorboard(paths):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.util.tensor_util import make_ndarray

    series = defaultdict(list)
    for path in sorted(paths):
        events = EventAccumulator(str(path), size_guidance={"scalars": 0, "tensors": 0}).Reload()
        for tag in events.Tags()["scalars"]:
            series[tag] += [(event.step, event.value) for event in events.Scalars(tag)]
        for tag in events.Tags()["tensors"]:
            if events.SummaryMetadata(tag).plugin_data.plugin_name == "scalars":
                series[tag] += [
                    (e.step, make_ndarray(e.tensor_proto).item()) for e in events.Tensors(tag)
                ]
    return series


def by_step(rows, counter):
    series = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            if name != counter and value != "":
                series[name].append((float(row[counter]), float(value)))
    return series


def lightning_csv(path):
    with open(path, newline="") as file:
        return by_step(csv.DictReader(file), "step")


def trainer(path):
    from transformers import TrainerState

    return by_step(TrainerState.load_from_json(str(path)).log_history, "step")


def mlflow(uri, run):
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    return {
        name: [(metric.step, metric.value) for metric in client.get_metric_history(run, name)]
        for name in client.get_run(run).data.metrics
    }


def wandb_history(path):
    """W&B has no reader in Python. This joins the chunks, and its classes decode them."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at, record, rows = path.read_bytes(), 7, b"", []
    while at < len(data):
        if -at % 32768 < 7:
            at += -at % 32768
        _, length, kind = struct.unpack_from("<IHB", data, at)
        record, at = record + data[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):
            if items := Record.FromString(record).history.item:
                rows.append(
                    {".".join(i.nested_key) or i.key: json.loads(i.value_json) for i in items}
                )
            record = b""
    return rows

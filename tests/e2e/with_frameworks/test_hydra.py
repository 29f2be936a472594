"""muster.overrides, as the real Hydra reads them."""

import itertools
import json
import sys

import pytest

pytest.importorskip("hydra")

PROGRAM = """
import json
import hydra
from omegaconf import OmegaConf

@hydra.main(version_base=None, config_path="conf", config_name="config")
def main(cfg):
    print(json.dumps(OmegaConf.to_container(cfg, resolve=True)))

main()
"""


def configs_seen(project, params, config, *options):
    project.write("train.py", PROGRAM)
    project.write("conf/config.yaml", config)
    run = f"{sys.executable} train.py {{{{muster.overrides}}}} hydra.run.dir={{{{dir}}}}"
    project.write("c.yaml", f"params: {params}\nrun: {run}")
    project.muster("run", "c.yaml", *options)
    ids = [task["id"] for task in project.tasks()]
    return [json.loads(project.muster("logs", id, "--stdout").stdout) for id in ids]


def test_every_text_arrives_as_that_text(project):
    pieces = ["\\", "'", '"', "${", "}", " ", ",", "a"]
    texts = ["".join(some) for n in (1, 2, 3) for some in itertools.product(pieces, repeat=n)]
    texts += ["", "a=b", "[1]", "{a:1}", "f(x)", "range(3)", "${oc.env:HOME}", "\\\\${a}\\\\b"]
    texts += ["3.10", "true", "null", "nUll", "Inf", "-nan", "2024_01", "1_0.5", "1e1_0", "~", "*"]
    texts += ["inf", "nan", "2_024", ".inf"]
    texts += ["caf\xe9", "two\nlines", "s3://b/k@1", "a#b", "$HOME", "-", "1e999"]
    values = {f"k{number}": text for number, text in enumerate(texts)}
    config = json.dumps(dict.fromkeys(values, 0))
    assert configs_seen(project, json.dumps(values), config) == [values]


def test_other_values_keep_their_types(project):
    params = """{
        optim.lr: 1e-3, optim.nesterov: false, ckpt: null, steps: 1_000, amp: True,
        layers: [[64, "a,b", [~], {k: v w}]], net: [{name: x, dims: [1, 2]}], +extra.n: 3}"""
    config = """{optim: {lr: 1, nesterov: true}, ckpt: a.pt, steps: 0, amp: false, layers: [],
                 net: {name: y, dims: []}}"""
    assert configs_seen(project, params, config) == [
        {
            "optim": {"lr": 0.001, "nesterov": False},
            "ckpt": None,
            "steps": 1000,
            "amp": True,
            "layers": [64, "a,b", [None], {"k": "v w"}],
            "net": {"name": "x", "dims": [1, 2]},
            "extra": {"n": 3},
        }
    ]


def test_a_parameter_chooses_a_config_group_and_the_command_line_gives_a_list(project):
    project.write("conf/db/engine/a.yaml", "port: 1")
    project.write("conf/db/engine/8.0-b.yaml", "port: 2")
    config = "defaults: [{db/engine: a}, _self_]\ndims: []"
    seen = configs_seen(project, "{db/engine: 8.0-b, dims: x}", config, "-p", "dims=[64,32]")
    assert seen == [{"db": {"engine": {"port": 2}}, "dims": [64, 32]}]

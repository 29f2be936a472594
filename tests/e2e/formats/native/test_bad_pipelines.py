"""A mistake in a pipeline's keys is shown with its place and a hint, and nothing runs."""

import pytest
from test_bad_input import from_caret, refusals

FOLLOW = "follow: {step: train, files: '*'"
PICK = "pick: {metric: loss, goal: min"
STOP = "stop: {metric: error, goal: min"


@pytest.mark.parametrize(
    ("line", "culprit", "words"),
    [
        ("follow: train", "train", "{step: train, files:"),
        ("follow: {step: train}", "{", "no 'files'"),
        ("follow: {step: trian, files: x}", "trian", "did you mean 'train'"),
        ("follow: {step: judge, files: x}", "judge", "'follow' forms a cycle"),
        ("follow: {step: train, file: x}", "file", "did you mean 'files'"),
        ("follow: {step: train, files: ''}", "''", "glob"),
        ("follow: {step: train, files: [a, b]}", "[", "'files'"),
        ("follow: {step: train, files: '{{nope}}'}", "nope", "unknown name"),
        (f"{FOLLOW}, ready: '{{{{nope}}}}'}}", "nope", "unknown name"),
        (f"{FOLLOW}, ready: ''}}", "''", "'ready' is empty"),
        (f"{FOLLOW}, only: best}}", "best", "only: latest"),
        (f"{FOLLOW}, keep: 3}}", "3", "true or false"),
        (f"{FOLLOW}, settle: 3}}", "3", "3s"),
        ("setup: echo {{file}}", "file", "follow"),
        ("pick: best", "best", "{metric: error, goal: min}"),
        ("pick: {metric: loss}", "{", "no 'goal'"),
        ("pick: {metric: loss, goal: low}", "low", "min or max"),
        (f"{PICK}}}", "loss", "'needs'"),
        (f"{STOP}}}", "{", "patience: 3"),
        (f"{STOP}, patience: 0}}", "0", "the least is 1"),
        (f"{STOP}, patients: 1}}", "patients", "did you mean 'patience'"),
        (f"{STOP}, halving: 3}}", "3", "{first: 1, factor: 3}"),
        (f"{STOP}, halving: {{factor: 1}}}}", "1", "or more"),
        (f"{STOP}, halving: {{first: 0}}}}", "0", "the least is 1"),
        (f"{STOP}, patience: 1, min_delta: -1}}", "-1", "0 or more"),
        ("stop: {metric: eror, goal: min, patience: 1}", "eror", "did you mean"),
        ("stop: {metric: train.loss, goal: min, patience: 1}", "train", "follows it"),
        ("checkpoint: 10m", "10m", "{signal: USR1"),
        ("checkpoint: {signal: KILL}", "KILL", "USR1"),
        ("checkpoint: {signal: STOP}", "STOP", "USR1"),
        ("checkpoint: {signal: SAVE}", "SAVE", "USR1"),
        ("checkpoint: {grace: 60}", "60", "60s"),
        ("checkpoint: {exit_code: 0}", "0", "the least is 1"),
        ("checkpoint: {exit_code: 256}", "256", "255"),
        ("params: {x: {uniform: [0, 1]}}", "", "samples: 20"),
        ("params: {x: {uniform: [2, 1]}}", "[", "smaller one first"),
        ("params: {x: {uniform: 1}}", "1", "two numbers"),
        ("params: {x: {log_uniform: [-5, -1]}}", "[", "above zero"),
    ],
)
def test_a_mistake_in_a_step_is_pointed_at(project, line, culprit, words):
    project.campaign(
        f"""
        steps:
          train: {{run: touch ran, metrics: {{loss: (.)}}}}
          judge:
            run: touch ran
            metrics: {{error: (.)}}
            {line}
        """
    )
    (report,) = refusals(project)
    assert (report["file"], report["line"]) == ("c.yaml", "6")
    assert from_caret(report).startswith(culprit)
    assert words in report["message"] + report["hint"]


@pytest.mark.parametrize(
    ("lines", "culprit"),
    [("samples: 0", "0"), ("samples: many", "many"), ("random_seed: x\nsamples: 1", "x")],
)
def test_a_mistake_in_the_sampling_is_pointed_at(project, lines, culprit):
    project.campaign(f"{lines}\nparams: {{x: {{uniform: [0, 1]}}}}\nrun: touch ran")
    (report,) = refusals(project)
    assert (report["line"], from_caret(report)) == ("1", culprit)


def test_a_mistake_in_a_followers_command_is_found_before_anything_trains(project):
    project.campaign(
        f"""
        steps:
          train: {{run: touch ran}}
          judge:
            {FOLLOW}}}
            run: echo {{{{flie}}}}
        """
    )
    (report,) = refusals(project)
    assert "did you mean 'file'" in report["hint"]


def test_a_whole_pipeline_passes_a_dry_run_that_writes_nothing(project):
    project.campaign(
        r"""
        name: cifar
        params:
          model: [resnet18, vit_small]
          lr: [1e-1, 1e-2]
          seed: {range: [0, 3]}
          batch: "{{ 256 if model == 'resnet18' else 64 }}"
        where: not (model == 'vit_small' and lr > 0.05)

        steps:
          prepare:
            over: []
            run: python download.py {{dir}}
          train:
            needs: prepare
            run: python train.py --data {{prepare.dir}} --model {{model}} --lr {{lr}}
              --seed {{seed}} --out {{dir}}
            gpus: 1/2
            cpus: 4
            time: 2h
            retries: 1
            metrics: {loss: 'loss=(\S+)'}
            stop: {metric: validate.error, goal: min, patience: 3}
          validate:
            follow: {step: train, files: "ckpt-*.pt"}
            params: {split: [town1, town2]}
            run: python eval.py {{file}} --split {{split}}
            gpu_memory: 4G
            metrics: {error: 'error: (\S+)'}
          drive:
            needs: validate
            pick: {metric: error, goal: min}
            run: python drive.py {{validate.file}}
            gpus: 1
        """
    )
    steps = [task["step"] for task in project.planned()]
    assert steps == ["prepare", *["train"] * 9, *["drive"] * 9]
    assert not (project.path / "runs").exists()

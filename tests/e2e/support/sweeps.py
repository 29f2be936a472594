"""W&B sweep files, and what a dry run makes of them."""

import json

# A program that is best at x=0.3. It notes its arguments, and logs as W&B's client does offline.
TRAINER = """
    import argparse, os, sys
    from log_writers import WandbFile

    parser = argparse.ArgumentParser()
    parser.add_argument("--x", type=float)
    x = parser.parse_known_args()[0].x
    print(*sys.argv[1:], file=open("calls", "a"))
    log = WandbFile(os.environ["WANDB_DIR"], os.environ["WANDB_RUN_ID"])
    for loss in (9, abs(x - 0.3)):
        log.log({"val/loss": loss, "gain": -loss})
"""


def write_sweep(project, **keys):
    """JSON is YAML too."""
    keys = {"program": "train.py", "method": "grid"} | keys
    project.write("sweep.yaml", json.dumps(keys, ensure_ascii=False))


def dry_run(project, *args, file="sweep.yaml", **options):
    result = project.muster("run", file, "--dry-run", "--json", *args, **options)
    return json.loads(result.stdout)["tasks"]


def configs(project, *args, **keys):
    """The values that each run of this sweep would get."""
    write_sweep(project, **keys | {"command": ["echo", "${args_json}"]})
    return [json.loads(task["argv"][1]) for task in dry_run(project, *args)]

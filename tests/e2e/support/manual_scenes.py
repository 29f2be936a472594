"""What each page of the manual takes its reader to have: campaigns, runs, and small programs."""

import shutil

from example_files import TRAINER
from harness import REPOSITORY
from installing import need
from logged import SUPPORT
from manual import blocks_of
from sweeps import TRAINER as WANDB_TRAINER
from sweeps import write_sweep

TRAIN = """
    import sys
    options = dict(zip(sys.argv[1::2], sys.argv[2::2]))
    loss = float(options.get("--lr", 1)) + int(options.get("--seed", 0)) / 100
    print(f"loss={loss} loss: {loss}")
"""

NVIDIA_SMI = """
    #!/bin/sh
    echo 'timestamp, index, utilization.gpu, memory.used, memory.total, power.draw'
    for second in $(seq 10 40); do
      echo "2025/03/01 12:00:$second.000, 0, 20 %, 3000 MiB, 24576 MiB, 90.00 W"
    done
"""

BENNCH = """
    params: {num_nodes: [1, 2], threads_per_task: 2, tasks_per_node: 1, model_time_sim: 500}
    run: echo t={{ 8 / num_nodes }}
    metrics:
"""
BENNCH_TIMERS = "create connect sim phase_update phase_collocate phase_communicate phase_deliver"


def sweep(reader):
    reader.project.write("sweep.yaml", blocks_of("first-campaign.md", "yaml")[0])
    reader.project.write("train.py", TRAIN)
    reader.project.write("plot.py", "")


def finished_sweep(reader):
    sweep(reader)
    reader.type("muster run sweep.yaml")


def examples(reader):
    ignored = shutil.ignore_patterns("runs", "__pycache__")
    shutil.copytree(REPOSITORY / "examples", reader.project.path / "examples", ignore=ignored)


def readme(reader):
    """with_frameworks/test_training_examples.py runs the real program."""
    examples(reader)
    reader.project.write(
        "examples/digits/train.py", """print('{"epoch": 1, "val_accuracy": 0.5}')"""
    )


def nvidia_smi(reader):
    reader.project.write(".local/bin/nvidia-smi", NVIDIA_SMI).chmod(0o755)


def commands(reader):
    reader.project.write("train.py", TRAIN)
    reader.project.write("words.csv", "b\na\nb\n")


def gpu_logs(reader):
    nvidia_smi(reader)
    rows = [f"{second}, 20, 5, 3.0" for second in range(30)]
    reader.project.write("bare.csv", "\n".join(rows) + "\n")


def jube(reader):
    examples(reader)
    reader.project.write("examples/scaling/integrate.py", "print('start: 0.1\\nsolve: 0.2')")


def measuring(reader):
    finished_sweep(reader)
    nvidia_smi(reader)
    reader.type("nvidia-smi > gpu.csv")
    until_watched = "until [ -s attached.csv ]; do sleep 0.1; done"
    reader.examples["4711"] = reader.type(f"{until_watched} &> /dev/null & echo $!").strip()


def papers(reader):
    reader.project.write("study.yaml", blocks_of("papers.md", "yaml")[0])
    reader.project.write("train.py", "print('val_loss=0.1 accuracy=90')")


def planning(reader):
    examples(reader)
    reader.project.write("examples/max_per_gpu/one_step.py", TRAINER)


def reports(reader):
    finished_sweep(reader)
    timers = "".join(f"      wall_time_{name}: 't=(.+)'\n" for name in BENNCH_TIMERS.split())
    reader.project.write("bennch.yaml", BENNCH + timers)
    reader.type("muster run bennch.yaml --dir RUN")


def results(reader):
    reader.project.write("bench.yaml", "run: echo t=1\nrepeats: 2\nmetrics: {time: 't=(.+)'}")
    reader.type("muster run bench.yaml && muster run bench.yaml --new")
    finished_sweep(reader)


def training(reader):
    reader.project.write("train.py", """print('{"step": 1, "loss": 0.5}')""")


def search(reader):
    reader.project.write("tune.yaml", blocks_of("search.md", "yaml")[0])
    reader.project.write("train.py", """import sys; print('{"loss": %s}' % sys.argv[1][5:])""")


def sweep_files(reader):
    reader.project.write(
        "train.py", f"    import sys; sys.path += [{str(SUPPORT)!r}]" + WANDB_TRAINER
    )
    parameters = {"x": {"min": 0.0, "max": 1.0}}
    write_sweep(reader.project, method="bayes", metric={"name": "val/loss"}, parameters=parameters)


def batch_scripts(reader):
    reader.project.write("job.sh", blocks_of("batch-scripts.md", "text")[0])
    reader.project.write("train.py", TRAIN)


def watching(reader):
    finished_sweep(reader)
    reader.type("muster run sweep.yaml --new")


def run_folder(reader):
    need("sqlite3")
    finished_sweep(reader)


# A page that is not here starts in an empty folder.
SCENES = {
    "README.md": readme,
    "first-campaign.md": sweep,
    "batch-scripts.md": batch_scripts,
    "clusters.md": sweep,
    "workers.md": sweep,
    "commands.md": commands,
    "disk-space.md": finished_sweep,
    "gpu-logs.md": gpu_logs,
    "jube.md": jube,
    "measuring.md": measuring,
    "other-clusters.md": sweep,
    "papers.md": papers,
    "planning.md": planning,
    "ray.md": sweep,
    "reports.md": reports,
    "results.md": results,
    "run-folder.md": run_folder,
    "search.md": search,
    "submit-files.md": examples,
    "sweep-files.md": sweep_files,
    "training.md": training,
    "watching.md": watching,
}


def set_scene(reader, page):
    if page in SCENES:
        SCENES[page](reader)

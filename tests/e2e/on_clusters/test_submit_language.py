"""Random submit files give the jobs that condor_submit gives. SUBMIT_FILES sets their number."""

import math
import os
import random
import re
import subprocess

from submit_files import planned
from submit_generator import FILES, Generator, expression

COUNT = int(os.environ.get("SUBMIT_FILES", 100))


def split_new_style(text):
    words = re.findall(r"(?:'(?:[^']|'')*'|[^\s'])+", text)
    return [re.sub(r"'((?:[^']|'')*)'", lambda m: m[1].replace("''", "'"), word) for word in words]


def their_ads(project):
    argv = ["condor_submit", "-disable", "-dry-run:full,cluster=1", "-", "job.sub"]
    result = subprocess.run(argv, cwd=project.path, env=project.env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    ads = [
        dict(re.findall(r"^(\w+) ?= ?(.*)$", ad, re.MULTILINE))
        for ad in result.stdout.split("\n\n")
    ]
    return [ad for ad in ads if "ProcId" in ad]


def text_in(ad, name):
    return ad.get(name, '""')[1:-1].replace('\\"', '"')


def their_job(ad):
    def amount(name, default):
        is_given = re.fullmatch(r"[\d +*]+", ad.get(name, ""))
        return (
            math.prod(sum(map(int, term.split("+"))) for term in ad[name].split("*"))
            if is_given
            else default
        )

    arguments = split_new_style(text_in(ad, "Arguments")) or text_in(ad, "Args").split()
    return {
        "argv": [text_in(ad, "Cmd"), *arguments],
        "env": dict(word.split("=", 1) for word in split_new_style(text_in(ad, "Environment"))),
        "cwd": os.path.normpath(text_in(ad, "Iwd")),
        "cpus": amount("RequestCpus", 1),
        "gpus": amount("RequestGPUs", 0),
        "memory_mb": amount("RequestMemory", None),
    }


def our_job(task):
    job = {key: task[key] for key in ("argv", "cwd", "cpus", "gpus", "memory_mb")}
    return {**job, "env": {name: text for name, text in task["env"].items() if "_" not in name}}


def prepare(project):
    for name, text in FILES.items():
        (project.path / name).parent.mkdir(parents=True, exist_ok=True)
        (project.path / name).write_text(text)
    (project.path / "job.sh").chmod(0o755)


def test_random_files(on_htcondor):
    prepare(on_htcondor)
    for seed in range(COUNT):
        text = Generator(random.Random(seed)).file()
        (on_htcondor.path / "job.sub").write_text(text)
        ours = [our_job(task) for task in planned(on_htcondor)]
        assert ours, text
        assert ours == [their_job(ad) for ad in their_ads(on_htcondor)], f"seed {seed}:\n{text}"


def test_random_expressions(on_htcondor):
    prepare(on_htcondor)
    rng = random.Random(0)
    texts = [expression(rng, rng.randint(1, 3)) for _ in range(10 * COUNT)]
    rows = "\n".join(texts)
    on_htcondor.write(
        "job.sub", f"executable = job.sh\narguments = [$EVAL(e)]\nqueue e from (\n1\n{rows}\n)\n"
    )
    ours = [task["argv"][1:] for task in planned(on_htcondor)][1:]
    theirs = [their_job(ad)["argv"][1:] for ad in their_ads(on_htcondor)][1:]
    assert len(ours) == len(theirs) == len(texts)
    assert [row for row in zip(texts, ours, theirs) if row[1] != row[2]] == []

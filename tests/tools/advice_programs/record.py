"""Runs the programs of programs.csv under Muster, and keeps their traces as fixtures.

    ./dev isolate --offline build/frameworks/bin/python tests/tools/advice_programs/record.py idle

`./dev test frameworks` installs that Python. With `loaded` instead of `idle`, two programs run at
once, beside a busy loop for each core. Further arguments name the programs to record.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
MUSTER = os.environ.get("MUSTER", ROOT / "build" / "muster")


def record(program, fixtures):
    # In the build folder, since /tmp may have no disk behind it.
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
        folder = Path(scratch)
        words = program["command"].split()
        campaign = {
            "run": [str(HERE / word) if word.endswith(".py") else word for word in words],
            "cpus": int(program["cpus"]),
        }
        if int(program["memory_mib"]):
            campaign["memory"] = program["memory_mib"] + "M"
        if program["limit_s"]:
            campaign["time"] = program["limit_s"] + "s"
        (folder / "c.yaml").write_text(json.dumps(campaign))
        # A runtime folder of its own, so that this run does not wait for the other one's CPUs.
        env = {**os.environ, "XDG_RUNTIME_DIR": scratch, "XDG_STATE_HOME": scratch}
        env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        run = subprocess.run([MUSTER, "run", "c.yaml"], cwd=folder, env=env, capture_output=True)
        if (run.returncode != 0) != bool(program["limit_s"]):
            return f"{program['name']} ended wrongly:\n{run.stderr.decode()}"
        shutil.copy(next(folder.glob("runs/**/.usage.csv")), fixtures / f"{program['name']}.csv")
        return program["name"]


def main(machine, *names):
    is_loaded = {"idle": False, "loaded": True}[machine]
    fixtures = ROOT / "tests" / "fixtures" / "advice" / machine
    fixtures.mkdir(parents=True, exist_ok=True)
    with open(HERE / "programs.csv") as table:
        programs = [row for row in csv.DictReader(table) if not names or row["name"] in names]
    cores = len(os.sched_getaffinity(0)) if is_loaded else 0
    loop = ["sh", "-c", "while :; do :; done"]  # The kernel shares CPUs out by session.
    loops = [subprocess.Popen(loop, start_new_session=True) for _ in range(cores)]
    try:
        with ThreadPoolExecutor(2 if is_loaded else 1) as pool:
            for line in pool.map(lambda program: record(program, fixtures), programs):
                print(line, flush=True)
    finally:
        for process in loops:
            process.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])

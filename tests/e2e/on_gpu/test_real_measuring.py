"""Measuring and advice, on programs that really use a card."""

import csv
import json
import subprocess

import pytest


def usage(project):
    return list(csv.DictReader(project.muster("results", "--format", "csv").stdout.splitlines()))


def findings(project, *source):
    report = json.loads(project.muster("advise", *source, "--json").stdout)
    return [finding["id"] for finding in report["findings"]]


def run_alone(project, work):
    project.campaign(f"steps: {{train: {{gpus: 1, run: python3 work.py {work}}}}}")
    project.run()


def test_a_busy_task_is_measured_and_gets_no_advice(project, smi):
    run_alone(project, "hold 6 compute 20")
    (row,) = usage(project)
    assert 6 * 1024 < float(row["peak_gpu_memory_mib"]) < 8 * 1024
    assert float(row["gpu_util"]) > 60
    watts = float(row["gpu_energy_wh"]) / float(row["gpu_hours"])
    assert 0.3 < watts / float(smi("power.limit")) < 1.05
    assert findings(project) == []


@pytest.mark.parametrize(("work", "finding"), [("rest 15", "idle_gpu"), ("starve 20", "cpu_bound")])
def test_a_fault_is_named(project, work, finding):
    run_alone(project, work)
    assert findings(project) == [finding]


def test_tasks_that_share_a_card_are_told_apart(project):
    project.campaign(
        """
        steps:
          busy: {gpus: 1/2, run: python3 work.py hold 1 compute 15}
          idle: {gpus: 1/2, run: python3 work.py hold 5 rest 15}
        """
    )
    project.run()
    busy, idle = usage(project)
    assert float(busy["gpu_util"]) > 50 and float(idle["gpu_util"]) < 5
    assert float(busy["peak_gpu_memory_mib"]) < 3 * 1024
    assert 5 * 1024 < float(idle["peak_gpu_memory_mib"]) < 7 * 1024


def test_a_profile_and_a_log_of_nvidia_smi_show_the_same_fault(project):
    fields = "timestamp,index,utilization.gpu,memory.used,memory.total"
    command = ["nvidia-smi", "--id=0", f"--query-gpu={fields}", "--format=csv", "--loop-ms=500"]
    with open(project.path / "smi.csv", "w") as log:
        logger = subprocess.Popen(command, stdout=log, env=project.env)
    project.muster("profile", "-o", "trace.csv", "--", "python3", "work.py", "starve", "20")
    logger.terminate()
    logger.wait()
    assert findings(project, "trace.csv") == ["cpu_bound"]
    assert findings(project, "smi.csv") == ["gpu_and_memory_free"]  # It says nothing of the CPU.

"""Every task is measured, with no set-up."""

import csv
import json
import os
import shutil
import sys

import pytest
from fake_gpus import Card
from gpu_scene import ONE_CARD, Scene
from harness import REPOSITORY, hold, wait_until
from mishaps import crash, cut_power, exit_of

WORKLOADS = REPOSITORY / "tests/e2e/support/workloads.py"
TRACE = "runs/c/main/1/.usage.csv"


def trace_of(project, path=TRACE):
    return list(csv.DictReader(project.lines(path)))


def wait_for_samples(project, count, path=TRACE):
    wanted = len(trace_of(project, path)) + count
    wait_until(lambda: len(trace_of(project, path)) >= wanted, f"{count} more samples")
    return trace_of(project, path)[wanted - 1]


def run_workload(project, name):
    """The task's row of results, the program's own counts, and those of /usr/bin/time."""
    if shutil.which("time") is None:
        pytest.skip("GNU time is not installed")
    command = ["time", "-o", "time.txt", "-f", "%U %S %M", sys.executable, str(WORKLOADS), name]
    project.campaign(f"run: {json.dumps(command)}")
    project.run()
    user, system, kibibytes = map(float, project.lines("time.txt")[0].split())
    own = json.loads(project.lines("counts.json")[0])
    return project.results()[0], own, {"cpu": user + system, "memory": kibibytes / 1024}


def test_cpu_time_agrees_with_the_program_and_with_gnu_time(project):
    row, own, timed = run_workload(project, "burn")
    for counts in (own, timed):
        assert row["cpu_user_s"] + row["cpu_system_s"] == pytest.approx(counts["cpu"], rel=0.05)
    assert row["mean_cpus"] * row["seconds"] == pytest.approx(own["cpu"], rel=0.05)


def test_what_a_task_leaves_running_adds_to_its_cpu_time_but_not_to_its_mean(project):
    project.write(
        "helper.py",
        """
        import os, sys, time
        while os.path.exists(f"/proc/{sys.argv[1]}"):
            time.sleep(0.05)
        while time.process_time() < 2:
            pass
        """,
    )
    project.campaign(f"run: {sys.executable} helper.py $$ & sleep 0.5")
    assert "CPUs busy" not in project.run("--grace", "100s").stderr
    (row,) = project.results()
    assert row["cpu_user_s"] + row["cpu_system_s"] >= 2
    assert row["mean_cpus"] < 1


def test_peak_memory_agrees_with_the_program_and_with_gnu_time(project):
    row, own, timed = run_workload(project, "leak")
    for counts in (own, timed):
        assert row["peak_memory_mib"] == pytest.approx(counts["memory"], rel=0.05)


def test_disk_traffic_agrees_with_what_the_program_wrote(project):
    row, own, _ = run_workload(project, "write")
    if own["written"] == 0:
        pytest.skip("the scratch folder is not on a disk")
    assert row["written_mib"] == pytest.approx(64, rel=0.05)


def test_forked_workers_count_with_their_own_memory_but_do_not_multiply_what_they_share(project):
    row, own, _ = run_workload(project, "fork")
    assert row["peak_memory_mib"] == pytest.approx(own["memory"] + 4 * 20, rel=0.1)


def test_shared_memory_that_workers_come_to_read_counts_once(project):
    row, own, _ = run_workload(project, "map_later")
    assert row["peak_memory_mib"] == pytest.approx(own["memory"], rel=0.2)


def test_a_short_task_gets_totals_and_no_trace(project):
    project.campaign("run: ['true']")
    project.run()
    (row,) = project.results()
    assert row["peak_memory_mib"] > 0
    assert "gpu_util" not in row
    assert (project.path / TRACE).exists() <= (row["seconds"] >= 1)
    assert "too short to judge" in project.muster("advise").stdout
    assert "peak_memory_mib" in project.muster("results", "--usage").stdout
    assert project.results("--where", "peak_memory_mib > 1e6") == []


def test_memory_beyond_the_reservation_is_advised_on_however_short_the_task(project):
    project.campaign("memory: 20M\nrun: [python3, -c, 'b\"x\" * (200 << 20)']")
    project.run()
    (finding,) = json.loads(project.muster("advise", "--json").stdout)["findings"]
    assert (finding["id"], finding["tasks"]) == ("beyond_reservation", [1])
    assert "`memory: 1G`" in finding["advice"]


def test_a_trace_has_the_threads_that_are_ready_and_the_cpus_that_they_have(project):
    cpu = min(os.sched_getaffinity(0))
    loops = (
        "for i in 1 2 3; do (while :; do :; done) & done; while :; do echo more; sleep 0.1; done"
    )
    project.campaign(f"run: [taskset, -c, '{cpu}', bash, -c, '{loops}']")
    project.start("run", "c.yaml")
    wait_for_samples(project, 2)
    row = trace_of(project)[1]
    assert (row["usable_cpus"], round(float(row["ready_threads"])) >= 3) == ("1", True)
    assert float(row["output_per_s"]) > 0
    assert float(row["libraries_mib"]) > 1


def test_samples_go_on_without_a_runner_and_survive_a_power_cut(project):
    project.campaign("run: while :; do :; done")
    runner = project.start("run", "c.yaml")
    wait_for_samples(project, 1)
    crash(runner)
    wait_for_samples(project, 1)
    cut_power(project)
    assert all(float(row["cpu_user"]) > 0 for row in trace_of(project)[:2])


def test_a_launcher_is_said_to_be_one(project):
    shutil.copy(shutil.which("bash"), project.path / "srun")
    project.campaign(f"run: [./srun, -c, '{hold('all')}']")
    runner = project.start("run", "c.yaml")
    wait_for_samples(project, 1)
    project.release("all")
    assert exit_of(runner) == 0
    assert project.results()[0]["launcher_only"] == 1
    assert "not measured" in project.muster("advise").stdout


@pytest.mark.early
@pytest.mark.long
def test_a_launchers_idleness_is_never_advised_on(project):
    """Both steps idle alike. The launcher is a script, judged as it runs and by its log."""
    scene = Scene(project, [Card()] * 2)
    project.write("docker", f"#!/usr/bin/env bash\n{hold('all')}\n").chmod(0o755)
    shutil.copy(project.path / "docker", project.path / "plain")
    project.campaign("""
        steps:
          plain: {run: ./plain, gpus: 1, memory: 2G}
          boxed: {run: ./docker, gpus: 1, memory: 2G}
    """)
    runner = scene.start()
    traces = ["runs/c/plain/1/.usage.csv", "runs/c/boxed/2/.usage.csv"]
    wait_until(lambda: all(len(trace_of(project, t)) >= 12 for t in traces), "enough samples")

    def advice(*args):
        report = json.loads(project.muster("advise", *args, "--json").stdout)
        return {finding["id"] for finding in report["findings"]}, " ".join(report["notes"])

    assert advice("--steps", "plain") == ({"idle_gpu", "over_requested"}, "")
    reports = [advice("--steps", "boxed"), advice("runs/c/boxed/2")]
    scene.finish(runner)
    for findings, notes in [*reports, advice("--steps", "boxed")]:
        assert findings == set()
        assert "not measured" in notes


def test_on_a_shared_card_a_daemons_work_is_not_taken_for_idleness(project):
    scene = Scene(project, ONE_CARD)
    scene.stranger("--card 0 alloc 8G load 60")
    shutil.copy(shutil.which("bash"), project.path / "docker")
    project.campaign(f"gpus: 1/4\nrun: [./docker, -c, '{hold('all')}']")
    runner = scene.start()
    sample = wait_for_samples(project, 1)
    scene.finish(runner)
    assert (sample["gpu0_util"], sample["gpu0_shared"], sample["launcher"]) == ("60", "1", "1")


def test_a_stranger_on_a_card_that_a_task_holds_whole_is_not_put_down_to_it(project):
    scene = Scene(project, ONE_CARD)
    project.campaign("gpus: 1\nrun: gpu_task alloc 3G load 20 touch ready wait-for all.go")
    runner = scene.start()
    scene.wait_for_file("ready")
    scene.stranger("--card 0 alloc 8G load 60")
    sample = wait_for_samples(project, 2)
    scene.finish(runner)
    assert (sample["gpu0_util"], sample["gpu0_memory_mib"]) == ("20", "3072")


def measure_on_card(project, scene, setting):
    project.campaign(f"{setting}\nrun: gpu_task alloc 3G load 20 touch ready wait-for all.go")
    runner = scene.start()
    scene.wait_for_file("ready")
    sample = wait_for_samples(project, 2)
    scene.finish(runner)
    return sample, project.results()[0]


def test_a_card_is_measured_with_its_power_and_throttling(project):
    sample, row = measure_on_card(project, Scene(project, [Card(quirks=["hot"])]), "gpus: 1")
    names = ["util", "memory_mib", "total_mib", "power_w", "throttled", "shared"]
    assert [float(sample[f"gpu0_{name}"]) for name in names] == [20, 3072, 24576, 100, 1, 0]
    assert row["peak_gpu_memory_mib"] == 3072
    assert row["gpu_hours"] == pytest.approx(row["seconds"] / 3600, abs=1e-6)
    assert 50 <= row["gpu_energy_wh"] / row["gpu_hours"] <= 101


def test_on_a_shared_card_a_task_gets_its_own_figures(project):
    scene = Scene(project, ONE_CARD)
    scene.stranger("--card 0 alloc 8G load 60")
    sample, row = measure_on_card(project, scene, "gpus: 1/4")
    names = ["util", "memory_mib", "power_w", "throttled", "shared"]
    assert [float(sample[f"gpu0_{name}"]) for name in names] == [20, 3072, 62.5, 0, 0]
    assert row["gpu_hours"] == pytest.approx(row["seconds"] / 3600 / 4, abs=1e-6)
    assert "gpu_shared" not in row


def test_figures_of_a_whole_shared_card_are_said_to_be_so(project):
    scene = Scene(project, [Card(quirks=["no-process-utilisation"])])
    scene.stranger("--card 0 alloc 8G load 60")
    sample, row = measure_on_card(project, scene, "gpus: 1/4")
    assert (sample["gpu0_util"], sample["gpu0_shared"], row["gpu_shared"]) == ("80", "1", 1)
    assert "whole shared card" in project.muster("advise").stdout


@pytest.mark.early
@pytest.mark.long
def test_like_findings_of_a_sweep_are_one_and_the_run_ends_with_them(project):
    scene = Scene(project, [Card()] * 4)
    project.campaign("""
        params: {load: [21, 22, 23, 98]}
        gpus: 1
        run: gpu_task alloc {{ 22 if load > 90 else 3 }}G load {{load}} wait-for all.go
    """)
    runner = scene.start()
    for task, load in enumerate([21, 22, 23, 98], 1):
        path = f"runs/c/main/{task}_load-{load}/.usage.csv"
        wait_until(lambda path=path: len(trace_of(project, path)) >= 14, "enough samples")
    scene.finish(runner)
    (finding,) = json.loads(project.muster("advise", "--json").stdout)["findings"]
    assert (finding["id"], finding["tasks"]) == ("gpu_and_memory_free", [1, 2, 3])
    assert "22%" in finding["evidence"]
    assert "gpu_memory: 4G" in finding["advice"]
    assert "main (3 of 4 tasks)" in "\n".join(project.lines("runner.out"))
    assert "nothing to advise" in project.muster("advise", 4).stdout

"""`muster runs`."""

import json
import os
import shutil

from harness import hold, wait_until
from mishaps import bookkeeping

SWEEP = """
    params: {n: [1, 2, 3]}
    run: echo loss={{n}}; test {{n}} != 1
    metrics: {loss: 'loss=(.+)'}
"""


def runs(project, *args, **options):
    return json.loads(project.muster("runs", "--json", *args, **options).stdout)


def launch(project, folder, *args):
    project.muster("run", "--dir", folder, *args, "--", "true")
    return project.path / folder


def test_runs_are_found_from_anywhere_the_last_launched_first(project):
    assert runs(project) == []
    project.campaign(SWEEP)
    project.run("--note", "first \x1b[2J try", expect=1)
    other = launch(project, "else/where")
    os.utime(bookkeeping(project) / "format", (0, 86400))
    new, old = runs(project, cwd="/")
    assert (new["dir"], new["state"], new["best"], new["note"]) == (str(other), "done", None, None)
    status = project.status("c.yaml")
    assert all(old[field] == status[field] for field in ["name", "dir", "counts", "note"])
    assert (old["state"], old["launched"]) == ("failed", "1970-01-02T00:00:00.000000Z")
    assert old["best"]["value"] == project.results("c.yaml", "--best", "loss")[0]["loss"] == 2
    text = project.muster("runs").stdout
    assert "2/3, 1 failed" in text and " try" in text and "\x1b" not in text
    assert [run["name"] for run in runs(project, "TRY", "first")] == ["c"]
    assert str(other) in project.muster("results", "where", cwd="/", expect=2).stderr


def test_a_stale_value_is_not_the_best(project):
    project.campaign(SWEEP)
    project.run(expect=1)
    project.campaign(SWEEP.replace("echo", "echo new"))
    (run,) = runs(project)
    assert (run["best"], run["stale"]) == (None, 2)


def test_the_best_of_a_search_is_its_best_trial(project):
    project.campaign("""
        samples: 3
        search: {metric: m, goal: max}
        params: {x: {uniform: [0, 1]}, seed: [0, 1]}
        run: echo {{ x + seed }}
        metrics: {loss: '(.+)', m: '(.+)'}
    """)
    project.run()
    best = runs(project)[0]["best"]
    assert (best["metric"], best["value"]) == (
        "m",
        project.status()["searches"][0]["best"]["value"],
    )


def test_runs_that_are_gone_or_unreadable_do_not_break_the_list(project):
    names = ["gone", "moved", "torn", "later", "ok"]
    folders = {name: launch(project, f"all/{name}") for name in names}
    shutil.rmtree(folders["gone"])
    (project.path / "runs").mkdir()
    folders["moved"].rename(project.path / "runs/unregistered")
    (project.path / "runs/link").symlink_to(folders["ok"])
    (project.path / "runs/file").touch()
    for name in ["state.db", "history"]:
        (folders["torn"] / ".muster" / name).write_bytes(b"rubbish" * 1000)
    (folders["later"] / ".muster/format").write_text("99\n")
    found = runs(project)
    assert sorted((os.path.basename(run["dir"]), run["state"]) for run in found) == [
        ("later", "unreadable"),
        ("ok", "done"),
        ("torn", "unreadable"),
        ("unregistered", "done"),
    ]
    result = project.muster("runs")
    assert "has format 99" in result.stdout and result.stderr == ""


def test_the_size_leaves_out_what_links_lead_to(project):
    folder = launch(project, "runs/a")
    (project.path / "data").mkdir()
    (project.path / "data/big").write_bytes(os.urandom(8 << 20))
    (folder / "data").symlink_to(project.path / "data")
    (folder / "own").write_bytes(os.urandom(2 << 20))
    assert 2 << 20 <= runs(project)[0]["bytes"] < 8 << 20
    assert runs(project, "--no-size")[0]["bytes"] is None


def test_a_run_whose_runner_died_is_not_running(project):
    project.campaign(f"run: {hold('task')}")
    runner = project.start("run", "c.yaml")
    project.wait_for_counts(running=1)
    assert runs(project)[0]["state"] == "running"
    runner.kill()
    runner.wait()
    assert (runs(project)[0]["state"], runs(project)[0]["counts"]) == ("no runner", {"running": 1})
    project.release("task")
    wait_until(lambda: runs(project)[0]["state"] == "done")

"""Run folders on the kernel's NFS. A second mount, with a cache of its own, is the other host."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import hold, wait_until
from mishaps import (
    NOTE_START,
    OTHER_BOOT,
    bookkeeping,
    crash,
    disguise_supervisors,
    exit_of,
    held_campaign,
    output_of,
    query,
    start_adopter,
    start_run,
    wait_for_death,
    wait_for_starts,
)


@pytest.fixture(params=["/nfs/here", "/nfs/old"], ids=["NFS 4", "NFS 3"])
def on_nfs(request, project_in):
    return project_in(request.param)


def there(project):
    return Path("/nfs/there") / project.path.name


def set_quota(kibibytes):
    """Zero lifts it, and the ballast alone is beyond 1."""
    subprocess.run(["setquota", "ada", "0", str(kibibytes), "0", "0", "/srv/small"], check=True)


@pytest.fixture
def with_quota(project_in):
    set_quota(0)
    project = project_in("/nfs/small")
    project.write("ballast", "." * 9000)
    shutil.chown(project.path / "ballast", "ada")
    return project


def test_a_pipeline_gives_both_hosts_the_same_results(on_nfs):
    on_nfs.campaign("""
        params: {n: [1, 2, 3]}
        steps:
          first: {run: "echo {{n}}0 >{{dir}}/out"}
          second: {needs: first, run: "cat {{first.dir}}/out", metrics: {value: '(\\d+)'}}
        """)
    on_nfs.run()
    assert (bookkeeping(on_nfs) / "published.db").exists()
    for folder in (on_nfs.path, there(on_nfs)):
        rows = json.loads(on_nfs.muster("results", "--format", "json", cwd=folder).stdout)
        assert [row["value"] for row in rows if row["step"] == "second"] == [10, 20, 30]


def test_a_run_has_one_runner_and_the_next_adopts_its_tasks(on_nfs):
    held_campaign(on_nfs, tasks=3)
    runner = start_run(on_nfs, 2, "-j", 2)
    assert "to the runner of" in on_nfs.run("--detach", cwd=there(on_nfs)).stderr
    crash(runner)
    runner = start_adopter(on_nfs, "-j", 2)
    on_nfs.release("all")
    assert exit_of(runner) == 0
    assert len(on_nfs.lines("starts")) == 3


def test_a_cancellation_from_the_other_host_reaches_the_runner(on_nfs):
    held_campaign(on_nfs)
    runner = start_run(on_nfs, 1)
    on_nfs.muster("cancel", cwd=there(on_nfs))
    assert exit_of(runner) == 130


def test_a_supervisor_sees_a_stop_file_that_it_has_looked_for_in_vain(on_nfs):
    held_campaign(on_nfs)
    runner = start_run(on_nfs, 1)
    (journal,) = (there(on_nfs) / "runs/c/.muster/supervisors").iterdir()
    stop_file = journal.with_suffix(".stop")
    crash(runner)
    assert not (bookkeeping(on_nfs) / "supervisors" / stop_file.name).exists()
    stop_file.touch()
    wait_for_death(*wait_for_starts(on_nfs, 1)[0])
    assert on_nfs.counts() == {"cancelled": 1}


def test_a_runner_finds_a_metric_s_file_that_its_host_has_looked_for_too_early(on_nfs):
    on_nfs.campaign(f"""
        run: {NOTE_START}; {hold("all")}; echo 7 >$MUSTER_DIR/out
        metrics: {{value: {{file: out, pattern: '(\\d)'}}}}
        """)
    crash(start_run(on_nfs, 1))
    disguise_supervisors(on_nfs, host="far", boot=OTHER_BOOT)
    as_there = f'mount --bind /nfs/there {on_nfs.path.parent} && cd {on_nfs.path} && exec "$@"'
    on_nfs.prefix = ["unshare", "-m", "sh", "-c", as_there, "sh", *on_nfs.prefix]
    runner = start_adopter(on_nfs)
    subprocess.run([*on_nfs.prefix, "test", "!", "-e", "runs/c/main/1/out"], check=True)
    on_nfs.release("all")
    assert exit_of(runner) == 0
    assert query(bookkeeping(on_nfs) / "state.db", "SELECT metrics ->> 'value' FROM attempts") == [
        (7,)
    ]


def run_beyond_quota(project, command):
    """With no runner, whose own files would meet the quota first."""
    project.campaign(f"""
        run: |
          {NOTE_START}; {hold("all")}
          {command}
        """)
    crash(start_run(project, 1))
    set_quota(1)
    project.release("all")
    wait_for_death(*wait_for_starts(project, 1)[0])
    set_quota(0)


@pytest.mark.parametrize(
    "command",
    [
        """python3 -c 'print("." * 9000)'""",
        """python3 -c 'open("{{dir}}/out", "w").write("." * 8000)' 2>/dev/null""",
        "head -c 9000 /dev/zero >{{dir}}/out",
    ],
    ids=["a lost line", "a lost file", "a failure"],
)
def test_a_task_that_meets_the_quota_is_neither_done_nor_failed(with_quota, command):
    run_beyond_quota(with_quota, command)
    (task,) = with_quota.tasks()
    assert task["state"] == "pending", task["reason"]
    with_quota.run()
    assert len(with_quota.lines("starts")) == 2


def test_a_run_stops_at_the_quota_and_goes_on_when_there_is_room(with_quota):
    held_campaign(with_quota, tasks=4)
    runner = start_run(with_quota, 2, "-j", 2)
    set_quota(1)
    with_quota.release("all")
    assert exit_of(runner) == 3
    assert "the disk is full" in output_of(with_quota)
    set_quota(0)
    wait_until(lambda: not with_quota.processes())
    with_quota.run()
    assert with_quota.counts() == {"done": 4}


def test_a_table_that_finds_no_room_is_an_error(with_quota, project_in):
    project = project_in("/tmp")
    project.campaign("run: 'true'")
    project.run()
    table = with_quota.write("table.csv", "")
    shutil.chown(table, "ada")
    set_quota(1)
    redirect = ["sh", "-c", f'exec "$@" >{table}', "sh"]
    assert "the disk is full" in project.muster("results", prefix=redirect, expect=3).stderr

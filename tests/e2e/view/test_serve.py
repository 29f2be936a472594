"""What `muster serve` answers, and to whom. test_curves_browser.py looks at its pages."""

import json
import re
import shutil
import socket
from pathlib import Path

import pytest
from fake_gpus import Card, FakeGpus
from harness import BUILD, hold, wait_until
from log_writers import EventFile
from serving import serve
from studies import SWEEP

PATHS = ["/", "/update", "/data", "/curves", "/task"]


@pytest.fixture
def sweep(project):
    project.campaign(SWEEP)
    project.run(expect=1)
    return project


def test_it_prints_its_address_and_the_tunnel_and_listens_on_loopback_alone(sweep):
    served = serve(sweep, "c.yaml")
    assert len(served.token) >= 32
    tunnel = f"ssh -N -L {served.port}:127.0.0.1:{served.port} "
    assert re.search(
        tunnel + r"\S+@" + re.escape(socket.gethostname()), "".join(sweep.lines("runner.out"))
    )
    listeners = [
        line.split()[1]
        for table in Path(f"/proc/{served.process.pid}/net").glob("tcp*")
        for line in table.read_text().splitlines()
        if line.split()[1].endswith(f":{served.port:04X}") and line.split()[3] == "0A"
    ]
    assert listeners == [f"0100007F:{served.port:04X}"]
    assert served.stop() == 130
    assert serve(sweep, "c.yaml").token != served.token


def test_every_path_needs_the_token_a_local_name_and_get(sweep):
    served = serve(sweep, "c.yaml")
    for path in PATHS:
        right = f"{path}?id=1&token={served.token}"
        for host in ["127.0.0.1", "localhost:8123", "[::1]:80"]:
            assert served.request(right, headers={"Host": host})[0] == 200
        for wrong in [path, f"{path}?token=", right[:-1], right + "0", right[:-1] + "x"]:
            status, text = served.request(wrong)
            assert (status, "runs/c" in text) == (403, False)
        for host in ["example.org", "localhost.example.org", "127.0.0.1.example.org:80", ""]:
            assert served.request(right, headers={"Host": host})[0] == 403
        for method in ["POST", "PUT", "DELETE", "OPTIONS"]:
            assert served.request(right, method)[0] == 405


def test_it_serves_no_file_and_no_run_but_those_named(sweep):
    sweep.run("--dir", "other", "-p", "seed=0")
    everything = serve(sweep)
    assert set(everything.keys()) == {"c", "other"}
    served = serve(sweep, "c.yaml")
    assert set(served.keys()) == {"c"}
    targets = ["/c.yaml?", "/../c.yaml?", "/.muster/state.db?", "/task?id=../1&"]
    for run in [everything.keys()["other"], "other", sweep.path / "other"]:
        targets += [f"{path}?id=1&run={run}&" for path in PATHS]
    for target in targets:
        assert served.request(f"{target}token={served.token}")[0] == 404, target


def test_a_log_that_leads_out_of_the_run_is_not_served(project):
    project.write("private.txt", "for my eyes only: 42 43\n")
    project.campaign("run: echo ordinary words; exit 1\nmetrics: {m: '[0-9]+'}")
    project.run(expect=1)
    log = Path(project.tasks()[0]["dir"]) / "stderr.log"
    log.unlink()
    log.symlink_to(project.path / "private.txt")
    served = serve(project, "c.yaml")
    text = served.get() + served.get("/task", id=1)
    assert "my eyes" not in text
    assert served.json("/curves", tasks="1", chart="m") == {"1": {}}
    assert "ordinary words" in text and "leads out of the run" in text


def test_a_log_is_shown_by_its_end_as_a_terminal_would_and_without_secrets(project):
    project.env["HF_TOKEN"] = "a-secret-value"
    project.campaign(r"run: seq 100000; printf '10%%\r\033[31m99%%\033[0m\n'; echo $HF_TOKEN")
    project.run()
    text = serve(project, "c.yaml").get("/task", id=1)
    assert "\n100000\n99%\n[hidden" in text
    assert "\n90000\n" not in text and "muster logs 1" in text


def test_it_changes_nothing_in_the_run(sweep):
    def contents():
        files = [path for path in (sweep.path / "runs").rglob("*") if path.is_file()]
        # SQLite's readers take turns through these two.
        return {
            path: path.read_bytes() for path in files if path.suffix[-4:] not in ("-shm", "-wal")
        }

    before = contents()
    served = serve(sweep, "c.yaml")
    for path in PATHS:
        served.get(path, id=1, tasks="1,2", chart="loss")
    assert contents() == before


def test_with_no_page_open_it_never_wakes_even_while_the_run_goes_on(project):
    def wakings():
        tasks = Path(f"/proc/{served.process.pid}/task").iterdir()
        return [
            re.findall(r"ctxt_switches:\s*(\d+)", (task / "status").read_text()) for task in tasks
        ]

    def sleeps_through_a_task():
        before, count = wakings(), len(project.lines("ticks"))
        wait_until(lambda: len(project.lines("ticks")) > count + 25)
        return wakings() == before

    project.campaign(
        "run: while :; do echo loss=1 | tee -a ticks; sleep 0.1; done\nmetrics: {loss: '=(.+)'}"
    )
    project.start("run", "c.yaml")
    project.wait_for_counts(running=1)
    served = serve(project, "c.yaml")
    served.get()
    wait_until(sleeps_through_a_task)
    descriptors = [path.readlink() for path in Path(f"/proc/{served.process.pid}/fd").iterdir()]
    assert [path for path in descriptors if project.path / "runs" in path.parents] == []


def test_curves_have_the_values_of_results_on_the_axis_that_was_printed_or_logged(sweep):
    rows = sweep.results("1", "--curves", "--columns", "loss")
    curve = serve(sweep, "c.yaml").json("/curves", tasks="1", chart="loss")["1"]["loss"]
    assert curve == {"axis": "epoch", "x": [1, 2, 3, 4, 5], "y": [row["value"] for row in rows]}

    sweep.campaign("run: 'true'")
    sweep.run("--dir", "logged")
    events = EventFile(sweep.tasks("logged")[0]["dir"])
    for step in [10, 20, 40]:
        events.add("val/acc", step, step / 64)
    sweep.campaign("run: 'true'\nmetrics: {acc: {logged: val/acc}}")
    sweep.run("--dir", "logged")
    served = serve(sweep, "logged")
    (chart,) = served.json("/data")[0]["charts"]
    curve = served.json("/curves", tasks="1", chart=chart["key"])["1"][chart["key"]]
    assert curve == {"axis": "step", "x": [10, 20, 40], "y": [10 / 64, 20 / 64, 40 / 64]}


def test_a_long_curve_keeps_its_spike_and_its_ends_and_is_whole_when_zoomed(project):
    project.campaign("run: seq 20001 | sed s/^7777$/99999/\nmetrics: {m: '.+'}")
    project.run()
    served = serve(project, "c.yaml")

    def curve(**fields):
        return served.json("/curves", tasks="1,77", chart="m", points=100, **fields)["1"]["m"]

    whole = curve()
    assert len(whole["x"]) == 100
    assert (whole["y"][0], whole["y"][-1], max(whole["high"])) == (1, 20001, 99999)
    assert curve(**{"from": 7776, "to": 7778})["y"] == [7775, 7776, 99999, 7778, 7779]


def test_it_shows_cards_running_tasks_the_queue_and_failures(project):
    gpus = FakeGpus(BUILD, project.path / "gpus", [Card("20G")])
    project.env.update(gpus.env)
    project.campaign(f"""
        params: {{n: [1, 2, 3, 4]}}
        gpus: 1
        run: |
          test {{{{n}}}} != 1 || {{ echo KeyError: x >&2; exit 1; }}
          {gpus.task} alloc 10G load 70 wait-for all.go
    """)
    project.start("run", "c.yaml")
    project.wait_for_counts(failed=1, running=1, pending=2)
    served = serve(project, "c.yaml")
    words = ["GPU 0: Fake GPU", "70%", "10.0/20 GiB", "main n=2", "Waiting", "failed: KeyError: x"]
    wait_until(lambda: all(word in served.get("/update") for word in words), words)


def test_an_update_leaves_out_what_the_browser_has(sweep):
    served = serve(sweep, "c.yaml")
    page = wait_until(lambda: 'id="provenance"' in (text := served.get("/update")) and text)
    update = served.get("/update", have=",".join(re.findall(r'data-version="(\w+)"', page)))
    assert "<table" in page and "<table" not in update


def test_a_later_launch_and_a_run_that_is_deleted_are_noticed(project):
    project.campaign("params: {n: [1]}\nrun: 'true'")
    project.run()
    served = serve(project, "c.yaml")
    assert "1 of 1" in served.get()
    project.run("-p", "n=1,2")
    wait_until(lambda: "2 of 2" in served.get())
    (project.path / "runs").rename(project.path / "gone")
    assert served.request(f"/?token={served.token}")[0] == 404


def test_a_run_that_is_made_anew_has_none_of_the_old_ones_numbers(project):
    def run_and_edit(value):
        project.campaign(f"run: echo {value}\nmetrics: {{m: none}}")
        project.run()
        project.campaign(f"run: echo {value}\nmetrics: {{m: '.+'}}")

    def values():
        return [task["values"] for task in served.json("/data")[0]["tasks"]]

    run_and_edit(1)
    served = serve(project, "c.yaml")
    wait_until(lambda: values() == [{"m": 1}])
    shutil.rmtree(project.path / "runs")
    run_and_edit(2)
    wait_until(lambda: values() == [{"m": 2}])


def test_the_list_of_all_runs_has_new_ones_and_their_notes(project):
    served = serve(project)
    assert "0 runs" in served.get()
    project.campaign(f"run: {hold('task')}")
    project.start("run", "c.yaml", "--note", "<b>why</b>")
    project.wait_for_counts(running=1)
    page = wait_until(lambda: ">running<" in (text := served.get()) and text)
    assert "&lt;b&gt;why" in page
    (link,) = re.findall(r'<a href="(\?token[^"]*)"', page)
    status, text = served.request("/" + link.replace("&amp;", "&"))
    assert status == 200 and "Running" in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nothing"], "neither a run folder"),
        (["c.yaml", "--port", "70000"], "no port 70000"),
        (["c.yaml", "--goal", "los=min"], "did you mean 'loss'"),
    ],
)
def test_mistakes_are_told_before_it_listens(sweep, arguments, words):
    result = sweep.muster("serve", *arguments, expect=2)
    assert words in result.stderr and not result.stdout


def test_a_port_that_is_taken_is_not_shared(sweep):
    served = serve(sweep, "c.yaml")
    result = sweep.muster("serve", "--port", served.port, expect=3)
    assert "Address already in use" in result.stderr
    assert json.loads(served.get("/data"))[0]["name"] == "c"

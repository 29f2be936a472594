"""The module `muster`, from the checkout, against the program that has been built."""

import json
import math
import os
import pickle
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import muster
import pytest
from harness import BUILD, PATIENCE, hold, is_alive, wait_until
from manual import blocks_of

SWEEP = """
    params: {lr: [1e-1, 1e-2], model: [a, b], seed: [0, 1]}
    run: echo loss=2; echo loss={{ lr + seed }} {{model}}
    metrics: {loss: 'loss=(\\S+)'}
"""


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    """The module is called in the project, as a script there would."""
    project.env["PATH"] = f"{BUILD}:{project.env['PATH']}"
    project.env["PYTHONPATH"] = str(Path(muster.__file__).parents[1])
    monkeypatch.chdir(project.path)
    for name in os.environ.keys() - project.env.keys():
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def sweep(project):
    return muster.run(project.campaign(SWEEP))


def column(rows, name):
    return [row[name] for row in rows]


def exactly(values):
    return [(type(value), value) for value in values]


def test_a_data_frame_has_numbers(project):
    pandas = pytest.importorskip("pandas")
    project.campaign(
        """
        params: {lr: [1e-1, 3e-4], layers: [2, 10], amp: true, wd: [null, 0.5], python: "3.10"}
        steps:
          prepare: {over: [], run: "true"}
          train:
            run: echo loss={{ 'nan' if layers == 2 else '-inf' if wd else 1 }} {{muster.flags}}
            metrics: {loss: 'loss=(\\S+)'}
        """
    )
    run = muster.run("c.yaml")
    frame = pandas.DataFrame(muster.results(run, steps="train"))
    kinds = {name: frame[name].dtype.kind for name in ("id", "lr", "layers", "amp", "wd", "loss")}
    assert kinds == {"id": "i", "lr": "f", "layers": "i", "amp": "b", "wd": "f", "loss": "f"}
    assert set(frame["python"]) == {"3.10"}
    assert sorted(map(str, frame["loss"])) == ["-inf"] * 2 + ["1.0"] * 2 + ["nan"] * 4
    assert pandas.DataFrame(muster.results(run))["layers"].sum() == 48
    curves = pandas.DataFrame(muster.curves(run))
    assert [curves[name].dtype.kind for name in ("lr", "layers", "value")] == ["f", "i", "f"]


def test_a_type_does_not_depend_on_the_selection(project):
    project.campaign("{params: {v: [3.1, 3.10]}, run: 'echo {{v}}'}")
    assert column(muster.results(muster.run("c.yaml"), 2), "v") == ["3.10"]


def test_names_and_texts_that_look_like_others_stay_as_they_are(project):
    project.campaign(
        """
        params: {id: "7", value: nan, x: [null, inf]}
        steps:
          nan: {run: 'echo v=inf {{x}}', metrics: {inf: 'v=(\\S+)'}}
        """
    )
    run = muster.run("c.yaml")
    rows = muster.results(run, sort="muster.id", derive={"half": "inf / 2", "word": "str(inf)"})
    assert column(rows, "x") == [None, "inf"]
    names = ("muster.id", "id", "step", "value", "inf", "half", "word")
    assert [rows[0][name] for name in names] == [1, "7", "nan", "nan", math.inf, math.inf, "inf"]
    point = muster.curves(run)[0]
    assert (point["metric"], point["value"], point["muster.value"]) == ("inf", "nan", math.inf)


def test_the_rows_are_those_of_the_command(project, sweep):
    printed = project.results()
    assert muster.results() == [
        {**row, "lr": float(row["lr"]), "seed": int(row["seed"])} for row in printed
    ]


def test_keywords_are_options(sweep):
    rows = muster.results(sweep, where=["lr < 0.05", "seed == 1 or model == 'a'"], sort="-loss")
    assert column(rows, "loss") == [1.01, 1.01, 0.01]
    (best,) = muster.results(sweep, group_by=["lr", "model"], best="loss", where="model == 'b'")
    assert exactly([best["lr"], best["n"], best["loss_n"]]) == exactly([0.01, 2, 2])
    assert best["loss_mean"] == 0.51
    derived = muster.results(
        sweep, 1, derive={"big": "max(lr, 5)"}, columns=["big", "lr"], all=True
    )
    assert derived == [{"big": 5, "lr": 0.1}]
    assert len(muster.results(sweep, group_by=[], where=None, all=False)) == 8
    points = muster.curves(sweep, where="id == 1")
    assert [(row["lr"], row["x"], row["value"]) for row in points] == [(0.1, 1, 2), (0.1, 2, 0.1)]


def test_several_runs_share_their_types(project):
    campaign = {"params": {"lr": 1, "v": 3.1}, "run": "true"}
    first = muster.run({**campaign, "name": "1"})
    project.write("2.yaml", "{params: {lr: 0.5, v: 3.10}, run: 'true'}")
    rows = muster.results([first, muster.run("2.yaml")], columns="muster.run,lr,v")
    assert [exactly(row.values()) for row in rows] == [
        exactly(["1", 1.0, "3.1"]),
        exactly(["2", 0.5, "3.10"]),
    ]
    assert column(muster.results(first, provenance=True), "exit_code") == [0]


def test_a_pivot_has_typed_cells(sweep):
    row = muster.results(sweep, pivot="model", group_by="lr", columns="loss")[0]
    names = ("lr", "loss_mean[model=a]", "loss_n[model=a]", "loss_best[model=a]", "n[model=a]")
    assert exactly(row[name] for name in names) == exactly([0.01, 0.51, 2, True, 2])


def test_mistakes_raise_the_message_of_the_program(project, sweep):
    with pytest.raises(muster.MusterError, match="did you mean '--group-by'") as raised:
        muster.results(sweep, grup_by="lr")
    assert pickle.loads(pickle.dumps(raised.value)).status == 2
    with pytest.raises(muster.MusterError, match="'./-x' is neither a run folder"):
        muster.curves("-x")
    with pytest.raises(ValueError, match="empty"):
        muster.results(project.path.glob("nothing/*"))
    with pytest.raises(muster.MusterError, match=r"(?s)^bad.yaml:2:1: error: .*did you mean"):
        muster.run(project.write("bad.yaml", "run: x\nretires: 1").name)


def test_each_reading_of_stale_tasks_warns(project, sweep):
    project.campaign(SWEEP.replace("loss=2", "loss=3"))
    script = project.write("read.py", "import muster\nfor _ in 'ab': muster.results()")
    messages = subprocess.run([sys.executable, script], capture_output=True, text=True).stderr
    assert messages.count("read.py:2: MusterWarning: 8 tasks are stale") == 2, messages


def test_failed_tasks_raise_with_the_run(capsys):
    campaign = {"params": {"n": [0, 1]}, "run": "echo broken >&2; exit {{n}}"}
    with pytest.raises(muster.TasksFailed, match="1 done, 1 failed") as raised:
        muster.run(campaign)
    assert "broken" in capsys.readouterr().err
    run = pickle.loads(pickle.dumps(raised.value)).run
    assert column(muster.results(run), "state") == ["done", "failed"]
    assert muster.run(campaign, check=False).counts == {"done": 1, "failed": 1}


TEXTS = ["1e-05", "007", "3.10", "true", "null", "no", "", " a: #b ", 'it\'s "c"\\', "é漢😀"]
TEXTS += ["a\nb\tc", "\x7f\x85\u2028\ufeff", "a,b", "[1]"]


@pytest.mark.parametrize("way", ["campaign", "override"])
@pytest.mark.parametrize(
    ("values", "arguments", "read"),
    [
        ((1e-05, 0.1 + 0.2, 1e22, None), ["1e-05", "0.30000000000000004", "1e+22", "null"], None),
        (range(-1, 2), ["-1", "0", "1"], None),
        ([True, False], ["true", "false"], None),
        (TEXTS, TEXTS, None),
        (TEXTS[:7], TEXTS[:7], None),
        ([Path("a b/é")], ["a b/é"], ["a b/é"]),
        ([1, 2**70], ["1", str(2**70)], ["1", str(2**70)]),
    ],
)
def test_values_come_through_exactly(way, values, arguments, read):
    campaign = {"params": {"x": values}, "run": ("printf", "%s", "{{x}}")}
    if way == "campaign":
        run = muster.run(campaign)
    else:
        run = muster.run({**campaign, "params": {"x": ["other"]}}, params={"x": values})
    rows = muster.results(run, sort="id")
    assert [Path(row["dir"], "stdout.log").read_bytes().decode() for row in rows] == arguments
    assert exactly(column(rows, "x")) == exactly(read or values)


def test_a_dict_takes_numpy_and_refuses_what_has_no_order(project):
    numpy = pytest.importorskip("numpy")
    params = {"x": numpy.linspace(0, 1, 3), "n": numpy.int64(4)}
    rows = muster.results(muster.run({"params": params, "run": "echo {{x}} {{n}}"}))
    assert [(row["x"], row["n"]) for row in rows] == [(0, 4), (0.5, 4), (1, 4)]
    with pytest.raises(TypeError, match="cannot hold"):
        muster.run({"params": {"x": {1, 2}}, "run": "true"})


def test_params_take_forms_constants_and_names():
    params = {"seed": [0], "epochs": 1, "model": [{"name": "a", "w": 1}, {"name": "b", "w": 2}]}
    campaign = {"params": params, "over": ["seed", "model"], "run": "echo {{epochs}} {{model.w}}"}
    run = muster.run(campaign, params={"seed": {"range": (5, 7)}, "epochs": 3, "model": "b"})
    rows = muster.results(run)
    assert column(rows, "seed") == [5, 6]
    assert Path(rows[0]["dir"], "stdout.log").read_text() == "3 2\n"


def test_a_dict_resumes_and_the_commands_know_its_run(project):
    campaign = {"name": "é/1", "params": {"seed": [0]}, "run": "echo {{seed}} >> ran"}
    first = muster.run(campaign)
    muster.run({"run": "true"})
    assert muster.run(campaign).dir == first.dir
    campaign["params"]["seed"].append(1)
    assert muster.run(campaign).counts == {"done": 2}
    project.muster("run", first.dir)
    assert project.lines("ran") == ["0", "1"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert column(muster.results("é%2F1.muster.json"), "stale") == [False, False]
    assert project.counts(first.dir) == {"done": 2}
    assert (project.path / "é%2F1.muster.json").stat().st_mode & 0o077 == 0


def test_dicts_without_a_name_share_a_run_only_if_they_are_equal():
    runs = [muster.run({"params": {"n": n}, "run": "echo {{n}}"}) for n in (1, 2, 1)]
    assert runs[0].dir == runs[2].dir != runs[1].dir


def test_a_dry_run_and_a_mistake_leave_the_saved_campaign(project):
    muster.run({"name": "a", "run": "echo 1"})
    saved = project.lines("a.muster.json")
    muster.run({"name": "a", "run": "echo 2"}, dry_run=True)
    with pytest.raises(muster.MusterError, match="retires"):
        muster.run({"name": "a", "run": "echo 2", "retires": 1})
    plan = muster.run({"name": "b", "run": ["echo", 3]}, dry_run=True)
    assert column(plan.tasks, "argv") == [["echo", "3"]]
    assert project.lines("a.muster.json") == saved
    assert [path.name for path in project.path.glob("*.json")] == ["a.muster.json"]


def test_a_detached_run_goes_on(project):
    run = muster.run({"run": hold("task")}, detach=True)
    assert "done" not in run.counts
    project.release("task")
    wait_until(lambda: project.counts(run.dir) == {"done": 1})


def test_a_live_run_is_fed(project):
    def launch(seeds, **options):
        command = f"[ {{{{seed}}}} != 2 ] || touch task.go; {hold('task')}"
        return muster.run({"name": "a", "params": {"seed": seeds}, "run": command}, **options)

    first = launch([0], jobs=3, detach=True)
    assert len(launch([0, 1], detach=True).tasks) == 2
    last = launch([0, 1, 2])
    assert (last.dir, last.counts) == (first.dir, {"done": 3})


def start_script(project, command):
    campaign = json.dumps({"run": f"{command}; echo $$ > pid; {hold('never')}"})
    project.write("launch.py", f"import muster\nmuster.run({campaign}, grace='1h')")
    with open(project.path / "runner.out", "wb") as log:
        script = subprocess.Popen([sys.executable, "launch.py"], stderr=log, start_new_session=True)
    return script, int(wait_until(lambda: project.lines("pid"))[0])


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "notebook"])
def test_ctrl_c_lets_the_tasks_save_before_it_raises(project, send):
    script, _ = start_script(project, f"trap 'touch asked; {hold('save')}; touch saved; exit' TERM")
    send(script.pid, signal.SIGINT)
    wait_until((project.path / "asked").exists)
    assert script.poll() is None
    project.release("save")
    assert script.wait(PATIENCE) == -signal.SIGINT
    assert (project.path / "saved").exists()
    assert project.lines("runner.out")[-1] == "KeyboardInterrupt"
    assert project.counts() == {"cancelled": 1}


def test_a_second_ctrl_c_kills_them(project):
    script, task = start_script(project, "trap 'touch asked' TERM; set +e")
    script.send_signal(signal.SIGINT)
    wait_until((project.path / "asked").exists)
    script.send_signal(signal.SIGINT)
    assert script.wait(PATIENCE) == -signal.SIGINT
    assert not is_alive(task)


def test_the_run_outlives_python(project):
    script, _ = start_script(project, "true")
    script.kill()
    script.wait()
    project.release("never")
    project.wait_for_counts(done=1)


def test_the_guide_works(project):
    pytest.importorskip("pandas")
    trainer = "import json, sys\nfor step in (1, 2): print(json.dumps({'step': step, 'loss': 1}))"
    project.write("train.py", trainer)
    project.write("guide.py", "\n".join(blocks_of("python.md", "python")))
    subprocess.run([sys.executable, "-W", "error::UserWarning", "guide.py"], check=True)
    assert project.counts("runs/tune") == {"done": 6}

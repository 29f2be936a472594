"""Logs outside a task's folder go to the task that wrote them, or to none."""

import json
import subprocess
import sys

import pytest
from harness import wait_until
from logged import curves, metrics, program
from mishaps import exit_of, output_of

THREE = "params: {v: [1, 2, 3]}\nrun: python3 train.py {{v}}"
# No task logs before all have started, or ends before all have logged.
TOGETHER = """
v = int(sys.argv[1])
append(f"started{{v}}", ""); wait_for("started1", "started2", "started3")
{}
append(f"logged{{v}}", ""); wait_for("logged1", "logged2", "logged3")
"""
WRITERS = {
    "the pid in the name": 'EventFile("lightning_logs/version_0").add("loss", 1, v)',
    "the folder of the runs": 'EventFile(f"runs/Jan0{v}_12-00-00_host").add("loss", 1, v)',
    "a file held open": 'log = WandbFile(".", f"abcd000{v}"); log.log({"loss": v})',
    "brief openings": """
path = f"logs/version_{v}/metrics.csv"
append(path, "step,loss\\r\\n")
append_until_copied(path, lambda step: f"{step},{v}\\r\\n")
""",
    "MLflow's tag": """
run = f"mlruns/0/{v:032x}"
for tag, value in json.loads(os.environ["MLFLOW_RUN_CONTEXT"]).items():
    append(f"{run}/tags/{tag}", value)
append(f"{run}/metrics/loss", f"1735689600000 {v} 1\\n")
""",
    "what Trainer printed": """
print({"loss": f"{v + 1e-6:.4g}", "epoch": "1"})
state = {"log_history": [{"loss": v, "epoch": 1.0, "step": 1}]}
append(f"out{v}/checkpoint-1/trainer_state.json", json.dumps(state))
""",
}


@pytest.mark.parametrize("evidence", WRITERS)
def test_tasks_side_by_side_each_get_their_own_log(project, evidence):
    program(project, TOGETHER.format(WRITERS[evidence] + '\nwait_for(DIR / ".logs/1/cwd")'))
    project.campaign(THREE)
    assert "warning" not in project.run("-j", 3).stderr
    assert [values["loss"] for values in metrics(project)] == [1, 2, 3]
    assert all(
        series["loss"][-1][0] >= 0 and {value for _, value in series["loss"]} == {task}
        for task, series in curves(project).items()
    )
    assert all(list(project.path.glob(f"runs/c/main/{task}_*/.logs/1/cwd/*")) for task in (1, 2, 3))
    assert not (project.path / "runs/c/.muster/logs").exists()


@pytest.mark.parametrize("mode", ["w", "a"])
def test_tasks_that_share_one_file_get_none_of_it_and_the_line_to_add(project, mode):
    writer = f"""
log = open("training.csv", "{mode}", 1)
log.write(f"epoch,loss\\n0,{{v}}\\n1,{{v}}\\n")  # At once: jumbled lines would make no log.
"""
    program(project, TOGETHER.format(writer) + "wait_until_shared()")
    project.campaign(THREE)
    stderr = project.run("-j", 3).stderr
    assert "training.csv was not read, since" in stderr and 'os.environ["MUSTER_DIR"]' in stderr
    assert metrics(project) == [{}, {}, {}]


@pytest.mark.parametrize("mode", ["w", "a"])
def test_tasks_that_take_turns_at_one_file_each_keep_what_they_wrote(project, mode):
    program(
        project,
        f"""
        is_new = "{mode}" == "w" or not os.path.exists("training.csv")
        log = open("training.csv", "{mode}", 1)
        log.write("epoch,loss\\n" * is_new + f"0,9\\n1,{{sys.argv[1]}}\\n")
        wait_for(DIR / ".logs/1/cwd/training.csv")
    """,
    )
    project.campaign(THREE)
    project.run("-j", 1)
    (project.path / "training.csv").unlink()
    assert curves(project) == {v: {"loss": [(0, 9), (1, v)]} for v in (1, 2, 3)}


def test_a_task_that_adds_one_row_to_a_shared_file_does_not_get_the_row_before(project):
    project.write("metrics.csv", "epoch,acc\n")
    program(
        project,
        """
        v = int(sys.argv[1])
        wait_until_watched()
        append(f"started{v}", ""); wait_for("started1", "started2", f"added{v - 1}")
        append("metrics.csv", f"{v},{10 - v}\\n")
        append(f"added{v}", "")
    """,
    )
    project.write("added0", "")
    project.campaign("params: {v: [1, 2]}\nrun: python3 train.py {{v}}")
    project.run("-j", 2)
    first, second = (values.get("acc") for values in metrics(project))
    assert first in (None, 9) and second in (None, 8)
    assert all(len(series.get("acc", [])) <= 1 for series in curves(project).values())


def test_a_row_that_comes_unseen_just_after_the_task_has_closed_its_log_is_not_taken(project):
    program(
        project,
        """
        import signal
        wait_until_watched()
        with open("metrics.csv", "a", 1) as log:
            log.write("epoch,acc\\n1,9\\n")
            step = 2
            while not (DIR / ".logs/1/cwd/metrics.csv").exists():
                log.write(f"{step},9\\n"); step += 1; time.sleep(0.01)
            os.kill(os.getppid(), signal.SIGSTOP)
            while "stopped" not in Path(f"/proc/{os.getppid()}/status").read_text():
                time.sleep(0.01)
        append("closed", ""); wait_for("end.go")
        os.kill(os.getppid(), signal.SIGCONT)
    """,
    )
    project.campaign("run: [python3, train.py]")
    runner = project.start("run", "c.yaml")
    wait_until((project.path / "closed").exists)
    with open(project.path / "metrics.csv", "a") as log:
        log.write("999,8\n")
    project.release("end")
    assert exit_of(runner) == 0
    assert "metrics.csv was not read" in output_of(project)
    assert "acc" not in metrics(project)[0]


def test_trainings_that_print_alike_at_first_end_with_their_own_states(project):
    training = """
history = []
for step, loss in enumerate([5.0, v + 0.00001], 1):
    history.append({"loss": loss, "epoch": step, "step": step})
    print({"loss": f"{loss:.4g}", "epoch": str(step)})
    append(f"printed{v}", ""); wait_for("printed1", "printed2", "printed3")
    state = json.dumps({"log_history": history})
    append(f"out{v}/checkpoint-{step}/trainer_state.json", state)
    copies = [DIR / f".logs/1/cwd/out{other}/trainer_state.json" for other in (1, 2, 3)]
    while sum(map(os.path.exists, copies)) != (3 if step == 1 else 1):
        time.sleep(0.01)
    append(f"saved{v}.{step}", ""); wait_for(*(f"saved{other}.{step}" for other in (1, 2, 3)))
"""
    program(project, TOGETHER.format(training))
    project.campaign(THREE)
    assert "warning" not in project.run("-j", 3).stderr
    assert [values["loss"] for values in metrics(project)] == [1.00001, 2.00001, 3.00001]


def test_a_log_stays_whole_when_the_workspace_that_holds_it_is_delivered(project):
    program(
        project,
        """
        v, top = sys.argv[1:]
        path = f"logs/v{v}/metrics.csv"
        if v == "1":
            os.mkdir("logs")
            wait_for(f"{top}/begun")
            sys.exit()
        wait_for("logs")
        append(path, "step,loss\\n")
        step = append_until_copied(path, lambda step: f"{step},1\\n")
        append(f"{top}/begun", "")
        while os.path.islink(f"{top}/logs") or not os.path.exists(path):
            time.sleep(0.01)
        append(path, f"{step},2\\n")
        EventFile("logs/v2/later").add("other", 1, 3)
    """,
    )
    project.campaign(
        "params: {v: [1, 2]}\nsnapshot: ['*.py']\nrun: python3 train.py {{v}} $TEST_PROJECT"
    )
    project.run("-j", 2)
    assert metrics(project) == [{}, {"loss": 2, "other": 3}]


def test_a_task_does_not_get_what_another_program_logs_beside_it(project):
    program(
        project,
        """
        wait_for("started")
        EventFile("lightning_logs/version_0").add("loss", 1, 9)
        append("lightning_logs/version_1/metrics.csv", "step,loss\\n")
        for step in range(20):
            append("lightning_logs/version_1/metrics.csv", f"{step},9\\n")
            time.sleep(0.005)
        append("logged", ""); wait_for("end.go")
    """,
        "stranger.py",
    )
    stranger = subprocess.Popen([sys.executable, "stranger.py"], cwd=project.path, env=project.env)
    program(project, 'append("started", ""); wait_for("logged")')
    project.campaign("run: python3 train.py")
    project.run()
    project.release("end")
    stranger.wait()
    assert metrics(project) == [{}]


def test_a_log_that_another_program_writes_to_as_well_is_nobodys(project):
    program(
        project,
        """
        wait_for("copied")
        while not os.path.exists("end.go"):
            append("metrics.csv", "0,9\\n")
            time.sleep(0.01)
    """,
        "stranger.py",
    )
    stranger = subprocess.Popen([sys.executable, "stranger.py"], cwd=project.path, env=project.env)
    program(
        project,
        """
        append("metrics.csv", "step,loss\\n")
        append_until_copied("metrics.csv", lambda step: f"{step},1\\n")
        append("copied", "")
        while (DIR / ".logs/1/cwd/metrics.csv").exists():
            time.sleep(0.01)
    """,
    )
    project.campaign("run: python3 train.py")
    stderr = project.run().stderr
    project.release("end")
    stranger.wait()
    assert "another program wrote to it at the same time" in stderr
    assert metrics(project) == [{}]


def test_two_runs_that_hold_one_file_open_get_none_of_it(project):
    program(
        project,
        """
        log = open("training.csv", "w", 1)
        log.write(f"epoch,loss\\n0,{sys.argv[1]}\\n")
        wait_until_shared()
        append(f"shared{sys.argv[1]}", ""); wait_for("shared1", "shared2")
    """,
    )
    for v in (1, 2):
        project.write(f"c{v}.yaml", f"run: python3 train.py {v}")
    runners = [project.start("run", f"c{v}.yaml", "-j", 1) for v in (1, 2)]
    assert [exit_of(runner) for runner in runners] == [0, 0]
    assert [metrics(project, f"c{v}.yaml") for v in (1, 2)] == [[{}], [{}]]


def test_a_log_whose_writer_cannot_be_told_is_named_with_the_line_to_add(project):
    # It appears whole, so that nobody is ever seen writing it.
    project.write(".made/metrics.csv", "step,loss\n1,0.5\n")
    program(
        project,
        """
        print(json.dumps({"step": 1, "printed": 1}))
        wait_until_watched()
        os.makedirs("lightning_logs/version_0")
        os.utime(".made/metrics.csv")
        os.rename(".made/metrics.csv", "lightning_logs/version_0/metrics.csv")
    """,
    )
    project.campaign("run: python3 train.py")
    stderr = project.run().stderr
    assert "lightning_logs/version_0/metrics.csv was not read" in stderr
    assert 'Trainer(default_root_dir=os.environ["MUSTER_DIR"])' in stderr
    assert metrics(project) == [{"printed": 1, "probe": 1}]
    assert "could not be told" in project.muster("results").stderr


def test_old_logs_in_the_working_folder_are_left_alone(project):
    program(
        project,
        'EventFile("lightning_logs/version_0").add("loss", 1, 9)\n'
        'append("log.csv", "step,loss\\n1,9\\n")',
        "old.py",
    )
    subprocess.run([sys.executable, "old.py"], cwd=project.path, check=True)
    project.campaign("run: sleep 0.1; cat log.csv lightning_logs/*/* > /dev/null")
    assert "warning" not in project.run().stderr
    assert metrics(project) == [{}]


def test_a_file_that_differs_from_task_to_task_is_taken_on_the_campaigns_word(project):
    for v in (1, 2):
        project.write(f"out/{v}/metrics.csv", f"step,loss\n1,{v}\n")
    named = "params: {v: [1, 2]}\nrun: 'true'\nmetrics: {loss: {logged: loss, file: '%s/*.csv'}}"
    project.campaign(named % (project.path / "out/{{v}}"))
    project.run()
    assert metrics(project) == [{"loss": 1}, {"loss": 2}]
    project.campaign(named % (project.path / "out/*"))
    assert "no log of the task's own matches" in project.run(expect=1).stderr
    assert metrics(project) == [{}, {}]


@pytest.mark.parametrize("way", ["named in the command", "behind a link", "held open"])
def test_a_log_far_from_the_working_folder_is_found(project, way):
    far = project.path / "scratch"
    far.mkdir()
    (project.path / "home").mkdir()
    if way == "behind a link":
        (project.path / "home/logs").symlink_to(far)
    program(
        project,
        {
            "named in the command": 'EventFile(sys.argv[1]).add("loss", 1, 0.5)',
            "behind a link": 'EventFile("logs/a").add("loss", 1, 0.5)',
            "held open": f'log = WandbFile("{far}"); log.log({{"loss": 0.5}})',
        }[way]
        + '\nwait_for(DIR / ".logs/1/root")',
        "home/train.py",
    )
    project.campaign(f"cwd: home\nrun: python3 train.py {far / 'a/b' if 'named' in way else ''}")
    project.run()
    assert metrics(project) == [{"loss": 0.5}]


def test_logs_are_found_while_there_is_no_runner_and_outlive_their_originals(project):
    program(
        project,
        'append("started", ""); wait_for("log.go")\n'
        'EventFile("tb").add("loss", 4, 0.5); wait_for("end.go")',
    )
    project.campaign("run: python3 train.py && rm -r tb")
    runner = project.start("run", "c.yaml")
    wait_until((project.path / "started").exists)
    runner.kill()
    project.release("log")
    wait_until(lambda: metrics(project) == [{"loss": 0.5}])
    project.release("end")
    project.wait_for_counts(done=1)
    assert curves(project) == {1: {"loss": [(4, 0.5)]}}


def test_a_retry_in_a_new_version_folder_goes_on_with_the_series(project):
    program(
        project,
        """
        log = EventFile(f"lightning_logs/version_{ATTEMPT}")
        for step in range(2 * ATTEMPT - 2, 2 * ATTEMPT + 1):
            log.add("loss", step, ATTEMPT)
        wait_for(DIR / f".logs/{ATTEMPT}/cwd")
        sys.exit(ATTEMPT == 1)
    """,
    )
    project.campaign("run: python3 train.py\nretries: 1")
    project.run()
    assert curves(project) == {1: {"loss": [(0, 1), (1, 1), (2, 2), (3, 2), (4, 2)]}}


def test_a_users_own_tracking_settings_stay(project):
    project.campaign("run: env > env")
    users = {"MLFLOW_RUN_CONTEXT": '{"team": "a"}', "WANDB_X_TRANSACTION_LOG_FLUSH_INTERVAL": "9"}
    project.run(env=users)
    seen = dict(
        line.split("=", 1)
        for line in project.lines("env")
        if line.startswith(("MLFLOW", "WANDB", "TENSORBOARD"))
    )
    tags = json.loads(seen.pop("MLFLOW_RUN_CONTEXT"))
    assert tags == {"team": "a", "muster.dir": project.tasks()[0]["dir"], "muster.attempt": "1"}
    assert seen == {"WANDB_X_TRANSACTION_LOG_FLUSH_INTERVAL": "9"}

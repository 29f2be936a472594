"""A plain `muster run` inside an allocation of several nodes."""

import collections
import json
import os
import signal

import pytest
from harness import hold, is_alive, wait_until
from mishaps import crash, exit_of, output_of, wait_for_lines
from test_slurm_answers import TRAINER
from workers import SAVER, assert_each_ended_once, kill_worker_of, starts, sweep, workers


class Held:
    """An allocation, and the variables that `salloc` gives to a shell on the login node."""

    def __init__(self, project, *options):
        self.project = project
        project.write("shell.sh", f"env -0 >variables.new; mv variables.new variables; {hold('x')}")
        variables = project.path / "variables"
        variables.unlink(missing_ok=True)
        program, project.program = project.program, "sh"
        project.start("shell.sh", prefix=["salloc", "--quiet", *map(str, options)])
        project.program = program
        wait_until(variables.exists, "the allocation")
        entries = (entry.split("=", 1) for entry in variables.read_text().split("\0") if entry)
        self.env = {name: value for name, value in entries if name.startswith("SLURM_")}
        self.job = self.env["SLURM_JOB_ID"]

    def start(self, *args):
        return self.project.start("run", "c.yaml", *args, env=self.env)

    def run(self, *args, **options):
        return self.project.muster("run", "c.yaml", *args, env=self.env, **options)

    def steps(self):
        return self.project.cluster.call("squeue", "-h", "--steps", "-j", self.job, "-o%i").split()


@pytest.fixture
def held(on_slurm):
    return Held(on_slurm, "-N3", "--ntasks-per-node=2", "--gres=gpu:2", "--no-kill")


def per_node(project):
    return collections.Counter(start.node for start in starts(project))


def test_one_step_fills_the_cpus_of_all_nodes(on_slurm, held):
    sweep(on_slurm, 10)
    runner = held.start()
    on_slurm.wait_for_counts(running=6, queued=4)
    starts(on_slurm, 6)
    assert per_node(on_slurm) == {"n1": 2, "n2": 2, "n3": 2}
    assert len(held.steps()) == 1
    assert [w["host"] for w in workers(on_slurm, "busy", "busy", "busy")] == ["n1", "n2", "n3"]
    on_slurm.release("all")
    assert exit_of(runner) == 0, output_of(on_slurm)
    assert_each_ended_once(on_slurm, 10)
    assert {start.job for start in starts(on_slurm)} == {held.job}
    wait_until(lambda: not held.steps(), "the step's end")
    assert on_slurm.cluster.queue("%T") == ["RUNNING"]


def test_a_batch_job_fills_the_cards_of_all_nodes(on_slurm):
    sweep(
        on_slurm,
        9,
        f"echo $SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES >>cards; {hold('all')}",
        "gpus: 1",
    )
    on_slurm.write("job.sh", '#!/bin/sh\nexec "$@"')
    asks = ["sbatch", "--wait", "-N4", "-c4", "--gres=gpu:2", "job.sh"]
    job = on_slurm.start("run", "c.yaml", prefix=asks)
    wait_until(lambda: len(on_slurm.lines("cards")) == 8, "eight tasks")
    assert sorted(on_slurm.lines("cards")) == [f"n{n}:{card}" for n in "1234" for card in "01"]
    on_slurm.release("all")
    assert exit_of(job) == 0
    assert_each_ended_once(on_slurm, 9)


def test_nodes_of_different_sizes_are_each_filled(on_slurm):
    uneven = Held(on_slurm, "-N2", "--ntasks=11")
    sweep(on_slurm, 12)
    uneven.start()
    on_slurm.wait_for_counts(running=11, queued=1)


def test_a_task_s_srun_keeps_to_its_own_node(on_slurm, held):
    on_slurm.campaign(
        """
        params: {n: {range: [6]}}
        run: echo $SLURMD_NODENAME $SLURM_JOB_NODELIST $(srun printenv SLURMD_NODENAME) >>seen
        """
    )
    held.run()
    assert [len(line.split()) for line in on_slurm.lines("seen")] == [3] * 6
    assert {len(set(line.split())) for line in on_slurm.lines("seen")} == {1}


def test_a_task_of_several_nodes_has_them_to_itself(on_slurm, held):
    on_slurm.campaign(
        f"""
        steps:
          wide:
            nodes: 2
            ranks: 2
            run: |
              scontrol show hostnames $SLURM_JOB_NODELIST >hosts
              srun printenv SLURMD_NODENAME >ranks.new; mv ranks.new ranks
              {hold("all")}
          narrow:
            needs: {{wide: started}}
            params: {{n: {{range: [6]}}}}
            run: echo $SLURMD_NODENAME >>others
        """
    )
    runner = held.start()
    on_slurm.wait_for_counts(running=1, done=6)
    ranks = wait_until(lambda: on_slurm.lines("ranks"), "the ranks")
    assert sorted(ranks) == sorted(on_slurm.lines("hosts") * 2)
    assert len(set(ranks)) == 2
    assert not set(on_slurm.lines("others")) & set(ranks)
    on_slurm.release("all")
    assert exit_of(runner) == 0


def test_on_local_keeps_to_this_machine(on_slurm, held):
    on_slurm.campaign("run: echo [$SLURMD_NODENAME] >>seen")
    held.run("--on", "local")
    assert on_slurm.lines("seen") == ["[]"]


def test_a_task_that_fits_on_no_node_says_so(on_slurm, held):
    on_slurm.campaign("cpus: 3\nrun: 'true'")
    held.run(expect=1)
    assert "it asks for 3 CPUs, and n1 has 2" in on_slurm.tasks()[0]["reason"]


def test_ctrl_c_ends_the_tasks_as_on_one_machine(on_slurm, held):
    sweep(on_slurm, 7)
    runner = held.start()
    starts(on_slurm, 6)
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert on_slurm.counts() == {"cancelled": 6, "pending": 1}
    assert not any(is_alive(start.pid) for start in starts(on_slurm))
    wait_until(lambda: not held.steps(), "the step's end")


def test_a_new_runner_takes_over_the_step(on_slurm, held):
    sweep(on_slurm, 9)
    first = held.start()
    starts(on_slurm, 6)
    crash(first)
    runner = held.start()
    wait_until(lambda: "adopting" in output_of(on_slurm), "the adoption")
    assert len(held.steps()) == 1
    on_slurm.release("all")
    assert exit_of(runner) == 0, output_of(on_slurm)
    assert len(starts(on_slurm)) == 9
    assert_each_ended_once(on_slurm, 9)


def test_a_killed_worker_is_started_anew_and_the_others_go_on(on_slurm, held):
    sweep(on_slurm, 6)
    runner = held.start()
    victim = starts(on_slurm, 6)[0]
    kill_worker_of(victim)
    assert [start.node for start in starts(on_slurm, 8)[6:]] == [victim.node] * 2
    on_slurm.release("all")
    assert exit_of(runner) == 0, output_of(on_slurm)
    assert_each_ended_once(on_slurm, 6)


def test_the_other_nodes_take_over_from_one_that_is_lost(on_slurm, held):
    sweep(on_slurm, 6)
    runner = held.start()
    starts(on_slurm, 6)
    with on_slurm.cluster.without("n3"):
        on_slurm.wait_for_counts(running=4, queued=2)
        on_slurm.release("all")
        assert exit_of(runner) == 0, output_of(on_slurm)
    assert_each_ended_once(on_slurm, 6)
    assert per_node(on_slurm)["n3"] == 2


def assert_only_the_end_is_told(project, runner):
    assert exit_of(runner) == 1, output_of(project)
    assert project.counts() == {"pending": 6}
    since_the_start = output_of(project).partition("has 2 CPUs")[2]
    warnings = [line for line in since_the_start.splitlines() if line.startswith("warning")]
    assert warnings == ["warning: the allocation is at its end"]


def test_a_task_that_exits_with_0_as_the_allocation_is_cancelled_is_not_done(on_slurm, held):
    sweep(on_slurm, 6, f"trap 'exit 0' TERM; echo >>ready; {hold('all')}")
    runner = held.start()
    wait_for_lines(on_slurm, "ready", 6)
    on_slurm.cluster.call("scancel", held.job)
    assert_only_the_end_is_told(on_slurm, runner)


def test_no_node_is_blamed_for_an_allocation_that_slurm_has_forgotten(on_slurm, held):
    sweep(on_slurm, 6)
    runner = held.start()
    starts(on_slurm, 6)
    runner.send_signal(signal.SIGSTOP)
    on_slurm.cluster.call("scancel", held.job)
    every_job = ["squeue", "-h", "--states=all", "-o%A"]
    wait_until(lambda: held.job not in on_slurm.cluster.call(*every_job).split(), "oblivion")
    runner.send_signal(signal.SIGCONT)
    assert_only_the_end_is_told(on_slurm, runner)


def test_tasks_save_as_the_allocation_ends_and_the_next_one_resumes(on_slurm):
    sweep(on_slurm, 2, SAVER, "checkpoint: true")
    first = Held(on_slurm, "-N2", "--time=1")
    on_slurm.cluster.call("scontrol", "update", f"JobId={first.job}", "EndTime=now+15")
    assert "the allocation is at its end" in first.run(expect=1).stderr
    assert on_slurm.counts() == {"pending": 2}
    Held(on_slurm, "-N2").run()
    assert len(starts(on_slurm)) == 4
    assert_each_ended_once(on_slurm, 2)


def test_the_next_allocation_goes_on_from_a_job_that_was_ended_with_its_runner(on_slurm):
    on_slurm.write("train.py", TRAINER)
    sweep(on_slurm, 2, "python3 train.py $MUSTER_DIR", "checkpoint: true\ncpus: 1")
    on_slurm.write("job.sh", '#!/bin/sh\nexec "$@"')
    asks = ["sbatch", "-N2", "job.sh"]
    on_slurm.muster("run", "c.yaml", prefix=asks)
    wait_for_lines(on_slurm, "started", 2)
    on_slurm.cluster.call("scancel", starts(on_slurm)[0].job)
    wait_until(lambda: not on_slurm.cluster.queue(), "the first job's end")
    on_slurm.muster("run", "c.yaml", prefix=asks)
    on_slurm.wait_for_counts(done=2)
    assert_each_ended_once(on_slurm, 2)


@pytest.mark.parametrize(
    ("layout", "cards"),
    [
        ("--ntasks-per-node=2 --gpus-per-task=1", 4),
        ("--gpus=3 --ntasks=4", 3),
        ("--gpus=4 --ntasks-per-gpu=1 --mem-per-cpu=1G", 4),
    ],
)
def test_all_cards_are_used_however_they_were_asked_for(on_slurm, layout, cards):
    sweep(on_slurm, 5, more="gpus: 1")
    Held(on_slurm, "-N2", *layout.split()).start()
    on_slurm.wait_for_counts(running=cards, queued=5 - cards)


def test_each_node_keeps_to_its_memory(on_slurm):
    sweep(on_slurm, 5, more="memory: 2G")
    Held(on_slurm, "-N2", "-c8", "--mem=5G").start()
    on_slurm.wait_for_counts(running=4, queued=1)


@pytest.mark.parametrize("asks", ["cpus: 1", "cpus: 2", "gpus: 2"])
def test_two_runs_in_one_allocation_take_turns(on_slurm, held, asks):
    slots = "1 2" if asks == "cpus: 1" else "1"
    campaign = f"""
        params: {{n: {{range: [5]}}}}
        {asks}
        run: |
          for slot in {slots} none; do
            exec 9>$SLURMD_NODENAME.$slot; flock -n 9 && break
          done
          echo $slot >>slots; sleep 0.5
        """
    runners = [
        on_slurm.start("run", on_slurm.write(f, campaign), env=held.env)
        for f in ("a.yaml", "b.yaml")
    ]
    assert [exit_of(runner) for runner in runners] == [0, 0], output_of(on_slurm)
    assert len(on_slurm.lines("slots")) == 10
    assert "none" not in on_slurm.lines("slots")


@pytest.mark.parametrize(("step", "nodes"), [("-N1 -n1", 1), ("-N3 -n3 --pty", 3)])
def test_only_a_shell_s_step_reaches_the_other_nodes(on_slurm, held, step, nodes):
    sweep(on_slurm, 12, "sleep 1")
    terminal, its_other_end = os.openpty()
    srun = ["srun", *step.split(), "sh", "-c", '[ $SLURM_PROCID != 0 ] || exec "$@" -q', "sh"]
    runner = on_slurm.start(
        "run", "c.yaml", prefix=srun, env=held.env, stdin=its_other_end, stdout=its_other_end
    )
    assert exit_of(runner) == 0, output_of(on_slurm)
    os.close(terminal)
    os.close(its_other_end)
    assert len(per_node(on_slurm)) == nodes


def test_a_step_that_forgets_its_cards_is_told(on_slurm, held):
    sweep(on_slurm, 1, "true")
    assert "are hidden from step 'main'" in held.run().stderr


def test_each_run_of_a_sweep_file_gets_a_card(on_slurm, held):
    on_slurm.write("train.py", "")
    on_slurm.campaign("program: train.py\nmethod: grid\nparameters: {lr: {values: [1, 2]}}")
    planned = json.loads(held.run("--dry-run", "--json").stdout)["tasks"]
    assert [task["gpus"] for task in planned] == [1, 1]

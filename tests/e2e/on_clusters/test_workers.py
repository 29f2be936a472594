"""`--workers N`: long jobs that take tasks as they have room."""

import collections

import pytest
from fake_gpus import Card
from gpu_scene import SEEN, Scene
from harness import hold, wait_until
from mishaps import exit_of, output_of
from serving import serve
from workers import assert_each_ended_once, starts, sweep, workers

TWO_OF_TWO = ("--workers", 2, "--per-worker", "cpus=2")


def test_a_few_jobs_run_all_tasks_and_then_leave(on_either):
    sweep(on_either, 40)
    runner = on_either.start_run(*TWO_OF_TWO)
    listed = workers(on_either, "busy", "busy")
    on_either.wait_for_counts(running=4, queued=36)
    wait_until(lambda: [w["tasks"] for w in workers(on_either, "busy", "busy")] == [2, 2])
    assert {(worker["cpus"], worker["gpus"]) for worker in listed} == {(2, 0)}
    page = on_either.muster("status").stdout
    assert "36 tasks of main: waiting for room at a worker" in page
    served = serve(on_either, "c.yaml")
    for text in [page, served.get("/update")]:
        assert all(worker["job"] in text and worker["host"] in text for worker in listed)
        assert "2/2" in text and "waiting for room at a worker" in text
    served.stop()
    assert len(on_either.cluster.queue()) == 2
    on_either.release("all")
    assert exit_of(runner) == 0, output_of(on_either)
    assert_each_ended_once(on_either, 40)
    assert {task["job"] for task in on_either.tasks()} == {worker["job"] for worker in listed}
    assert not list(on_either.path.glob("runs/c/.muster/jobs/workers*"))
    wait_until(lambda: not on_either.cluster.queue(), "the workers to leave")


def test_a_slow_task_holds_up_no_other(on_slurm):
    sweep(on_slurm, 30, f"[ {{{{n}}}} != 0 ] || {hold('slow')}")
    runner = on_slurm.start_run("--workers", 1, "--per-worker", "cpus=2")
    on_slurm.wait_for_counts(running=1, done=29)
    on_slurm.release("slow")
    assert exit_of(runner) == 0


def test_quick_tasks_that_wait_behind_slow_ones_move_to_a_free_worker(on_slurm):
    sweep(on_slurm, 300, f"[ {{{{n}}}} != 200 ] || {hold('slow')}")
    runner = on_slurm.start_run("--workers", 2, "--per-worker", "cpus=1")
    on_slurm.wait_for_counts(running=1, done=299)
    on_slurm.release("slow")
    assert exit_of(runner) == 0
    assert_each_ended_once(on_slurm, 300)


def test_there_are_no_more_workers_than_the_work_needs(on_slurm):
    sweep(on_slurm, 3, "true")
    on_slurm.run("--workers", 4)
    assert len({start.job for start in starts(on_slurm)}) == 1


def test_a_search_needs_no_job_for_a_trial(on_slurm):
    on_slurm.campaign(
        """
        samples: 14
        search: {metric: loss, goal: min}
        params: {x: {uniform: [0, 1]}}
        run: echo loss {{x}}
        metrics: {loss: 'loss (\\S+)'}
        """
    )
    on_slurm.run("--workers", 1, "--per-worker", "cpus=2")
    tasks = on_slurm.tasks()
    assert len(tasks) == 14
    assert len({task["job"] for task in tasks}) == 1


def test_trainings_leave_room_for_the_follower_that_stops_them(on_slurm):
    on_slurm.campaign(
        """
        params: {n: [1, 2, 3]}
        steps:
          train:
            run: for i in 1 2 3; do echo $i >{{dir}}/ckpt-$i; done; sleep 600
            stop: {metric: judge.error, goal: min, patience: 2}
          judge:
            follow: {step: train, files: "ckpt-*"}
            run: echo error $(cat {{file}})
            metrics: {error: 'error (\\S+)'}
        """
    )
    on_slurm.run("--workers", 1, "--per-worker", "cpus=2")
    assert on_slurm.counts() == {"stopped": 3, "done": 9}
    assert len({task["job"] for task in on_slurm.tasks()}) == 1


def test_cards_are_packed_by_measurement(on_slurm):
    scene = Scene(on_slurm, [Card("24G")] * 2)
    on_slurm.campaign(
        f"""
        params: {{n: {{range: [8]}}}}
        gpu_memory: auto
        run: gpu_task alloc 6G {SEEN} wait-for {{{{ 'all.go' if n else 'c.yaml' }}}}
        """
    )
    runner = on_slurm.start_run("--workers", 1, "--per-worker", "cpus=8,gpus=1")
    on_slurm.wait_for_counts(done=1, running=3, queued=4)
    scene.finish(runner)
    assert scene.most_at_once() == 3
    assert "need 6 GiB of GPU memory" in output_of(on_slurm)


def test_each_task_sees_its_own_card_and_one_without_sees_none(on_slurm):
    on_slurm.campaign(
        f"""
        params: {{n: [1, 2]}}
        steps:
          train: {{gpus: 1, run: "echo $CUDA_VISIBLE_DEVICES >>cards; {hold("all")}"}}
          plot: {{needs: train, run: 'echo "[$CUDA_VISIBLE_DEVICES]" >>none'}}
        """
    )
    runner = on_slurm.start_run("--workers", 1, "--per-worker", "gpus=2")
    wait_until(lambda: sorted(on_slurm.lines("cards")) == ["0", "1"], "both cards in use")
    on_slurm.release("all")
    assert exit_of(runner) == 0
    assert on_slurm.lines("none") == ["[]", "[]"]
    assert len({task["job"] for task in on_slurm.tasks()}) == 1


def test_a_step_that_needs_other_jobs_gets_them_within_the_limit(on_slurm):
    on_slurm.campaign(
        """
        steps:
          prepare: {run: "echo $SLURM_JOB_PARTITION >>seen"}
          train: {needs: prepare, gpus: 1, run: "echo $CUDA_VISIBLE_DEVICES >>seen"}
          test: {needs: train, slurm: {partition: short}, run: "echo $SLURM_JOB_PARTITION >>seen"}
        """
    )
    on_slurm.run("--workers", 1)
    assert on_slurm.lines("seen") == ["main", "0", "short"]


def test_a_worker_fills_a_node_that_it_is_given_whole(on_slurm):
    on_slurm.write(".config/muster/config.yaml", "slurm: {exclusive: true, workers: 1}")
    sweep(on_slurm, 9, more="memory: 2G\ngpus: 1/4")
    runner = on_slurm.start_run()
    on_slurm.wait_for_counts(running=8, queued=1)
    on_slurm.release("all")
    assert exit_of(runner) == 0


def test_an_idle_worker_leaves_and_another_comes_for_later_work(on_slurm):
    on_slurm.campaign(
        f"""
        steps:
          first:
            params: {{n: [0, 1]}}
            run: {hold("both")}; [ {{{{n}}}} = 0 ] || {hold("one")}
          second: {{needs: first, repeats: 2, run: "{hold("all")}"}}
        """
    )
    runner = on_slurm.start_run("--workers", 2, "--per-worker", "cpus=1,idle=1s")
    workers(on_slurm, "busy", "busy")
    on_slurm.release("both")
    wait_until(lambda: len(on_slurm.cluster.queue()) == 1, "the idle worker to leave")
    on_slurm.release("one")
    on_slurm.wait_for_counts(done=2, running=2)
    on_slurm.release("all")
    assert exit_of(runner) == 0
    assert "warning" not in output_of(on_slurm)


@pytest.mark.parametrize("size", [(), ("--per-worker", "cpus=4")])
def test_a_client_finds_room_beside_its_server(on_slurm, size):
    on_slurm.campaign(
        f"""
        params: {{n: [0, 1]}}
        steps:
          server: {{cpus: 2, run: "{hold("all")}"}}
          client: {{needs: {{server: started}}, repeats: 3, run: "true"}}
        """
    )
    runner = on_slurm.start_run("--workers", 2, *size)
    on_slurm.wait_for_counts(running=2, done=6)
    jobs = collections.defaultdict(set)
    for task in on_slurm.tasks():
        jobs[task["params"]["n"]].add(task["job"])
    assert [len(of_one) for of_one in jobs.values()] == [1, 1]
    assert len(on_slurm.cluster.queue()) == (2 if size else 1)
    on_slurm.release("all")
    assert exit_of(runner) == 0


def test_a_run_keeps_its_workers_until_it_is_told_otherwise(on_slurm):
    sweep(on_slurm, 3, "true")
    on_slurm.run("--workers", 1, "--per-worker", "cpus=3")
    again = ("run", "c.yaml", "--redo", "all", "--dry-run")
    assert "# 1 worker for step" in (shown := on_slurm.muster(*again).stdout)
    assert "--cpus-per-task=3" in shown
    assert "3 tasks in 1 job" in on_slurm.muster(*again, "--workers", 0).stdout


@pytest.mark.parametrize(
    ("asks", "options", "words"),
    [
        ("time: 30m", (), ["--time=0-02:08:00", "--cpus-per-task=8", "--array=0-1"]),
        ("time: 30s\nslurm: {partition: short}", (), ["--time=0-00:02:00"]),
        ("gpus: 1/3\nmemory: 1G", (), ["--gres=gpu:1", "--cpus-per-task=3", "--mem=3072M"]),
        ("slurm: {mem: 4G}", (), ["--cpus-per-task=1 ", "--mem=4G"]),
        (
            "gpus: 1\nslurm: {gres: 'gpu:a100:1', cpus-per-task: 2, time: '10'}",
            ("--per-worker", "gpus=2,cpus=8,time=12h"),
            ["--gres=gpu:a100:2 ", "--cpus-per-task=8", "--time=0-12:00:00"],
        ),
        ("cpus: 4", ("--per-worker", "cpus=2,time=5h"), ["--cpus-per-task=4", "--time=0-05:00"]),
    ],
)
def test_a_dry_run_shows_the_size_of_the_workers(on_slurm, asks, options, words):
    sweep(on_slurm, 100, more=asks)
    shown = on_slurm.run("--workers", 2, "--dry-run", *options).stdout
    assert [word for word in words if word not in shown] == []
    assert not (on_slurm.path / "runs").exists()


def test_a_task_s_srun_gets_its_ranks(on_slurm):
    on_slurm.campaign("ranks: 2\nparams: {n: [1, 2]}\nrun: srun sh -c 'echo $SLURM_PROCID >>ranks'")
    on_slurm.run("--workers", 1)
    assert sorted(on_slurm.lines("ranks")) == ["0", "0", "1", "1"]


def test_a_task_of_several_nodes_is_refused_before_anything_runs(on_slurm):
    on_slurm.campaign("nodes: 2\nrun: srun true")
    assert "without workers" in on_slurm.run("--workers", 1, expect=2).stderr


def test_a_worker_leaves_alone_the_cards_that_it_has_not_asked_for(on_slurm):
    Scene(on_slurm, [Card()] * 2)
    on_slurm.campaign(
        "steps: {prepare: {run: 'true'}, train: {needs: prepare, gpus: 1, run: 'true'}}"
    )
    on_slurm.run("--workers", 1)
    assert len({task["job"] for task in on_slurm.tasks()}) == 2


def test_halving_cuts_tasks_short_within_one_job(on_slurm):
    on_slurm.campaign(
        """
        params: {n: [1, 2, 3]}
        run: echo loss {{n}}; [ {{n}} = 1 ] || sleep 600
        metrics: {loss: 'loss (\\S+)'}
        stop: {metric: loss, goal: min, halving: {first: 1, factor: 3}}
        """
    )
    on_slurm.run("--workers", 1)
    assert [task["state"] for task in on_slurm.tasks()] == ["done", "stopped", "stopped"]
    assert len({task["job"] for task in on_slurm.tasks()}) == 1


def test_a_detached_run_goes_on_by_the_rules_for_a_network(on_slurm):
    sweep(on_slurm, 20, "true")
    on_slurm.env["MUSTER_FILESYSTEM"] = "network"
    on_slurm.run(*TWO_OF_TWO, "--detach")
    on_slurm.muster("status", "--watch")
    assert_each_ended_once(on_slurm, 20)


def test_a_secret_reaches_a_task_and_not_its_worker_s_mailbox(on_slurm):
    secret = "hf_0123456789abcdefghij"
    on_slurm.env["HF_TOKEN"] = secret
    command = f"echo {{{{key}}}} >seen; {hold('all')}"
    runner = on_slurm.start(
        "run", "--on=slurm", "--workers=1", "-p", f"key={secret}", "--", command
    )
    assert wait_until(lambda: on_slurm.lines("seen"), "the task") == [secret]
    (mailbox,) = on_slurm.path.glob("runs/*/.muster/jobs/workers-slurm/*.orders")
    assert "HF_TOKEN" in mailbox.read_text()
    assert secret not in mailbox.read_text()
    on_slurm.release("all")
    assert exit_of(runner) == 0

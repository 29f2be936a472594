"""`stall`, `max_failures`, and memory that depends on the attempt."""

import pytest
from harness import hold, wait_until
from mishaps import exit_of, output_of

GIVEN = "${SLURM_MEM_PER_NODE:-$(sed -n 's/^RequestMemory = //p' $_CONDOR_JOB_AD)}"


def test_a_job_ends_a_task_that_has_stalled(on_either):
    on_either.campaign("stall: 2s\nrun: sleep 999")
    on_either.run(expect=1)
    assert on_either.tasks()[0]["reason"].startswith("stalled")


@pytest.mark.parametrize("options", [[], ["--detach"]])
def test_a_retry_is_a_job_with_more_memory(on_either, options):
    on_either.campaign(f"""
        memory: "{{{{ attempt }}}}G"
        retries: 1
        run: |
          echo {{{{muster.memory_mb}}}} {GIVEN} >>given
          test {{{{attempt}}}} = 2
    """)
    on_either.run(*options)
    on_either.wait_for_counts(done=1)
    assert on_either.lines("given") == ["1024 1024", "2048 2048"]


def test_a_retry_that_no_node_can_hold_fails_and_keeps_no_other_task_from_running(on_either):
    on_either.campaign("""
        params: {n: [1]}
        memory: "{{ 1000 ** (attempt - 1) }}G"
        retries: 3
        run: test {{n}} = 2
    """)
    on_either.run(expect=1)
    assert "refuses a retry with 1000 GiB of memory" in on_either.tasks()[0]["reason"]
    on_either.run("-p", "n=1,2", expect=1)
    assert on_either.counts() == {"failed": 1, "done": 1}


def test_a_retry_that_slurm_takes_and_can_never_start_fails(on_slurm):
    partition = ["PartitionName=small", "Nodes=ALL", "MaxMemPerNode=1500"]
    on_slurm.cluster.call("scontrol", "create", *partition)
    on_slurm.campaign("memory: '{{attempt}}G'\nretries: 3\nslurm: {partition: small}\nrun: 'false'")
    on_slurm.run(expect=1)
    [task] = on_slurm.tasks()
    assert (task["attempts"], "for a retry, can never start" in task["reason"]) == (1, True)
    wait_until(lambda: not on_slurm.cluster.queue(), "an empty queue")


def test_max_failures_takes_back_the_jobs_that_wait(on_either):
    waits = "slurm: {begin: now+1hour}, htcondor: {requirements: 'false'}"
    on_either.campaign(f"""
        max_failures: 1
        steps:
          waits: {{params: {{n: [1, 2, 3]}}, run: "echo {{{{n}}}}", {waits}}}
          runs: {{run: "{hold("all")}"}}
          fails: {{run: "{hold("failure")}; false"}}
    """)
    runner = on_either.start_run()
    wait_until(lambda: [task["state"] for task in on_either.tasks_or_none()][3:] == ["running"] * 2)
    on_either.release("failure")
    on_either.wait_for_counts(pending=3, running=1, failed=1)
    on_either.release("all")
    assert exit_of(runner) == 1
    assert "'max_failures' lets nothing more start" in output_of(on_either)
    assert on_either.counts() == {"pending": 3, "done": 1, "failed": 1}
    wait_until(lambda: not on_either.cluster.queue(), "an empty queue")

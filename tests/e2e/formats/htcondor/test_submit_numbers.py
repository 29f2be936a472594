"""A job keeps its Cluster.Process, and no other job gets it."""

from submit_files import planned, run_job, write_job

NAMED = "arguments = $(x) $(JobId)\noutput = $(Cluster).$(Process).out"


def launch(project, queue, *args):
    write_job(project, "echo $1", NAMED, queue)
    assert "stale" not in run_job(project, *args).stderr


def outputs(project):
    return {path.stem: path.read_text().strip() for path in project.path.glob("*.out")}


def test_an_inserted_job_gets_a_process_of_its_own(project):
    launch(project, "queue x in a c")
    launch(project, "queue x in a b c d")
    assert outputs(project) == {"1.0": "a", "1.1": "c", "1.2": "b", "1.3": "d"}


def test_a_job_in_the_place_of_another_gets_the_next_cluster(project):
    launch(project, "queue x in a b")
    launch(project, "queue x in a c")
    launch(project, "queue x in a b")
    launch(project, "queue x in d", "--new")
    assert outputs(project) == {"1.0": "a", "1.1": "b", "2.1": "c", "3.0": "d"}


def test_another_macro_on_the_command_line_is_another_cluster(project):
    launch(project, "queue 2", "x=a")
    assert [task["argv"][2] for task in planned(project, "x=b")] == ["2.0", "2.1"]
    launch(project, "queue 2", "x=b")
    launch(project, "queue 3", "x=a")
    assert outputs(project) == {"1.0": "a", "1.1": "a", "1.2": "a", "2.0": "b", "2.1": "b"}


def test_a_job_keeps_its_number_when_a_macro_begins_to_vary(project):
    launch(project, "x = a\nqueue")
    launch(project, "x = a\nqueue\nx = b\nqueue")
    launch(project, "x = c\nqueue\nx = b\nqueue")
    assert outputs(project) == {"1.0": "a", "1.1": "b", "2.0": "c"}


def test_an_added_executable_does_not_take_the_cluster_of_another_run(project):
    launch(project, "queue x in a", "--dir", "runs/one")
    launch(project, "queue x in b", "--dir", "runs/two")
    launch(project, "queue x in a\nexecutable = ./job.sh\nqueue x in c", "--dir", "runs/one")
    assert outputs(project) == {"1.0": "a", "2.0": "b", "3.0": "c"}


def test_a_run_without_a_record_of_its_numbers_goes_by_the_order(project):
    launch(project, "queue x in a b")
    (project.path / "runs/job/.muster/job-numbers").unlink()
    launch(project, "queue x in a b c")
    assert outputs(project) == {"1.0": "a", "1.1": "b", "1.2": "c"}

"""A card that makes tasks fail is set aside, and what it has cost them is given back."""

import pytest
from fake_gpus import Card
from gpu_scene import HOLD, SEEN, TWO_CARDS, Scene, leave, sweep
from harness import wait_until
from mishaps import exit_of, output_of, wait_for_lines

ECC = "CUDA error: uncorrectable ECC error encountered"


def on_broken_card(project, words="", retries=0, more=""):
    """Six tasks, which fail at once on card 1, and on card 0 wait for the test."""
    project.campaign(
        f"""
        params: {{n: {{range: [0, 6]}}}}
        steps:
          train:
            gpus: 1
            retries: {retries}
            run: |
              echo {{{{n}}}} >> on-$CUDA_VISIBLE_DEVICES
              if [ $CUDA_VISIBLE_DEVICES = 1 ]; then echo '{words}' >&2; exit 1; fi
              gpu_task {HOLD}
          score: {{needs: train, run: "true"}}
          report: {{needs: score, over: [], run: "true"}}
          {more}
        """
    )


@pytest.mark.parametrize(("words", "retries"), [(ECC, 0), ("", 0), ("", 2)])
def test_a_broken_card_costs_no_task_and_is_named(project, words, retries):
    scene = Scene(project, TWO_CARDS)
    on_broken_card(project, words, retries)
    runner = scene.start()
    wait_until(lambda: "5" in project.lines("on-1"))
    scene.wait_for_reason("tasks have failed on GPU 1")
    scene.finish(runner)
    assert project.counts() == {"done": 13}
    assert "GPU 1 is set aside" in output_of(project)
    assert sorted(project.lines("on-0")) == list("012345")


def test_a_fan_in_that_takes_failures_waits_for_what_runs_again(project):
    scene = Scene(project, TWO_CARDS)
    more = "all: {needs: {train: ended}, over: [], run: 'echo {{train.state}} > states'}"
    on_broken_card(project, more=more)
    runner = scene.start()
    scene.wait_for_reason("tasks have failed on GPU 1")
    scene.finish(runner)
    assert project.lines("states") == [" ".join(["done"] * 6)]


def test_settings_that_fail_anywhere_fail_and_cost_no_card(project):
    scene = Scene(project, TWO_CARDS)
    project.campaign(
        f"""
        params: {{n: {{range: [0, 8]}}}}
        gpus: 1
        run: echo {{{{n}}}} >> starts; test {{{{n}}}} = 0; gpu_task {HOLD}
        """
    )
    runner = scene.start()
    wait_for_lines(project, "starts", 8)
    project.release("all")
    assert exit_of(runner) == 1
    assert project.counts() == {"done": 1, "failed": 7}
    assert max(task["attempts"] for task in project.tasks()) == 2
    assert "set aside" not in output_of(project)


def test_an_outage_that_one_card_happens_to_meet_costs_no_task_and_no_card(project):
    scene = Scene(project, TWO_CARDS)
    project.campaign(
        f"""
        params: {{n: {{range: [0, 6]}}}}
        gpus: 1
        run: |
          if [ {{{{n}}}} = 0 ]; then gpu_task {HOLD}; fi
          echo $CUDA_VISIBLE_DEVICES >> cards; test -e all.go
        """
    )
    runner = scene.start()
    wait_until(lambda: output_of(project).count("it is to try another") == 3)
    scene.finish(runner)
    assert project.counts() == {"done": 6}
    assert "1" in project.lines("cards")[5:] and "set aside" not in output_of(project)


def test_a_card_on_which_tasks_hang_is_set_aside(project):
    scene = Scene(project, TWO_CARDS)
    project.campaign(
        """
        params: {n: {range: [0, 4]}}
        gpus: 1
        stall: 2s
        run: |
          if [ $CUDA_VISIBLE_DEVICES = 1 ]; then exec sleep 1000; fi
          until [ -e all.go ]; do echo waiting; sleep 0.05; done
        """
    )
    runner = scene.start()
    scene.wait_for_reason("tasks have failed on GPU 1")
    scene.finish(runner)
    assert project.counts() == {"done": 4}
    assert "GPU 1 is set aside" in output_of(project)


def test_a_card_gets_no_more_tasks_than_may_fail_until_the_moved_one_is_cancelled(project):
    scene = Scene(project, TWO_CARDS)
    project.campaign(
        f"""
        params: {{n: {{range: [0, 5]}}}}
        gpus: 1
        run: |
          echo {{{{n}}}} >> on-$CUDA_VISIBLE_DEVICES
          case {{{{n}}}} in 0) gpu_task {HOLD};; 4) ;; *) false;; esac
        """
    )
    runner = scene.start("--max-failures", 3)
    scene.wait_for_reason("tasks have failed on GPU 1")
    assert project.lines("on-1") == list("123")
    project.muster("cancel", "runs/c", 4)
    assert wait_for_lines(project, "on-1", 4) == list("1234")
    project.release("all")
    assert exit_of(runner) == 1


def test_a_port_that_is_taken_is_not_the_cards_fault(project):
    scene = Scene(project, TWO_CARDS)
    on_broken_card(project, "OSError: [Errno 98] Address already in use")
    runner = scene.start()
    wait_for_lines(project, "on-1", 5)
    project.release("all")
    assert exit_of(runner) == 1
    assert "GPU 1" not in output_of(project)


def test_a_card_in_exclusive_mode_is_not_shared_even_on_request(project):
    scene = Scene(project, [Card(quirks=["exclusive"])])
    stranger = scene.stranger("alloc 1G")
    sweep(project, 3, "gpus: 1/4", f"alloc 1G {SEEN}")
    runner = scene.start("--share-gpus")
    assert scene.wait_for_reason("GPU 0 is used by") == {"pending": 3}
    leave(stranger)
    scene.finish(runner)
    assert scene.most_at_once() == 1

"""The live views, as a real terminal shows them."""

import re
import shlex
import shutil
import subprocess
import tempfile

import pytest
from fake_gpus import Card, FakeGpus
from harness import BUILD, MUSTER, hold, wait_until

PIPELINE = f"""
    params: {{lr: [0.1, 0.01]}}
    steps:
      train:
        run: |
          echo loss=0.9; echo loss=0.25; echo loss=0.5
          echo 0.2 > {{{{dir}}}}/ckpt-1; echo 0.3 > {{{{dir}}}}/ckpt-2
          {hold("all")}
        metrics: {{loss: 'loss=(.*)'}}
      validate:
        follow: {{step: train, files: "ckpt-*"}}
        run: cat {{{{file}}}}
        max_parallel: 1
        metrics: {{error: '(.+)'}}
      test:
        needs: validate
        run: "true"
"""


class Screen:
    """A tmux server of its own, with one window."""

    def __init__(self, project, socket):
        self._project = project
        self._socket = socket

    def _tmux(self, *args):
        return subprocess.run(
            ["tmux", "-S", self._socket, "-f", "/dev/null", *map(str, args)],
            cwd=self._project.path,
            env={**self._project.env, "SHELL": "/bin/sh"},
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def open(self, *args, columns=80, rows=24):
        command = shlex.join([MUSTER, *map(str, args)]) + "; echo exit=$?; exec cat"
        self._tmux("new-session", "-d", "-x", columns, "-y", rows, command)

    def resize(self, columns, rows):
        self._tmux("resize-window", "-x", columns, "-y", rows)

    def text(self):
        """With wrapped lines joined, so that a line which is too wide shows as such."""
        return self._tmux("capture-pane", "-p", "-J")

    def wait_for(self, *patterns):
        def shown():
            text = self.text()
            return all(re.search(pattern, text) for pattern in patterns) and text

        return wait_until(shown, patterns)


@pytest.fixture
def screen(project):
    if shutil.which("tmux") is None:
        pytest.skip("tmux is not installed")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        yield Screen(project, f"{folder}/socket")


def open_view(project, screen, view, *options, **size):
    if view == "run":
        screen.open("run", "c.yaml", *options, **size)
    else:
        project.run("--detach", *options)
        screen.open("status", "--watch", **size)


def widest(text):
    return max(len(line.rstrip()) for line in text.splitlines() if not line.startswith(("[", "c:")))


@pytest.mark.parametrize("view", ["run", "watch"])
def test_each_experiment_has_a_row_with_the_latest_and_best_of_each_step(project, screen, view):
    project.campaign(PIPELINE)
    open_view(project, screen, view, "-j", 4)
    screen.wait_for(
        r"train: loss.* validate: error.* test",
        r"lr=0\.1 +> \S+ 0\.5 \(0\.25\) +2/2 0\.3 \(0\.2\) +\.",
        r"lr=0\.01 +> \S+ 0\.5 \(0\.25\) +2/2 0\.3 \(0\.2\) +\.",
    )
    project.release("all")
    assert "(0.25)" not in screen.wait_for("8 done", "exit=0")


@pytest.mark.parametrize("view", ["run", "watch"])
def test_a_search_shows_its_best_so_far(project, screen, view):
    project.campaign(f"""
        params: {{x: {{uniform: [0, 1]}}}}
        samples: 9
        search: {{metric: loss, goal: min, start: [{{x: 0.5}}, {{x: 0.25}}, {{x: 0.125}}]}}
        run: echo loss={{{{x}}}}; test {{{{x}}}} != 0.125 || {hold("all")}
        metrics: {{loss: 'loss=(.*)'}}
    """)
    open_view(project, screen, view, "-j", 1)
    screen.wait_for("2 of 9 trials", r"best.* 0\.25.*x=0\.25")


@pytest.mark.parametrize("view", ["run", "watch"])
def test_each_gpu_has_a_bar(project, screen, view):
    gpus = FakeGpus(BUILD, project.path / "gpus", [Card("20G"), Card("20G", quirks=["no-memory"])])
    project.env.update(gpus.env)
    project.campaign(f"gpus: 1\nrun: {gpus.task} alloc 10G load 70 wait-for all.go")
    open_view(project, screen, view)
    screen.wait_for(
        r"GPU 0 \[#{10}\.{10}\] +70% +10\.0/20 GiB +1 task", r"GPU 1 \[\?+\].* \?/\? GiB"
    )


@pytest.mark.parametrize("view", ["run", "watch"])
def test_5000_tasks_on_8_gpus_fit_a_small_screen_with_what_matters_on_it(project, screen, view):
    gpus = FakeGpus(BUILD, project.path / "gpus", [Card()] * 8)
    project.env.update(gpus.env)
    project.campaign(f"""
        params: {{n: {{range: 5000}}}}
        gpus: 1
        run: |
          test {{{{n}}}} != 3
          test {{{{n}}}} -lt 40 || {hold("all")}
    """)
    open_view(project, screen, view, "-j", 3)
    text = screen.wait_for("39 done, 1 failed, 3 running", r"n=3 +failed", r"n=42 +>", "GPU 7")
    assert re.search(r"40/5,000", text)
    assert re.search(r"and 4,9\d\d more experiments", text)
    assert widest(text[text.index("40/5,000") :]) <= 80


def test_long_labels_give_up_their_names_before_their_values(project, screen):
    names = ["learning_rate", "weight_decay", "warmup_steps", "label_smoothing", "random_state"]
    project.campaign(
        f"params: {{{', '.join(f'{name}: [1, 2]' for name in names)}}}\nrun: {hold('all')}"
    )
    open_view(project, screen, "run", "-j", 2)
    screen.wait_for(r"\n1 1 1 1 1 +>", r"\n1 1 1 1 2 +>")


@pytest.mark.parametrize("view", ["run", "watch"])
def test_a_resize_leaves_one_whole_view(project, screen, view):
    project.campaign(PIPELINE)
    open_view(project, screen, view, "-j", 4, columns=120, rows=40)
    screen.wait_for(r"(?s)(2/2 0\.3 \(0\.2\).*){2}")
    screen.resize(44, 24)
    text = screen.wait_for(r"\n +train +validate +test", r"lr=0\.01 +> \S+ +2/2 +\.")
    assert text.count("4 done, 2 running") == 1
    assert widest(text[text.index("4 done, 2 running") :]) <= 44
    screen.resize(100, 30)
    assert screen.wait_for(r"lr=0\.01 .*\(0\.25\)").count("4 done, 2 running") == 1


@pytest.mark.parametrize("view", ["run", "watch"])
def test_a_task_that_has_gone_quiet_is_named(project, screen, view):
    # Suspending a process stops the clock, so that the task never stalls.
    project.campaign("""
        stall: 8s
        run: until test -e {{dir}}/.usage.quiet; do sleep 1; done; kill -STOP $$
    """)
    open_view(project, screen, view)
    screen.wait_for(r"quiet for \S+: task 1 \(main\)")

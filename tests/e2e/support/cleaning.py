"""What the tests of `muster clean` share."""

import json
import os
import pty
import select
import subprocess

from harness import PATIENCE

# Shell text that writes a checkpoint of 100 kB.
SAVE = "head -c 100000 /dev/urandom > {{dir}}/model.pt"


def sweep(project, params="{lr: [1, 2, 3]}", loss="{{lr}}", then="true", more=""):
    """Writes a campaign whose step `train` saves a model and prints a loss. `more` has steps."""
    project.campaign(
        f"""
        params: {params}
        steps:
          train:
            run: |
              {SAVE}
              echo loss={loss}
              {then}
            metrics: {{loss: 'loss=(\\S+)'}}
          {more}
        """
    )


def clean(project, *args, **options):
    """Removes without asking, and gives the JSON."""
    return json.loads(project.muster("clean", *args, "--yes", "--json", **options).stdout)


def room(project, *args):
    return json.loads(project.muster("clean", *args, "--json").stdout)["room"]


def with_model(project, step="train"):
    """The ids of the step's tasks that still have their model."""
    models = project.path.glob(f"runs/c/{step}/*/model.pt")
    return sorted(int(model.parent.name.partition("_")[0]) for model in models)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


class Dialogue:
    """`muster clean` on a terminal."""

    def __init__(self, project, *args):
        self._terminal, other_end = pty.openpty()
        ends = {"stdin": other_end, "stdout": other_end, "stderr": subprocess.STDOUT}
        self._process = project.start("clean", *args, **ends)
        os.close(other_end)
        self.shown = ""

    def _read(self):
        assert select.select([self._terminal], [], [], PATIENCE)[0], self.shown
        try:
            text = os.read(self._terminal, 4096).decode()
        except OSError:  # The other end has closed.
            text = ""
        self.shown += text
        return text

    def wait_for(self, question):
        while question not in self.shown:
            assert self._read(), self.shown

    def answer(self, question, text):
        self.wait_for(question)
        os.write(self._terminal, f"{text}\n".encode())

    def end(self):
        """Gives the exit status."""
        while self._read():
            pass
        os.close(self._terminal)
        return self._process.wait(PATIENCE)

"""What the tests of pipelines need: a training with a follower, and ways to look at them."""

from pathlib import Path

from harness import wait_until

# Shell text by which a follower adds its checkpoint's name and content to the file "seen".
NOTE_FILE = 'echo "$(basename {{file}})=$(cat {{file}})" >> seen'


def save(*numbers):
    """Shell text that writes these checkpoints, each holding its number."""
    return "; ".join(f"echo {n} > {{{{dir}}}}/ckpt-{n}" for n in numbers)


def until_lines(name, count):
    """Shell text that waits until a file has so many lines."""
    return f'until [ -e {name} ] && [ "$(wc -l < {name})" -ge {count} ]; do sleep 0.02; done'


def followed(project, train, follow="files: ckpt-*", validate=NOTE_FILE, more=""):
    """Writes a campaign of two steps. `more` is a line for the second."""
    project.campaign(
        f"""
        steps:
          train:
            run: |
              {train}
          validate:
            follow: {{step: train, {follow}}}
            max_parallel: 1
            run: |
              {validate}
            {more}
        """
    )


def edit(project, old, new):
    text = (project.path / "c.yaml").read_text()
    assert old in text
    project.campaign(text.replace(old, new))


def append(project, text):
    project.campaign((project.path / "c.yaml").read_text() + text)


def tasks_of(project, step, *args):
    return [task for task in project.tasks(*args) if task["step"] == step]


def states_of(project, step, *args):
    return [task["state"] for task in tasks_of(project, step, *args)]


def folder_of(project, step):
    (task,) = tasks_of(project, step)
    return Path(task["dir"])


def wait_for_file(project, name):
    wait_until((project.path / name).exists, name)

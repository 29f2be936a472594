"""Tab, pressed in real shells."""

import contextlib
import os
import pty
import subprocess
import threading
from pathlib import Path

import pytest
from harness import PATIENCE
from installing import commands_of, install, need, options_in

# What is typed before Tab, and what the line is afterwards.
LINES = {
    "muster stat": "muster status",
    "muster help can": "muster help cancel",
    "muster run --dry": "muster run --dry-run",
    "muster run --on sl": "muster run --on slurm",
    "muster run --on=ht": "muster run --on=htcondor",
    "muster run --on gr": "muster run --on gridengine",
    "muster run -p a=1 --redo ch": "muster run -p a=1 --redo changed",
    "muster results --format js": "muster results --format json",
    "muster status --state failed,sk": "muster status --state failed,skipped",
    "muster run sw": "muster run sweep.yaml",
    "muster run --new my": "muster run --new my file.yaml",
    "muster profile -o sw": "muster profile -o sweep.yaml",
    "muster run -j sw": "muster run -j sw",
    "muster run -- echo --dry": "muster run -- echo --dry",
    "muster completion z": "muster completion zsh",
    "~/prefix/bin/muster stat": "HOME/prefix/bin/muster status",
}

BASH = ["bash", "--norc", "-i"]
ZSH = ["zsh", "-f", "-i"]
FISH = ["fish", "-i"]
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
COMPINIT = "bindkey -e; autoload compinit; compinit -u -D"


def type_into(project, shell, lines):
    ours, theirs = pty.openpty()
    project.env["TERM"] = "xterm"
    process = subprocess.Popen(
        ["setsid", "--ctty", *shell],
        cwd=project.path,
        env=project.env,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)

    def drain():
        with contextlib.suppress(OSError):
            while os.read(ours, 1 << 16):
                pass

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    os.write(ours, "".join(f"{line}\n" for line in [*lines, "exit"]).encode())
    process.wait(PATIENCE)
    reader.join()
    os.close(ours)


@pytest.mark.parametrize(
    ("shell", "start", "is_found"),
    [
        (BASH, "source <(muster completion bash)", False),
        (ZSH, f"{COMPINIT}; source <(muster completion zsh)", False),
        (FISH, "muster completion fish | source", False),
        (BASH, f"source {BASH_COMPLETION}", True),
        (ZSH, f"fpath+=(~/prefix/share/zsh/site-functions); {COMPINIT}", True),
        (FISH, "", True),
    ],
    ids=[f"{shell}-{how}" for how in ("sourced", "installed") for shell in ("bash", "zsh", "fish")],
)
def test_tab_completes_commands_options_choices_and_files(project, shell, start, is_found):
    need(shell[0])
    if str(BASH_COMPLETION) in start and not BASH_COMPLETION.exists():
        pytest.skip("bash-completion is not installed")
    prefix = install(project)
    project.env["XDG_DATA_DIRS"] = f"{prefix}/share" if is_found else "/nonexistent"
    # Without this folder, fish reads all of the system's man pages in the background.
    (project.path / ".local/share/fish/generated_completions").mkdir(parents=True)
    project.write("sweep.yaml", "")
    project.write("my file.yaml", "")
    # Ctrl-A and Ctrl-E go to the two ends of the line.
    type_into(project, shell, [start, *(f"{typed}\t\x01echo \x05 >>got" for typed in LINES)])
    got = [line.replace(str(project.path), "HOME") for line in project.lines("got")]
    assert got == list(LINES.values())


def offered(project, *words):
    lines = project.muster("complete", *words).stdout.splitlines()
    return [line.partition("\t")[0] for line in lines]


def test_all_that_help_lists_is_offered(project):
    assert offered(project, "") == commands_of(project)
    for command in set(commands_of(project)) - {"jube"}:
        listed = options_in(project.muster(command, "--help").stdout)
        assert offered(project, command, "--") == ["--help", *listed]


@pytest.mark.parametrize("option", ["--format", "--state"])
def test_the_choices_offered_are_accepted(project, option):
    project.muster("run", "--", "true")
    choices = offered(project, "results", option, "")
    assert len(choices) >= 3
    for choice in choices:
        project.muster("results", option, choice)

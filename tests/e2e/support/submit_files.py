"""What the tests of submit files share."""

import json
import re
import textwrap

from harness import REPOSITORY

CORPUS = (REPOSITORY.parent / "shared" / "corpus" / "htcondor").resolve()


def write_job(project, script, commands="", queue="queue"):
    """Writes job.sub, whose executable is a bash script with this body."""
    project.write("job.sh", "#!/bin/bash\n" + textwrap.dedent(script).lstrip("\n")).chmod(0o755)
    project.write("job.sub", f"executable = job.sh\n{textwrap.dedent(commands)}\n{queue}\n")


def run_job(project, *args, **options):
    return project.muster("run", "job.sub", *args, **options)


def planned(project, *args, file="job.sub", **options):
    result = project.muster("run", file, "--dry-run", "--json", *args, **options)
    return json.loads(result.stdout)["tasks"]


def events(project, log="job.log"):
    """The codes in an event log, such as "000 001 005"."""
    return " ".join(re.findall(r"^(\d{3}) \(", "\n".join(project.lines(log)), re.MULTILINE))


def configure(project, text):
    body = textwrap.indent(textwrap.dedent(text), "  ")
    project.write(".config/muster/config.yaml", f"submit_files:\n{body}")

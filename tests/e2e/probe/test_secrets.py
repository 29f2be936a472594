"""The value of a secret variable, and a key in an uncommitted change, are stored nowhere."""

import subprocess
import tarfile

import pytest
from jube_runs import define
from serving import serve
from submit_files import write_job

TOKEN = "madeup0123456789abcdef"
CHECK = f'test "$1" = "$HF_TOKEN" && test ${{#1}} = {len(TOKEN)}\n'


@pytest.fixture(autouse=True)
def secret(project):
    project.env["HF_TOKEN"] = TOKEN
    project.write("check.sh", "#!/bin/sh\n" + CHECK).chmod(0o755)


def leaks(project, run, text=TOKEN):
    project.muster("report", run)
    project.muster("archive", run, "-o", "a.tar")
    paths = [project.path / "a.tar", *(project.path / run).rglob("*")]
    return [
        str(path.relative_to(project.path))
        for path in paths
        if text in str(path) or (path.is_file() and text.encode() in path.read_bytes())
    ]


def test_on_the_command_line(project):
    for _ in range(2):
        project.muster("run", "--dir", "r", "--", "./check.sh", TOKEN)
    assert [(task["attempts"], task["stale"]) for task in project.tasks("r")] == [(1, False)]
    assert leaks(project, "r") == []


def test_as_a_parameter_and_resuming_still_works(project):
    project.campaign("params: {t: x}\nrun: ./check.sh {{t}} && test -e fixed")
    project.run("-p", f"t={TOKEN},other", "--where", "t != 'other'", expect=1)
    project.write("fixed", "")
    refusal = project.muster("run", "runs/c", env={"HF_TOKEN": ""}, expect=2).stderr
    assert "HF_TOKEN, which is not set" in refusal
    project.muster("run", "runs/c", "--where", "t != 'other'")
    assert [(task["state"], task["attempts"]) for task in project.tasks()][0] == ("done", 2)
    assert leaks(project, "runs/c") == []


def test_written_into_the_campaign(project):
    project.campaign(f"env: {{MY_PASSWORD: another0123}}\nrun: ./check.sh {TOKEN}")
    project.run()
    assert leaks(project, "runs/c") + leaks(project, "runs/c", "another0123") == []


def test_through_a_submit_file(project):
    project.write(
        "j.sub", "executable = check.sh\narguments = $ENV(HF_TOKEN)\ngetenv = true\nqueue"
    )
    project.muster("run", "j.sub")
    assert leaks(project, "runs/j") == []


def test_through_a_jube_parameter(project):
    project.write(
        "b.xml",
        """
        <jube><benchmark name="b" outpath="out">
          <parameterset name="p">
            <parameter name="t" mode="env" export="true">HF_TOKEN</parameter>
          </parameterset>
          <step name="s"><use>p</use><do>$jube_benchmark_home/check.sh $t</do></step>
        </benchmark></jube>
        """,
    )
    project.muster("run", "b.xml")
    assert leaks(project, "out/000000") == []


def test_what_a_task_prints_stays_in_its_own_log_alone(project):
    project.campaign("run: echo $HF_TOKEN >&2; false")
    project.run(expect=1)
    assert leaks(project, "runs/c") == ["runs/c/main/1/stderr.log"]


WORD = "swordfish"  # Nothing in its form says that it is a secret.
PASSWORD = {"DB_PASSWORD": WORD}
TELL = "echo refused $DB_PASSWORD twice"
LONG = "seq 500000"


def shown_elsewhere(project, run):
    """All that a shell without the password shows or passes on."""
    project.muster("report", run, "-o", "page.html")
    project.muster("archive", run, "--outputs", "-o", "a.tar")
    return {
        "status": project.muster("status", run).stdout,
        "report": (project.path / "page.html").read_text(),
        "served": serve(project, run).get("/task", id=project.tasks(run)[0]["id"]),
        "archive": (project.path / "a.tar").read_text(errors="replace"),
    }


@pytest.mark.parametrize(
    ("file", "run"),
    [("c.yaml", "runs/c"), ("job.sub", "runs/job"), ("s.sh", "runs/s"), ("b.yaml", "out/000000")],
)
def test_what_a_task_prints_is_hidden_from_a_shell_without_the_variable(project, file, run):
    script = f"{TELL} >&2; false"
    project.campaign(f"run: {script}")
    write_job(project, script, "getenv = true\nerror = err.txt")
    project.write("s.sh", f"#!/bin/sh\n#SBATCH --time=5\n{script}\n")
    define(project, f"step: {{name: s, do: '{script}'}}")
    project.muster("run", file, env=PASSWORD, expect=1)
    views = shown_elsewhere(project, run)
    assert [name for name, text in views.items() if WORD in text] == []
    assert all("refused [hidden] twice" in views[name] for name in ("status", "report"))


@pytest.mark.parametrize("script", [f"{TELL}; {LONG}", f"{LONG}; {TELL}"])
def test_an_archive_hides_it_at_either_end_of_a_long_log_and_in_other_files(project, script):
    project.campaign(f"run: {script}; {TELL} > {{{{dir}}}}/settings.txt")
    project.run(env=PASSWORD)
    assert [name for name, text in shown_elsewhere(project, "runs/c").items() if WORD in text] == []


def test_an_archive_hides_the_passwords_of_earlier_attempts_and_nothing_else(project):
    project.campaign(f"retries: 1\nrun: test {{{{attempt}}}} = 2 && seq 20 || {{ {TELL}; false; }}")
    project.run(env=PASSWORD)
    project.run("--redo", "all", env={"DB_PASSWORD": "barracuda"})
    project.muster("archive", "-o", "a.tar")
    with tarfile.open(project.path / "a.tar") as archive:
        logs = [archive.extractfile(one).read() for one in archive if "/stdout." in one.name]
    numbers = "".join(f"{n}\n" for n in range(1, 21)).encode()
    assert sorted(logs) == [numbers] * 2 + [b"refused [hidden] twice\n"] * 2


def test_the_note_tells_nothing_of_the_value_and_an_edited_log_is_shown_as_it_is(project):
    project.campaign(f"run: {TELL} >&2; false")
    for folder, word in ("a", WORD), ("b", "barracuda"):
        project.run("--dir", folder, env={"DB_PASSWORD": word}, expect=1)
    assert project.lines("a/main/1/.printed") == project.lines("b/main/1/.printed") != []
    project.write("a/main/1/stderr.log", "refused the password twice\n")
    assert "refused the password twice" in project.muster("status", "a").stdout


def test_a_key_in_an_uncommitted_change(project):
    project.write(".env", "DB=\n")
    project.write("settings.py", "api_key = None\nlr = 1\n")
    commit = (
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qmx"
    )
    subprocess.run(commit, shell=True, cwd=project.path, check=True)
    project.write(".env", "DB=unnamed-otherkey\n")
    project.write("settings.py", "api_key = 'otherkey0123'\nlr = 2\n")
    project.campaign("run: 'true'")
    project.run()
    assert leaks(project, "runs/c", "otherkey") == []
    (patch,) = project.path.glob("runs/c/.muster/provenance/*.patch")
    assert "+lr = 2" in patch.read_text()


def test_one_that_muster_never_had_in_its_own_environment(project):
    del project.env["HF_TOKEN"]
    project.campaign(f"""
        params: {{api_key: none}}
        setup: export MY_TOKEN=first{TOKEN}
        env: {{KEY: "{{{{api_key}}}}"}}
        run: echo "failed with token=$MY_TOKEN" >&2; false
    """)
    project.run("-p", f"api_key=second{TOKEN}", expect=1)
    assert leaks(project, "runs/c") == ["runs/c/main/1/stderr.log"]


def test_a_password_in_a_url(project):
    project.env["DATABASE_URL"] = url = "postgres://bob:swordfish@localhost/db"
    project.muster("run", "--dir", "r", "--", "true", url)
    assert leaks(project, "r", "swordfish") == []

"""The value of a secret variable, and a key in an uncommitted change, are stored nowhere."""

import subprocess

import pytest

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

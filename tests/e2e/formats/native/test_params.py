"""Parameters in a real run. tests/unit/formats/native has the rules of expansion."""

import pytest


def test_a_glob_gives_files_in_natural_order_from_the_campaigns_folder(project):
    for name in ["10.yaml", "9.yaml", "a b.yaml", "other.txt"]:
        project.write(f"sub/configs/{name}", name)
    project.write("sub/c.yaml", "params: {config: {glob: configs/*.yaml}}\nrun: cat {{config}}")
    project.muster("run", "sub/c.yaml")
    logs = [project.muster("logs", "sub/c.yaml", id, "--stdout").stdout for id in (1, 2, 3)]
    assert logs == ["9.yaml", "10.yaml", "a b.yaml"]
    assert project.counts("sub/c.yaml") == {"done": 3}


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_campaign_runs_however_an_editor_saved_it(project, encoding, line_end):
    text = "params:\n  v: [caf\xe9]\nrun: |\n  echo {{v}} > out\n  echo two >> out\n"
    (project.path / "c.yaml").write_bytes(text.replace("\n", line_end).encode(encoding))
    project.run()
    assert (project.path / "out").read_bytes() == "caf\xe9\ntwo\n".encode()


@pytest.mark.parametrize("nothing", ["null", "~", "NULL"])
def test_null_is_no_value_and_alone_prints_as_typed(project, nothing):
    project.campaign(f"""
        params: {{ckpt: [{nothing}, a.pt, "nul"]}}
        run: [echo, "{{{{ ['--ckpt', ckpt] if ckpt else [] }}}}", "{{{{ckpt}}}}"]
    """)
    assert [task["argv"][1:] for task in project.planned()][:2] == [
        [nothing],
        ["--ckpt", "a.pt", "a.pt"],
    ]
    project.run()
    assert len(project.tasks("--where", "ckpt")) == 2


@pytest.mark.parametrize("pattern", ["**/*.csv", "*/*/*/*/*.csv", "*"])
def test_a_glob_never_matches_a_run(project, pattern):
    project.write("a/b/c/d/e.csv", "")
    project.campaign(f"params: {{f: {{glob: '{pattern}'}}}}\nrun: touch {{{{dir}}}}/out.csv")
    project.run()
    first = project.counts()
    project.run()
    assert project.counts() == first

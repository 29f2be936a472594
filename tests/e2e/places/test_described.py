"""Descriptions of clusters in the config file, as far as that takes no cluster."""

import json

from harness import REPOSITORY
from manual import blocks_of

CONFIG = ".config/muster/config.yaml"


def test_a_described_cluster_is_a_place_and_a_key_wherever_the_file_has_it(project):
    project.write(CONFIG, "on: big\nbig: {P: site, p: -1}\nclusters: {big: {like: gridengine}}")
    project.campaign("{run: 'true', big: {P: own}}")
    assert " -P own -p -1 " in project.run("--dry-run").stdout
    assert project.muster("complete", "run", "--on", "b").stdout.split() == ["big"]


def test_the_manual_s_amendments_take_effect(project):
    project.write(CONFIG, blocks_of("other-clusters.md", "yaml")[0])
    project.campaign("{run: 'true', cpus: 2, memory: 1G}")
    assert " -pe threads 2 -l 'h_data=512M' -q long.q " in project.run("--dry-run").stdout


def test_a_bad_description_stops_a_launch_but_not_a_look_at_a_local_run(project):
    project.campaign("run: 'true'")
    project.run()
    project.write(CONFIG, "on: big\nclusters:\n  big: {like: gridengine, titel: Big}")
    message = project.run(expect=2).stderr
    assert "config.yaml:3:27: error: unknown setting 'titel'" in message
    assert message.count("error") == 1
    assert project.counts() == {"done": 1}


def test_no_cluster_can_be_named_like_a_key_of_campaigns(project):
    schema = json.loads((REPOSITORY / "packaging/campaign.schema.json").read_text())
    project.campaign("run: 'true'")
    for key in schema["properties"].keys() - {"gridengine"}:
        project.write(CONFIG, f"clusters: {{{key}: {{like: gridengine}}}}")
        assert f"'{key}' has a meaning already" in project.run("--dry-run", expect=2).stderr

"""Journals that cannot be read are never taken for none, which would run their tasks twice."""

import os

from mishaps import bookkeeping, crash, held_campaign, skip_unless_allowed, start_run

OBEY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


def test_a_folder_of_journals_that_cannot_be_listed_stops_the_run(project):
    prefix = OBEY_PERMISSIONS if os.geteuid() == 0 else []
    skip_unless_allowed([*prefix, "true"], "root to give up its right to read everything")
    held_campaign(project)
    crash(start_run(project, 1))
    project.release("all")
    folder = bookkeeping(project) / "supervisors"
    folder.chmod(0o300)
    refusal = project.run(expect=3, prefix=prefix)
    folder.chmod(0o700)
    assert "supervisors" in refusal.stderr
    project.run()
    assert len(project.lines("starts")) == 1

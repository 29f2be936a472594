"""The manual's commands that need a cluster, with the rest of their blocks."""

import pytest
from manual import PAGES, Reader, cluster_of, sessions_of
from manual_scenes import set_scene

CASES = [
    pytest.param(page, session, cluster, id=f"{page}-{cluster}")
    for page in PAGES
    for session in sessions_of(page)
    for cluster in sorted(set(map(cluster_of, session)) - {None, "ray"})  # See ../on_ray.
]


@pytest.mark.parametrize(("page", "session", "cluster"), CASES)
def test_the_commands_work(request, page, session, cluster):
    project = request.getfixturevalue(f"on_{cluster}")
    reader = Reader(project)
    set_scene(reader, page)
    # What comes before the first job is run without a cluster, and may want a GPU here.
    first = min(place for place, command in enumerate(session) if cluster_of(command))
    for place, command in enumerate(session):
        is_wanted = place >= first or not command.startswith(("muster run", "muster results"))
        if is_wanted and cluster_of(command) in (None, cluster):
            reader.type(command)
    reader.type("muster status --watch")  # For a detached run.
    assert project.counts(reader.folder).keys() == {"done"}

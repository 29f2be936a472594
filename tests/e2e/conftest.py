import pytest

pytest.register_assert_rewrite("harness", "mishaps")

from harness import Project  # noqa: E402


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve())
    yield project
    project.close()

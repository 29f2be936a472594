"""Where a test's files go: into memory where that is possible and makes no difference."""

import contextlib
import functools
import os
import shutil
import tempfile
from pathlib import Path

from harness import REPOSITORY

MEMORY = Path("/dev/shm")

# The tests of what is written, synced, linked, overlaid or counted. Under CI, all use the disk.
ON_DISK = [
    "engine/generators",
    "engine/plan/test_code.py",
    "engine/run/test_loss.py",
    "probe/test_measuring.py",
    "probe/test_profile.py",
    "store",
    "on_clusters",
    "on_gpu",
    "soak",
]


@functools.cache
def is_memory_usable():
    """In a container it is often small, and no program may be started from it."""
    if not os.access(MEMORY, os.W_OK):
        return False
    status = os.statvfs(MEMORY)
    return not status.f_flag & os.ST_NOEXEC and status.f_bavail * status.f_frsize >= 2 << 30


def may_use_memory(test_file):
    needs_disk = any(test_file.is_relative_to(REPOSITORY / "tests/e2e" / p) for p in ON_DISK)
    return not needs_disk and not os.environ.get("CI") and is_memory_usable()


@contextlib.contextmanager
def scratch_folder(test_file, tmp_path, has_failed):
    """An empty folder. Its files end up in `tmp_path` if `has_failed()`, and are removed otherwise.

    The tests make some 100,000 files, which pytest can later take minutes to remove from a disk.
    """
    in_memory = may_use_memory(test_file.resolve())
    folder = Path(tempfile.mkdtemp(prefix="muster-test-", dir=MEMORY)) if in_memory else tmp_path
    yield folder.resolve()
    if in_memory and has_failed():
        with contextlib.suppress(shutil.Error):  # For a pipe or a socket, once the rest is copied.
            shutil.copytree(folder, tmp_path, symlinks=True, dirs_exist_ok=True)
    if in_memory or not has_failed():
        shutil.rmtree(folder, ignore_errors=True)
        tmp_path.mkdir(exist_ok=True)  # So that no later test gets the same path.

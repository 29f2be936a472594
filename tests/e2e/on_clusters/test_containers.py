"""Tasks in containers: a real Apptainer, with a folder as the image, as an unprivileged user."""

import os
import pwd
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import MUSTER, Project, hold, wait_until
from mishaps import exit_of, wait_for_lines

APPTAINER = shutil.which("apptainer")


@pytest.fixture(scope="module")
def image():
    """A folder with bash and a few tools, and a mark that the host lacks."""
    if not APPTAINER:
        pytest.skip("Apptainer is not installed")
    root = Path(tempfile.mkdtemp(prefix="image-"))
    root.chmod(0o755)
    tools = [shutil.which(name) for name in ("bash", "sh", "sleep", "cat", "env", "touch")]
    listing = subprocess.run(["ldd", *tools], capture_output=True, text=True, check=True).stdout
    copies = [(tool, f"bin/{Path(tool).name}") for tool in tools]
    copies += [(library, library[1:]) for library in re.findall(r"(/\S+) \(0x", listing)]
    for source, target in copies:
        (root / "image" / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / "image" / target)
    for folder in ("etc", "tmp", "proc", "sys", "dev", "var/tmp", "data"):
        (root / "image" / folder).mkdir(parents=True)
    (root / "image/inside").write_text("the image\n")
    shutil.copy(MUSTER, root / "muster")
    yield root / "image"
    shutil.rmtree(root)


@pytest.fixture
def contained(image):
    project = Project(Path(tempfile.mkdtemp(dir=image.parent)))
    project.program = str(image.parent / "muster")
    project.env.update(HOME=str(project.path), MUSTER_CONTAINER_RUNTIME="apptainer")
    if os.geteuid() == 0:
        user = pwd.getpwnam("nobody")
        os.chown(project.path, user.pw_uid, user.pw_gid)
        project.prefix = [
            "setpriv",
            f"--reuid={user.pw_uid}",
            f"--regid={user.pw_gid}",
            "--clear-groups",
        ]
    yield project
    project.close()


def test_a_task_sees_the_image_its_folders_its_mounts_and_its_variables(contained, image):
    (image.parent / "dataset").mkdir()
    (image.parent / "dataset/x").write_text("the mount\n")
    contained.campaign("""
        image: ../image
        mounts: [../dataset:/data:ro]
        env: {TEXT: '$(echo a), "b"'}
        cpus: 1
        steps:
          first: {run: "cat /inside >{{dir}}/out; ! touch /data/y"}
          second:
            needs: first
            run: |
              cat {{first.dir}}/out /data/x >seen
              echo "$TEXT $MUSTER_TASK $OMP_NUM_THREADS" >>seen
        """)
    contained.run()
    assert contained.lines("seen") == ["the image", "the mount", '$(echo a), "b" 2 1']


def test_a_task_gets_its_gpu(contained, image):
    contained.campaign(f"image: {image}\ngpus: 1\nrun: echo $CUDA_VISIBLE_DEVICES >seen")
    contained.run("--devices", 3)
    assert contained.lines("seen") == ["3"]


def test_cancel_stops_the_container(contained, image):
    contained.campaign(f"image: {image}\nrun: echo >started; {hold('never')}")
    runner = contained.start("run", "c.yaml")
    wait_for_lines(contained, "started", 1)
    contained.muster("cancel")
    assert exit_of(runner) == 130
    wait_until(lambda: not contained.processes())


def test_a_task_in_a_container_is_asked_to_save(contained, image):
    contained.campaign(f"""
        image: {image}
        time: 6s
        checkpoint: {{signal: USR1, grace: 2s, exit_code: 85}}
        run: |
          test ! -e saved || exit 0
          trap 'touch saved; exit 85' USR1
          {hold("never")}
        """)
    contained.run()
    assert contained.tasks()[0]["attempts"] == 2

"""Cleaning never leaves the run folder, and leaves a record whatever happens."""

import os
import shutil
import signal
import subprocess

import pytest
from cleaning import Dialogue, clean, files_in, room, sweep, with_model
from mishaps import strace
from small_disk import SmallDisk

# Without the right to override permissions, root is as any other owner.
AS_OWNER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def move_out(project, name):
    """Moves a part of the run to elsewhere/, and leaves a link in its place."""
    path = project.path / "runs/c" / name
    shutil.move(path, project.path / "elsewhere")
    path.symlink_to(project.path / "elsewhere")
    return files_in(project.path / "elsewhere")


def test_a_link_goes_and_what_it_leads_to_stays(project):
    project.write("data/set.bin", "precious")
    sweep(project, then="ln -s $PWD/data $PWD/data/set.bin {{dir}}; ln data/set.bin {{dir}}/hard")
    project.run()
    done = clean(project, "--outputs")
    assert done["folders"][0]["names"] == ["data", "hard", "model.pt", "set.bin"]
    assert project.lines("data/set.bin") == ["precious"]


@pytest.mark.parametrize("name", ["train", "train/1_lr-1", "earlier", "earlier/train/1_lr-1.1"])
def test_a_folder_that_is_a_link_is_left_alone(project, name):
    sweep(project)
    project.run()
    project.run(1, "--redo", "all")
    outside = move_out(project, name)
    assert clean(project, "--outputs", "--earlier")["left_alone"] == [name]
    assert files_in(project.path / "elsewhere") == outside


def test_a_link_that_is_swapped_in_during_the_question_is_not_followed(project):
    sweep(project)
    project.run()
    dialogue = Dialogue(project, "--outputs")
    dialogue.wait_for("[y/N]")
    outside = move_out(project, "train/2_lr-2")
    dialogue.answer("[y/N]", "y")
    assert (dialogue.end(), with_model(project)) == (0, [2])
    assert files_in(project.path / "elsewhere") == outside


def test_a_mount_is_not_entered_even_from_the_same_file_system(project):
    project.write("data/set.bin", "precious")
    sweep(project, "{lr: 1}", then="mkdir {{dir}}/data")
    project.run()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind data runs/c/train/1/data && "$@"', "sh"]
    assert clean(project, "--outputs", prefix=mounted)["left_alone"] == ["train/1/data"]
    assert (project.lines("data/set.bin"), with_model(project)) == (["precious"], [])


def test_what_a_staying_link_leads_to_stays(project):
    links = "ln -s ../2_lr-2/last {{dir}}/base; ln -s model.pt {{dir}}/last"
    sweep(project, "{lr: [1, 2, 3, 4]}", then=links)
    project.run()
    (project.path / "mine.pt").symlink_to("runs/c/train/4_lr-4/model.pt")
    clean(project, "--keep-best", 1, "--by", "loss")
    assert with_model(project) == [1, 2, 4]
    assert (project.path / "runs/c/train/1_lr-1/base").stat().st_size == 100_000


def test_hard_links_count_once_and_are_freed_only_together(project):
    sweep(project, "{lr: [1, 2]}", then="ln {{dir}}/model.pt {{dir}}/same.pt")
    project.run()
    os.link(project.path / "runs/c/train/1_lr-1/model.pt", project.path / "mine.pt")
    assert [room(project)[kind] // 100_000 for kind in ("outputs", "linked")] == [1, 1]
    assert clean(project, "--outputs")["freed"] // 100_000 == 1


def test_what_no_task_has_made_stays(project):
    sweep(project, "{lr: 1}")
    project.run()
    own = ["notes.pt", "train/1_copy/model.pt", "earlier/train/1.mine/model.pt", "kept/a/1b/c"]
    for name in own:
        project.write(f"runs/c/{name}", "mine")
    clean(project, "--outputs", "--earlier", "--copies", "--removed")
    assert set(own) <= set(files_in(project.path / "runs/c"))


def test_read_only_files_and_odd_names_go(project):
    sweep(project, "{lr: 1}")
    project.run()
    folder = project.path / "runs/c/train/1"
    (folder / "frozen").mkdir()
    for name in (b"-rf", b"a\nb", b"\x1b[2J", b"\xff*", b"frozen/x"):
        os.close(os.open(os.fsencode(folder) + b"/" + name, os.O_CREAT, 0o400))
    os.mkfifo(folder / "pipe")
    for path in (folder / "frozen", folder):
        path.chmod(0o500)
    result = project.muster("clean", "--outputs", "--yes", prefix=AS_OWNER)
    assert "\x1b" not in result.stdout
    assert folder.stat().st_mode & 0o777 == 0o500
    folder.chmod(0o700)
    assert sorted(os.listdir(folder)) == [".cleaned", "stderr.log", "stdout.log"]


def test_a_crash_at_any_removal_leaves_a_record_and_the_same_command_finishes(project):
    sweep(project, then="touch {{dir}}/other.pt")
    project.run()
    kill = strace("-e", "inject=unlinkat:signal=KILL:when=2")
    for left in [5, 4, 3, 2, 1]:
        project.muster("clean", "--outputs", "-y", prefix=kill, expect=-signal.SIGKILL)
        assert len(list(project.path.glob("runs/c/train/*/*.pt"))) == left
        for task in project.tasks():
            assert task["cleaned"] or len(list(project.path.glob(f"**/{task['id']}_*/*.pt"))) == 2
    project.muster("clean", "--outputs", "-y", prefix=kill)
    assert not list(project.path.glob("runs/c/train/*/*.pt"))


@pytest.mark.parametrize("lack", ["blocks", "inodes"])
def test_it_works_on_a_full_disk(project, lack):
    disk = SmallDisk(project, "4m,nr_inodes=200")
    project.prefix = disk.prefix
    sweep(project, then="touch {{dir}}/other.pt")
    project.run()
    if lack == "blocks":
        disk.fill()
    else:
        fill = "for n in $(seq 200); do touch runs/$n || exit 0; done; exit 1"
        subprocess.run([*disk.prefix, "sh", "-c", fill], check=True, capture_output=True)
    assert clean(project, "runs/c", "--outputs")["freed"] // 100_000 == 3
    assert [task["cleaned"] for task in project.tasks("runs/c")] == [True] * 3
    assert "name=model.pt" in (disk.runs / "c/train/3_lr-3/.cleaned").read_text()
    project.prefix = []
    disk.close()

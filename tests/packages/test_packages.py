"""Installs the tarball and the .deb outside the checkout, and runs the demo with it."""

import json
import re
from pathlib import Path

from fake_gpus import Card, FakeGpus
from harness import REPOSITORY
from installing import output_of
from packaged import PACKAGES, run_demo

PORTABLE_BUILD = REPOSITORY / "build-portable"
OLD_GLIBC = (PORTABLE_BUILD / "toolchain/x86_64-conda-linux-gnu/sysroot/lib64").resolve()


def unpack_tarball(project):
    """Gives the prefix."""
    (tarball,) = PACKAGES.glob("*.tar.gz")
    prefix = project.path / "local"
    prefix.mkdir()
    output_of("tar", "xf", tarball, "--strip-components=1", "-C", prefix)
    project.program = str(prefix / "bin/muster")
    return prefix


def install_deb(project):
    """With dpkg, into a root of its own. apt says whether the system has what it depends on."""
    (deb,) = PACKAGES.glob("*.deb")
    output_of("apt-get", "install", "--simulate", deb)
    root = project.path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    forces = "--force-depends,not-root,bad-path"
    output_of("dpkg", f"--root={root}", f"--log={root}/log", forces, "--install", deb)
    project.program = str(root / "usr/bin/muster")
    return root / "usr"


def use_old_glibc(project, *more_folders):
    """The loader's option takes the place of LD_LIBRARY_PATH."""
    folders = ":".join([str(OLD_GLIBC), *more_folders])
    project.prefix = [str(OLD_GLIBC / "ld-2.28.so"), "--library-path", folders]


def test_the_deb_runs_the_demo(project):
    prefix = install_deb(project)
    run_demo(project, prefix)
    for path in ["man/man1/muster.1.gz", "zsh/vendor-completions/_muster", "doc/muster/copyright"]:
        assert (prefix / "share" / path).is_file()


def test_the_tarball_runs_the_demo_on_the_old_glibc(project):
    prefix = unpack_tarball(project)
    use_old_glibc(project)
    run_demo(project, prefix)


def test_the_tarball_loads_nvml_on_the_old_glibc(project):
    unpack_tarball(project)
    project.env |= FakeGpus(PORTABLE_BUILD, project.path / "gpus", [Card(name="Old friend")]).env
    use_old_glibc(project, project.env["LD_LIBRARY_PATH"])
    assert "Old friend" in json.dumps(json.loads(project.muster("gpus", "--json").stdout))

    project.campaign("{gpus: 1/2, run: 'cat /proc/$PPID/maps > supervisor.maps'}")
    project.run()
    assert project.counts() == {"done": 1}
    paths = re.findall(r"/\S+\.so\S*", "\n".join(project.lines("supervisor.maps")))
    libraries = {Path(path) for path in paths if "libnvidia-ml" not in path}
    assert OLD_GLIBC / "libc-2.28.so" in libraries
    assert {library.parent for library in libraries} == {OLD_GLIBC}


def test_both_hold_one_program_that_needs_only_glibc(project):
    program = unpack_tarball(project) / "bin/muster"
    assert program.read_bytes() == (install_deb(project) / "bin/muster").read_bytes()
    linking = output_of("readelf", "--dynamic", "--version-info", program)
    needed = set(re.findall(r"Shared library: \[([a-z]+)", linking))
    assert "libc" in needed
    assert needed <= {"ld", "libc", "libdl", "libm", "libpthread", "librt"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", linking))) <= 28
    assert not re.search("RPATH|RUNPATH", linking)

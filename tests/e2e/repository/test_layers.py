"""The check of layers, which `./dev lint` runs, finds each kind of breach."""

import subprocess
import sys

import pytest
from harness import REPOSITORY

TABLE = """
# Layer 1: at the bottom
muster_module(base USES fmt::fmt)
# Layer 2
muster_module(model USES base)
muster_module(os USES base)
# Layer 3
muster_module(store USES
              model)
muster_module(store/index USES store)
"""


def check(project, files):
    tree = {"CMakeLists.txt": TABLE, "src/store/index/a.cpp": '#include "base/a.h"'}
    tree |= {f"src/{name}/a.h": "#include <vector>" for name in ("base", "model", "os", "store")}
    for name, text in (tree | files).items():
        project.write(name, text)
    script = REPOSITORY / "tests/tools/check_layers.py"
    return subprocess.run([sys.executable, script, project.path], capture_output=True, text=True)


def test_a_module_may_include_all_that_it_reaches(project):
    result = check(project, {})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("src/base/a.h", '//\n#include "model/a.h"', "src/base/a.h:2: base may not include model/"),
        ("src/base/b.cpp", "# include <model/a.h>", "base may not include model/a.h"),
        ("src/base/b.cpp", '#include "../model/a.h"', "base may not include ../model/a.h"),
        ("src/store/b.cpp", '#include "os/a.h"', "store may not include os/a.h"),
        ("src/model/b.h", "bool is_slurm;", "src/model/b.h:1: only a table's entry may know of"),
        ("src/new/a.h", "", "new has no muster_module line"),
        (
            "CMakeLists.txt",
            TABLE.replace("model USES base", "model USES base os"),
            "CMakeLists.txt:4: model uses os, which is not in a lower layer",
        ),
        ("CMakeLists.txt", TABLE.replace(" model)", " model store_index)"), "leads back to it"),
    ],
)
def test_a_breach_is_shown_where_it_stands(project, name, text, message):
    result = check(project, {name: text})
    assert result.returncode == 1
    assert message in result.stderr


def test_two_types_may_share_a_name_only_where_the_linker_tells_them_apart(project):
    def row_in(namespace):
        return f"namespace {namespace}{{\nstruct Row {{\n}};\n}}  // namespace\n"

    files = {"src/base/b.h": row_in("a "), "src/model/b.h": row_in("a::b ")}
    files |= {"src/base/b.cpp": row_in(""), "src/model/b.cpp": row_in("")}
    assert check(project, files).stderr == ""
    result = check(project, files | {"src/os/b.h": row_in("a ")})
    assert result.returncode == 1
    assert result.stderr == "src/os/b.h:2: a::Row is also the name of a type at src/base/b.h:2\n"

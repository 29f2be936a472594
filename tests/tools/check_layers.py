"""Checks that the includes under src/ follow the modules and layers of CMakeLists.txt.

A file may include its own module, and those that it reaches through USES. A module may use those of
lower layers, and others under its own top folder. The core names no cluster and no format.
Usage: check_layers.py [CHECKOUT]
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

DECLARATION = re.compile(r"^# Layer \d+|^muster_module\((\S+)\s[^)]*?USES\s([^)]*)\)", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
NEUTRAL = ("model", "schedule", "worker", "engine")
PLUG = re.compile(r"slurm|sbatch|condor|jube|\bnative", re.IGNORECASE)


@dataclass
class Module:
    folder: str
    layer: int
    uses: list  # Names of targets, libraries among them.
    line: int

    @property
    def family(self):
        return self.folder.partition("/")[0]


def read_modules(text):
    """By the name of their target."""
    modules, layer = {}, 0
    for match in DECLARATION.finditer(text):
        if folder := match[1]:
            line = text.count("\n", 0, match.start()) + 1
            modules[folder.replace("/", "_")] = Module(folder, layer, match[2].split(), line)
        else:
            layer += 1
    return modules


def used_by(module, modules):
    return [modules[name] for name in module.uses if name in modules]


def reach_of(module, modules):
    """The folders that its files may include."""
    reached, waiting = set(), [module]
    while waiting:
        if (one := waiting.pop()).folder not in reached:
            reached.add(one.folder)
            waiting += used_by(one, modules)
    return reached


def wrong_uses(modules):
    for module in modules.values():
        for used in used_by(module, modules):
            place = f"CMakeLists.txt:{module.line}: {module.folder} uses {used.folder}"
            if used.layer >= module.layer and used.family != module.family:
                yield f"{place}, which is not in a lower layer"
            elif module.folder in reach_of(used, modules):
                yield f"{place}, which leads back to it"


def wrong_includes(sources, modules):
    reach = {module.folder: reach_of(module, modules) for module in modules.values()}
    for path in sorted([*sources.glob("*/**/*.h"), *sources.glob("*/**/*.cpp")]):
        name = path.relative_to(sources.parent)
        folder = path.parent.relative_to(sources).as_posix()
        if folder not in reach:
            yield f"{name}:1: {folder} has no muster_module line in CMakeLists.txt"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if not (match := INCLUDE.match(line)):
                continue
            headers = [(base / match[1]).resolve() for base in (path.parent, sources)]
            header = next(filter(Path.is_file, headers), None)
            if header and header.parent not in {sources / each for each in reach[folder]}:
                yield f"{name}:{number}: {folder} may not include {match[1]}"


def wrong_names(sources):
    for path in sorted(path for folder in NEUTRAL for path in (sources / folder).rglob("*.*")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if match := PLUG.search(line):
                name = path.relative_to(sources.parent)
                yield f"{name}:{number}: only a table's entry may know of {match[0]}"


def main(checkout):
    modules = read_modules((checkout / "CMakeLists.txt").read_text(encoding="utf-8"))
    sources = checkout / "src"
    problems = [*wrong_uses(modules), *wrong_includes(sources, modules), *wrong_names(sources)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[2]).resolve()))

"""Checks that the includes under src/ follow the modules and layers of CMakeLists.txt.

A file may include its own module, and those that it reaches through USES. A module may use those of
lower layers, and others under its own top folder. The core names no cluster and no format.
No two types have one name, since the linker would mix up their members without a word.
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
NAMESPACE = re.compile(r"namespace ?([\w:]*) \{$")
TYPE = re.compile(r"(?:struct|class|enum class|enum) (\w+) [^;]*\{")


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


def source_files(sources):
    return sorted([*sources.glob("*/**/*.h"), *sources.glob("*/**/*.cpp")])


def wrong_includes(sources, modules):
    reach = {module.folder: reach_of(module, modules) for module in modules.values()}
    for path in source_files(sources):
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


def linked_types(text):
    """Each type's line and full name, but for those in an unnamed namespace."""
    scopes = []
    for number, line in enumerate(text.splitlines(), 1):
        if match := NAMESPACE.match(line):
            scopes.append(match[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (match := TYPE.match(line)) and all(scopes):
            yield number, "::".join([*scopes, match[1]])


def repeated_types(sources):
    places = {}
    for path in source_files(sources):
        for number, name in linked_types(path.read_text(encoding="utf-8")):
            place = f"{path.relative_to(sources.parent)}:{number}"
            if places.setdefault(name, place) != place:
                yield f"{place}: {name} is also the name of a type at {places[name]}"


def main(checkout):
    modules = read_modules((checkout / "CMakeLists.txt").read_text(encoding="utf-8"))
    sources = checkout / "src"
    problems = [
        *wrong_uses(modules),
        *wrong_includes(sources, modules),
        *wrong_names(sources),
        *repeated_types(sources),
    ]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[2]).resolve()))

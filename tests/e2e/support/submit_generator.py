"""Random submit files, in the part of the language on which releases of HTCondor agree."""

WORDS = ["a", "7", "0.5", "x/y.tar.gz", "/p/q/r.c", "--k=v", "x#", "b,c", "$HOME", "w\\z", "(", ")"]
ITEMS = ["1", "lo", "1e-3", "d/e.f", "-4"]
FILES = {
    "job.sh": "#!/bin/sh\n",
    "rows.txt": "1 a\n2, b c\n 3\td,e \n",
    "more.inc": "m1 = $(m1) included\nn = 4\n",
    "data/a9.csv": "",
    "data/a10.csv": "",
    "data/B.csv": "",
    "data/sub/x": "",
}


class Generator:
    def __init__(self, rng):
        self.rng = rng
        self.pick = rng.choice
        self.is_new_style = rng.random() < 0.5  # HTCondor ignores a change of style.

    def some(self, make, least, most):
        return [make() for _ in range(self.rng.randint(least, most))]

    def case(self, name):
        return self.pick([name, name, name.upper(), name.capitalize()])

    def number(self):
        return self.pick(["3", "$(Process) + 1", "7 / 2.0", "2 * (1 + $(Step))", "-5 % 3", "1e2"])

    def reference(self, below):
        """A macro may name only those with a lower number, so that there is no circle."""
        macro = self.case(f"m{self.rng.randrange(below)}") if below else "unset"
        own = self.pick(["Process", "ProcId", "Cluster", "Step", "ItemIndex", "Item", "u", "v"])
        start = self.rng.randint(-9, 9)
        parts = self.pick(["p", "n", "x", "nx", "d", "db", "dd", "pn", "xb", "dnx", "pb"])
        return self.pick(
            [
                f"$({macro})",
                f"$({macro})",
                f"$({self.case(own)})",
                f"$({macro}:{self.pick(['d', 'two words', '$(n)', 'a-b', 'x.y/z'])})",
                f"$INT(n{self.pick(['', ',%03d', ',s%ds'])})",
                f"$REAL(n{self.pick(['', ',%.2f', ',%e', ',%g'])})",
                f"$F{parts}(path)",
                f"$SUBSTR(path,{start}{self.pick(['', f',{self.rng.randint(-4, 6)}'])})",
                f"$CHOICE(Step,{self.pick(['list', 'p, q, r'])})",
                f"$ENV({self.pick(['TEST_PROJECT', 'NO_SUCH_THING', 'NO_SUCH_THING:else'])})",
                "$$(Name)",
                "$(DOLLAR)",
            ]
        )

    def text(self, below):
        pieces = self.some(lambda: self.pick([self.pick(WORDS), self.reference(below)]), 0, 4)
        joints = [" ", " ", "_", "  ", " \\\n   ", " \\\n # note \\\n"]
        return "".join(self.pick(joints) + piece for piece in pieces)

    def words(self):
        if not self.is_new_style:
            return "go" + "".join(
                self.some(lambda: self.text(4) + self.pick([" ", " ' ", ' \\" ']), 1, 3)
            )
        marks = [" ", " '' ", ' "" ', " 'it''s  so' ", "x' 'y"]
        return '"go' + "".join(self.some(lambda: self.text(4) + self.pick(marks), 1, 3)) + '"'

    def statement(self, depth=0):
        index = self.rng.randrange(4)
        own = self.pick(["", "", f"$(m{index})", f"$(m{index}:first)"])
        size = self.pick(["512", "1.5G", "300 MB", "2g", "100K", "4 * 256"])
        choices = [
            f"{self.case(f'm{index}')}{self.pick(['=', ' = '])}{own}{self.text(index)}",
            f"m{index} ={self.text(index)} {own}",
            f"n = {self.number()}",
            f"path = {self.pick(['a/b/c.d.e', '/top', 'name', 'x/y/', '/u/v/w.x', '.rc'])}",
            f"{self.case('arguments')} = {self.words()}",
            f"{self.case('request_memory')} = {size}",
            f"request_cpus = {self.pick(['2', '$(Step) + 1'])}",
            f"request_GPUs = {self.rng.randrange(3)}",
            f"initialdir = {self.pick(['data', '.', 'data/sub'])}",
            f"environment = \"A='{self.text(4)}' B=$(Process) C=\"",
            self.pick(["# a comment \\", "", "include : more.inc", "include ifexist : none"]),
        ]
        if depth < 2 and self.rng.random() < 0.2:
            return self.branches(depth + 1)
        return self.pick(choices)

    def branches(self, depth):
        tests = ["true", "0", "defined m2", "!defined m0", "$(unset)", "version >= 8.2", "no"]
        lines = [f"if {self.pick(tests)}", *self.some(lambda: self.statement(depth), 0, 2)]
        for word in [
            *self.some(lambda: f"elif {self.pick(tests)}", 0, 1),
            *self.some(lambda: "else", 0, 1),
        ]:
            lines += [word, self.statement(depth)]
        return "\n".join([*lines, "endif"])

    def queue(self, last):
        """HTCondor leaves rubbish in a queue's variables, so only the last queue has any."""
        count = self.pick(["", "", "2", "1 + 2"])
        if not last:
            return f"queue {count}"
        part = self.pick(["", "", "[1:]", "[:2]", "[::2]", "[-2:]"])
        items = self.some(lambda: self.pick(ITEMS), 3, 5)
        rows = "".join(
            f"  {item}{self.pick([' ', ',', ', '])}{self.pick(ITEMS)} z\n" for item in items
        )
        source = self.pick(
            [
                f"u in {part} ({self.pick([' ', ', ']).join(items)})",
                f"in {part} {' '.join(items)}",
                f"u, v from {part} (\n{rows})",
                f"u v from {part} rows.txt",
                f"u from {part} seq 4 |",
                f"u matching {self.pick(['', 'files'])} {part} data/*",
                "matching dirs data/*",
            ]
        )
        return f"{self.case('queue')} {count} {source}"

    def file(self):
        lines = ["executable = job.sh", "n = 1", "path = p", "list = k, l m, o"]
        lines += ['environment = "Z=z"', f"arguments = {self.words()}"]
        for last in [*self.some(lambda: False, 0, 2), True]:
            lines += [*self.some(self.statement, 2, 8), self.queue(last)]
        return "\n".join(lines) + "\n"


def expression(rng, depth=3):
    """A ClassAd expression."""
    if depth == 0 or rng.random() < 0.15:
        values = '0 1 2 7 0.5 2.0 true false undefined error "a" "A" "10" "a,b" Missing'
        return rng.choice(values.split())
    a, b, c = (expression(rng, depth - 1) for _ in range(3))
    op = rng.choice(
        [
            "+",
            "-",
            "*",
            "/",
            "%",
            "<",
            "<=",
            ">",
            ">=",
            "==",
            "!=",
            "=?=",
            "=!=",
            "is",
            "isnt",
            "&&",
            "&&",
            "||",
            "||",
            "&",
            "|",
            "^",
        ]
    )
    one = rng.choice(
        [
            "int",
            "real",
            "bool",
            "string",
            "floor",
            "ceiling",
            "round",
            "size",
            "toUpper",
            "isError",
            "isUndefined",
            "isInteger",
        ]
    )
    two = rng.choice(
        ["strcat", "pow", "quantize", "substr", "regexp", "stringListMember", "versionGE"]
    )
    over_list = rng.choice(["sum", "min", "max", "avg"])
    return rng.choice(
        [
            *[f"{a} {op} {b}", f"({a} {op} {b})"] * 3,
            f"{rng.choice('!-')}({a})",
            f"({a} ? {b} : {c})",
            f"ifThenElse({a}, {b}, {c})",
            f"{one}({a})",
            f"{two}({a}, {b})",
            f"{over_list}({{{a}, {b}}})",
            f"member({a}, {{{b}, {c}}})",
        ]
    )

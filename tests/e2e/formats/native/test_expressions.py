"""Muster's evaluator gives what Python gives, on seeded random expressions."""

import math
import random
import re
import subprocess
import warnings

import pytest
from harness import BUILD

CASES_PER_KIND = 2500

# Each kind of expression is a list of forms. In a form, <kind> stands for a random expression of
# that kind. The forms keep clear of the differences that docs/expressions.md lists.
LEAVES = {
    "small": ["0", "1", "2", "3", "5", "-1", "-2", "-4", "True", "False"],
    "int": ["<small>", "7", "12", "255", "-37", "1_000", "0x1F", "0b101", "1234567", "-250"],
    "float": [
        *("0.0", "-0.0", "0.1", "0.5", "1.5", "2.5", "-2.5", "2.675", "3.", ".25", "2e-5"),
        *("1e-4", "1e15", "1e16", "1.5E300", "5e-324", "123456.789", "9.9999", "-1250.0"),
        *("math.pi", "math.inf"),
    ],
    "number": ["<int>", "<float>"],
    "text": [
        *("''", "'a'", "'ab'", "','", "' '", "'aaa'", "'a,b,,c'", "' a  b\\tc '", "'-42'"),
        *("'Hello wORLD'", "'x\\ny\\r\\nz\\n'", '"it\'s"', "'日本 €5'", "r'\\d'", "'\\x41\\101'"),
        *("' 1_0 '", "'1e3'", "'0x1f'", "'\\u20ac'", "'''a'\"b'''", "'a' 'b'", "'\\0\\x7f'"),
    ],
    "bool": ["True", "False"],
    "ints": ["[]", "[<int>]", "[3, 1, 2, 1]", "[<int>, <int>, <int>,]"],
    "texts": ["[]", "['b', 'a', 'Bb']", "[<text>, <text>]"],
    "dict": ["{}", "{'a': 1, 'ab': 2}", "{1: 'x', 1.0: 'y', (1, 2): None, True: 0}"],
    "any": ["None", "()", "(1,)", "(1, 2)", "<number>", "<text>", "<ints>", "<dict>"],
}
BRANCHES = {
    "int": [
        *("<int> <integer_op> <int>", "(<int> <integer_op> <int>)", "-<int>", "~<int>", "+<int>"),
        *("((<int>) % 100) ** 3", "(((<int>) % 100) << <small>)", "((<int>) >> <small>)"),
        *("len(<text>)", "len(<ints>)", "int(<text>)", "int(<text>, 16)", "int(<text>, 0)"),
        *("abs(<int>)", "round(<int>, <small>)", "(<int>).bit_length()", "sum(<ints>)"),
        *("round(<bounded>)", "int(<bounded>)", "math.floor(<bounded>)", "math.ceil(<bounded>)"),
        *("min(<ints>)", "max(<ints>, default=<int>)", "max(<int>, <int>, key=abs)"),
        *("(<ints>)[<small>]", "(<ints>).index(<small>)", "(<ints>).count(<small>)"),
        *("(<text>).find(<text>)", "(<text>).count(<text>)", "(<text>).index(<text>)"),
        *("(<int> if <bool> else <int>)", "sum(x * x for x in <ints> if x % 2)"),
    ],
    "float": [
        *("(<float>) <real_op> (<number>)", "(<number>) <real_op> (<float>)", "(<int>) / (<int>)"),
        *("-<float>", "abs(<float>) ** <small>", "2 ** -<small> * 1.0", "float(<text>)"),
        *("round(float(<float>), <small>)", "float(<int>)", "math.sqrt(<number>)"),
        *("math.log(<number>)", "math.log(<number>, <number>)", "math.log2(<number>)"),
        *("math.log10(<number>)", "math.exp(<number>)", "pow(1.5, <small>)"),
    ],
    "text": [
        *("(<text>) + (<text>)", "(<text>) * <small>", "(<text>)[<small>]", "(<text>)[<slice>]"),
        *("(<text>).<strip>()", "(<text>).<strip>(<text>)", "(<text>).<case>()"),
        *("(<text>).replace(<text>, <text>)", "(<text>).replace(<text>, <text>, <small>)"),
        *("(<text>).removeprefix(<text>)", "(<text>).removesuffix(<text>)", "(<text>).zfill(6)"),
        *("(<text>).join(<texts>)", "str(<any>)", "repr(<any>)", "max(<texts>, key=len)"),
        '("it\'s 2ND try" * <small>)[<slice>].title()',
    ],
    "bool": [
        *("(<number> <compare> <number>)", "(<int> <compare> <int> <compare> <int>)"),
        *("((<any>) <compare> (<any>))", "(<text> <compare> <text>)", "(<ints> <compare> <ints>)"),
        *("(<text> in <text>)", "(<int> not in <ints>)", "((<any>) in <dict>)", "bool(<any>)"),
        *("(not <bool> and <bool> or <bool>)", "((<any>) is None)", "((<any>) is not None)"),
        *("(<bool> & <bool> ^ <bool>)", "all(<ints>)", "any(<texts>)"),
        *("(<text>).startswith(<text>)", "(<text>).endswith((<text>, <text>))"),
    ],
    "ints": [
        *("(<ints>) + (<ints>)", "<small> * (<ints>)", "(<ints>)[<slice>]", "sorted(<ints>)"),
        *("list(range(<small>))", "list(range(<small>, 9, <small>))", "list(reversed(<ints>))"),
        *("list(range(7, <small>, <small>))", "sorted(<ints>, key=abs, reverse=<bool>)"),
        *("[x + y for x in <ints> for y in range(x % 3) if y != 1]", "list(map(len, <texts>))"),
        *("[i * x for i, x in enumerate(<ints>, <small>)]", "list(filter(None, <ints>))"),
        *("list(map(lambda a, b: a - b, <ints>, <ints>))", "[x for x in [x + 1 for x in <ints>]]"),
    ],
    "texts": [
        *("(<text>).<split>()", "(<text>).<split>(<text>)", "(<text>).<split>(None, <small>)"),
        *("(<text>).<split>(<text>, maxsplit=<small>)", "(<text>).splitlines(<bool>)"),
        *("list((<text>).partition(<text>))", "list(<text>)", "sorted(<texts>)"),
        *("list(map(str.<case>, <texts>))", "list(filter(lambda s: 'a' in s, <texts>))"),
    ],
    "dict": [
        *("{(<any>): <any>, <text>: <any>}", "dict(zip(<texts>, <ints>))", "(<dict> | <dict>)"),
        *("{k: [v] for k, v in <dict>.items()}", "dict(<dict>, a=<any>)"),
    ],
    "any": [
        *("<dict>.get(<any>)", "<dict>.get(<any>, <any>)", "<dict>[<any>]", "<bool>", "<texts>"),
        *("list(<dict>.keys())", "list(<dict>.values())", "tuple(<any>)", "(<any>, <any>)"),
        *("((<any>) or (<any>))", "((<any>) and (<any>))", "divmod(<number>, <number>)"),
        *("(<any>) + (<any>)", "(<any>) - (<any>)", "(<any>)[<bool>]", "[\n<any>,  # one\n<any>]"),
    ],
}
FRAGMENTS = {
    "integer_op": ["+", "-", "*", "//", "%", "&", "|", "^"],
    "real_op": ["+", "-", "*", "/", "//", "%"],
    "compare": ["==", "!=", "<", "<=", ">", ">="],
    "bounded": ["(<float>) % 1000", "(<float>) % -7"],
    "slice": ["<bound>:<bound>", "<bound>:<bound>:<bound>"],
    "bound": ["", "", "<small>", "<small>", "40", "-40", "None"],
    "strip": ["strip", "lstrip", "rstrip"],
    "case": ["lower", "upper"],
    "split": ["split", "rsplit"],
    "formatted": [
        *("format(<number>, '<spec>')", "format(<float>, '<spec>')", "format(<text>, '<short>')"),
        *("'{:<spec>}|{{{}}}'.format(<number>, <any>)", "'{1!r:>9}{0[0]}'.format(<ints>, <any>)"),
        *("'{x:{w}.{p}f}'.format(x=<number>, w=9, p=<small>)", "f'{<digits>:<spec>}'"),
        *("f'{<digits> = }{{{<digits>!s:^{<small> + 9}}}}' 'x'", "'<percent>%%' % (<number>,)"),
        *("'%s %-6.2r %5c' % (<any>, <any>, 65)", "'%(a)03d' % <dict>", "'%s' % (<any>)"),
    ],
    "digits": ["12", "-0.5", "2e-5", "1234567.891", "1 != 2"],
    "spec": ["<align><sign><hash><width><group><precision><type>"],
    "short": ["<align><width><precision>"],
    "percent": ["%<flag><flag><width><precision><percent_type>"],
    "align": ["", "", "", "<", ">", "^", "=", "*^", "€>", "0="],
    "sign": ["", "", "+", "-", " "],
    "hash": ["", "", "", "#"],
    "width": ["", "", "1", "9", "08", "012"],
    "group": ["", "", "", ",", "_"],
    "precision": ["", "", "", ".0", ".1", ".3", ".17"],
    "type": ["", "", *"bdeEfFgGoxX%"],
    "flag": ["", "", "-", "+", " ", "#", "0"],
    "percent_type": [*"deEfgGiosrxX"],
}
PLACEHOLDER = re.compile(r"<([a-z_]+)>")


def generate(kind, depth, rng):
    if kind in FRAGMENTS:
        forms = FRAGMENTS[kind]
    elif kind in BRANCHES and depth > 0 and rng.random() < 0.8:
        forms, depth = BRANCHES[kind], depth - 1
    else:
        forms = LEAVES[kind]
    return PLACEHOLDER.sub(lambda match: generate(match[1], depth, rng), rng.choice(forms))


def python_says(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        try:
            return "ok " + repr(eval(text, {"math": math}))
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return "error"


def muster_says(texts):
    result = subprocess.run(
        [BUILD / "evaluate_expressions"],
        input="".join(text + "\0" for text in texts),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
        timeout=60,
    )
    return result.stdout.removesuffix("\n").split("\n")


@pytest.mark.parametrize("kind", [*BRANCHES, "formatted"])
def test_results_and_refusals_match_python(kind):
    rng = random.Random(kind)
    texts = [generate(kind, rng.randint(1, 3), rng) for _ in range(CASES_PER_KIND)]
    differences = []
    agreed_values = 0
    for text, ours in zip(texts, muster_says(texts), strict=True):
        theirs = python_says(text)
        if ours == theirs:
            agreed_values += 1
        elif not (ours.startswith("error") and (theirs == "error" or "64-bit" in ours)):
            differences.append(f"{text}\n  python: {theirs}\n  muster: {ours}")
    assert not differences, "\n".join(sorted(differences, key=len)[:10])
    assert agreed_values > CASES_PER_KIND / 2


def test_floats_print_and_round_as_in_python():
    rng = random.Random(0)
    texts = []
    for _ in range(CASES_PER_KIND):
        number = rng.uniform(-10, 10) * 10.0 ** rng.randint(-20, 20)
        tie = f"{rng.randint(0, 9999)}5e-{rng.randint(0, 5)}"
        texts += [f"{number!r}, round({x}, {rng.randint(-6, 12)})" for x in (number, tie)]
    assert muster_says(texts) == [python_says(text) for text in texts]


def test_damaged_expressions_are_answered_and_never_crash():
    rng = random.Random(0)
    texts = []
    for _ in range(4 * CASES_PER_KIND):
        text = generate(rng.choice([*BRANCHES, "formatted"]), 2, rng)
        cut = rng.randrange(len(text))
        texts.append(text[:cut] + rng.choice(["", *"()[]{}'\"\\,:.=!*f"]) + text[cut + 1 :])
    answers = muster_says(texts)
    assert len(answers) == len(texts)
    assert {answer.split(" ")[0] for answer in answers} == {"ok", "error"}

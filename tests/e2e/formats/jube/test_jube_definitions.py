"""Reading JUBE's definitions: where things are looked for, and what is said about mistakes."""

import json

import pytest
from jube_runs import define, jube, printed, run

ECHO = "step: {name: s, use: p, do: echo $n}\n"


def sets(*parameters):
    return f"parameterset: {{name: p, parameter: [{', '.join(parameters)}]}}\n"


def planned(project, *args, **options):
    said = project.muster("run", "b.yaml", "-n", "--json", *args, **options)
    return json.loads(said.stdout)["tasks"]


def test_included_files_are_looked_for_in_order(project):
    places = ["flag", "own", "variable", "."]
    for place in places:
        parameter = f'<parameter name="n">{place}</parameter>'
        project.write(
            f"{place}/x.xml", f'<jube><parameterset name="p">{parameter}</parameterset></jube>'
        )
    define(project, "include-path: own\nparameterset: {name: p, init_with: x.xml}\n" + ECHO)
    for place in places:
        (task,) = planned(project, "--include-path", "flag", env={"JUBE_INCLUDE_PATH": "variable"})
        assert task["params"]["n"] == place
        (project.path / place / "x.xml").unlink()
    said = project.muster("run", "b.yaml", expect=2).stderr
    assert "b.yaml:4:25: error: 'x.xml' was not found" in said


def test_sets_start_from_others_in_a_chain(project):
    project.write("base.yaml", sets("{name: a, _: 1}", "{name: b, _: 1}", "{name: c, _: 1}"))
    project.write(
        "site.yaml", "parameterset: {name: q, init_with: 'base.yaml:p', parameter: {name: b, _: 2}}"
    )
    run(
        project,
        """
        parameterset: {name: p, init_with: "site.yaml:q", parameter: {name: c, _: 3}}
        step: {name: s, use: p, do: echo $a $b $c}
        """,
    )
    assert printed(project) == ["1 2 3"]


def test_a_dry_run_lists_all_benchmarks_and_runs_nothing(project):
    project.write(
        "b.yaml",
        """
        parameterset: {name: p, parameter: {name: n, _: "1,2"}}
        benchmark:
        - {name: one, outpath: out, step: [{name: a, use: p, do: touch ../../../../ran},
                                           {name: b, depend: a, iterations: 2}]}
        - {name: two, outpath: out, step: {name: c, do: echo}}
        """,
    )
    found = [(task["step"], task["params"].get("n")) for task in planned(project)]
    assert found == [("a", "1"), ("a", "2"), *[("b", "1")] * 2, *[("b", "2")] * 2, ("c", None)]
    assert "|        b |   4 |" in jube(project, "--debug", "run", "b.yaml")
    assert [path.name for path in project.path.iterdir()] == ["b.yaml"]

    for _ in range(2):
        project.muster("run", "b.yaml")
    assert sorted(path.name for path in (project.path / "out").iterdir()) == ["000000", "000001"]
    assert project.status("out/000001")["name"] == "two"


def test_only_what_is_beyond_the_native_evaluator_goes_to_python(project):
    project.write(
        "bin/python3", '#!/bin/sh\necho x >> "$TEST_PROJECT/calls"\nexec /usr/bin/python3 "$@"'
    )
    (project.path / "bin/python3").chmod(0o755)
    env = {"PATH": f"{project.path / 'bin'}:{project.env['PATH']}"}

    def values(expression):
        define(
            project,
            sets("{name: i, _: '1,2'}", f'{{name: n, mode: python, _: "{expression}"}}') + ECHO,
        )
        return [task["params"]["n"] for task in planned(project, env=env)]

    assert values("{1: 4 / 2}.get($i, 2 ** -2)") == ["2.0", "0.25"]
    assert project.lines("calls") == []
    assert values("os.path.basename(re.sub('a', 'b', '/x/a$i')) + str(2 ** 64)") == [
        f"b{i}{2**64}" for i in (1, 2)
    ]
    assert project.lines("calls") == ["x"]


def test_the_other_modes(project):
    modes = {"shell": "printf a,b", "perl": "2 * 3", "env": "SOME", "tag": "fast"}
    parameters = [f'{{name: {mode}, mode: {mode}, _: "{text}"}}' for mode, text in modes.items()]
    text = sets(*parameters) + "step: {name: s, use: p, do: echo $shell $perl $env $tag}"
    run(project, text, "--tag", "fast", env={"SOME": "thing"})
    assert printed(project) == ["a 6 thing fast", "b 6 thing fast"]


MISTAKES = {
    "there is no set called 'p'": "parameterset: {name: pp}\n" + ECHO,
    "there is no step called 'x'": "step: {name: s, depend: x}",
    "depends on itself": "step: [{name: s, depend: t}, {name: t, depend: s}]",
    "'n' is of type int, and its value is 'abc'": sets("{name: n, type: int, _: abc}") + ECHO,
    "ZeroDivisionError": sets("{name: n, mode: python, _: 1 / 0}") + ECHO,
    "nothing is known as $m": sets("{name: n, mode: python, _: $m + 1}") + ECHO,
    "exit code 3: oh": sets("{name: n, mode: shell, _: 'echo oh >&2; exit 3'}") + ECHO,
    "did you mean 'python'?": sets("{name: n, mode: pyton}") + ECHO,
    "is defined twice": sets("{name: n}", "{name: n, duplicate: error}") + ECHO,
    "disagree on 'n'": "parameterset: [{name: p, parameter: {name: n, _: 1}}, "
    "{name: q, parameter: {name: n, _: 2}}]\nstep: {name: s, use: 'p,q'}",
    "cannot be worked out": "step: {name: s, use: set_$n}",
    "is not a condition on tags": "step: {name: s, tag: a+}",
    "the tags must satisfy 'a^b'": "check_tags: a^b",
    "needs quotes": "step: {name: s, tag: !debug x}",
    "includes itself": 'step: !include b.yaml:["step"]',
    "starts from itself": "parameterset: {name: p, init_with: b.yaml}",
    "needs a shared folder": "step: {name: s, do: {shared: true}}",
    "'iterations' must be a whole number": "step: {name: s, iterations: $n}",
    "more than 10,000,000 workpackages": sets(*(f"{{name: n{i}, _: '1,2'}}" for i in range(30)))
    + ECHO,
    "the text grows beyond": sets(
        "{name: n0, _: xxxxxxxxxx}", *(f"{{name: n{i + 1}, _: {f'$n{i}' * 10}}}" for i in range(12))
    )
    + ECHO,
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_shown_with_its_line_and_nothing_is_made(project, message):
    said = run(project, MISTAKES[message], expect=2).stderr
    assert message in said
    assert said.startswith(("b.yaml:3:", "b.yaml:4:"))
    assert not (project.path / "out").exists()


def test_a_mistake_in_xml_has_its_line(project):
    project.write("b.xml", '<jube>\n<benchmark outpath="o">\n<step name="s"><do>a < b</do></step>')
    assert "b.xml:3:" in project.muster("run", "b.xml", expect=2).stderr


WARNINGS = {
    "did you mean 'separator'?": sets("{name: n, seperator: ';', _: 1}") + ECHO,
    "the type 'bool' is taken for 'string'": sets("{name: n, type: bool}") + ECHO,
    "'n' refers to itself": sets("{name: n, _: '$n:x'}") + ECHO,
    "step 't' gets no workpackage": "parameterset: [{name: p, parameter: {name: n, _: 1}}, "
    "{name: q, parameter: {name: n, _: 2}}]\n"
    "step: [{name: s, use: p}, {name: t, depend: s, use: q}]",
    "nothing fills the column 'tiem'": "result: {table: {name: t, column: tiem}}",
    "'v' will match nothing": "patternset: {name: q, pattern: {name: v, _: 'a('}}",
    "no pattern of 'a' matched in the finished workpackage 0": "step: {name: s, do: echo}\n"
    "patternset: {name: q, pattern: {name: v, _: x}}\n"
    "analyser: {name: a, use: q, analyse: {step: s, file: stdout}}",
}


@pytest.mark.parametrize("message", WARNINGS)
@pytest.mark.parametrize("command", [("jube", "run", "b.yaml", "-a"), ("run", "b.yaml")])
def test_what_jube_passes_over_gets_a_warning(project, message, command):
    define(project, WARNINGS[message])
    said = project.muster(*command).stderr
    assert said.count(message) == 1
    assert "b.yaml:" in said


XML = """<?xml version="1.0" encoding="%s"?>
<jube><benchmark name="b" outpath="out"><step name="s">
<do>echo Jülich<!-- a comment --> \\
  <![CDATA[&& echo '<']]></do>
</step></benchmark></jube>
"""


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("ISO-8859-1", "latin-1")],
)
def test_a_file_is_read_however_it_was_saved(project, declared, encoding):
    (project.path / "b.xml").write_bytes((XML % declared).replace("\n", "\r\n").encode(encoding))
    jube(project, "run", "b.xml")
    assert printed(project) == ["Jülich\n<"]


def with_entities(declarations, value, step="<do>echo $n</do>"):
    return f"""<?xml version="1.0"?>
<!DOCTYPE jube [ {declarations} ]>
<jube><benchmark name="b" outpath="out">
<parameterset name="p"><parameter name="n">{value}</parameter></parameterset>
<step name="s"><use>p</use>{step}</step>
</benchmark></jube>
"""


def test_entities_are_expanded_in_text_in_attributes_and_as_elements(project):
    declarations = """<!-- <!ENTITY few "9"> --> <!ENTITY nodes "&few;,4"> <!ENTITY few '1,&#50;'>
    <!ENTITY few "8"> <!ENTITY big "$n &gt; 1">
    <!ENTITY say "<do active='&big;'>echo $n '&amp;few;' <![CDATA['&few;']]></do>">"""
    project.write("b.xml", with_entities(declarations, "&nodes;", "&say;<do>true 2>&1; :</do>"))
    jube(project, "run", "b.xml")
    assert printed(project) == ["", "2 &few; &few;", "4 &few; &few;"]


LAUGHS = '<!ENTITY e0 "">' + "".join(
    f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9)
)


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ("", "the entity 'e9' is not declared"),
        ('<!ENTITY e9 SYSTEM "nodes.txt">', "the entity 'e9' is external"),
        ('<!ENTITY e9 "&e9;">', "nested more than 16 deep"),
        ('<!ENTITY e9 "<a>">', "bad XML in this entity"),
        (LAUGHS, "expand to more than 4 MiB"),
    ],
)
def test_an_entity_that_cannot_be_expanded_is_refused_where_it_is_used(
    project, declarations, message
):
    project.write("nodes.txt", "1")
    project.write("b.xml", with_entities(declarations, "1,&e9;"))
    error = project.muster("jube", "run", "b.xml", expect=2).stderr
    assert "b.xml:4:46: error" in error
    assert message in error


@pytest.mark.parametrize("path", ['path="include-path"', ""])
def test_an_include_can_bring_in_folders_to_search(project, path):
    project.write(
        "site/m.xml",
        '<jube><parameterset name="m"><parameter name="cores">6</parameter></parameterset></jube>',
    )
    project.write("paths.xml", "<jube><include-path><path>site</path></include-path></jube>")
    project.write(
        "b.xml",
        f"""
        <jube>
          <include from="paths.xml" {path}/>
          <benchmark name="b" outpath="out">
            <step name="s"><use from="m.xml">m</use><do>echo $cores</do></step>
          </benchmark>
        </jube>
        """,
    )
    project.muster("jube", "run", "b.xml")
    assert project.lines("out/000000/000000_s/work/stdout") == ["6"]

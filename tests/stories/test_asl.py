import math
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_core.stories import frame as frames
from cyclorama_core.stories.compiler import Compiler
from cyclorama_core.stories.functions.paper import from_heading, to_heading
from cyclorama_core.stories.program import Let
from cyclorama_core.stories.xml.asl import read_asl
from cyclorama_core.stories.xml.expressions import substituted, words
from cyclorama_core.stories.xml.folder import Folder
from cyclorama_core.stories.xml.problems import Mistake, Place, TooMany
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.steps import read_step
from cyclorama_core.stories.xml.survey import Outline, Survey, Wiring
from cyclorama_core.stories.xml.values import Declared
from cyclorama_proto.errors import Refusal

HERE = Place("test.xml", 1)


def scope_with(*names):
    scope = Scope(Survey(Folder(Path(__file__).parent, None), Wiring()), Outline("a"))
    for name in names:
        scope.declare(name, Declared())
    return scope


def parse(text):
    scope = scope_with()
    return read_asl(text, HERE, scope, lambda node: read_step(node, scope))


def execute(statements, **known):
    frame = frames.Frame()
    frame.locals = known
    Compiler().block(statements, frames.Place())(frame)
    return frame.locals


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x = 0; for (i = 0, j = 9; i < j; ++i, j--) x += 1;", 5),
        ("x = 0; for (int i = 0; ; i++) { if (i % 2) continue; if (i > 6) break; x += i; }", 12),
        ("x = 0; do { x++; continue; } while (x < 3);", 3),
        ("x = 9; do x++; while (false);", 10),
        ("x = 1; while (x < 100) x *= 3;", 243),
        ("x = 0; if (1) if (0) x = 1; else x = 2;", 2),
        ("x = 1; return; x = 2;", 1),
        ("x = -7 / 2 * 10 + -7 % 2;", -31),
        ("float f = 7; int x = f / 2; x += 0.9;", 3),
        ("double x = 1 / 2 + .5e0;", 0.5),
        ("int x[2]; x[3] = 2.5; x[0] = x.length;", [4, 0, 0, 2]),
        ("x = {[1], [2, 3]}; x[1][0] += x[0][0];", [[1], [3, 3]]),
        ("x = 0 && 1 / 0 || 2 > 1 ? max(1, 4) : 0;", 4),
        ('n = 2; x = "a\\"{@n + 1}\\{@n}"; /* no\n x */ // nor this\n <!-- nor; this -->', 'a"3{@n}'),
        ("x = contains([1, 2], 2) && !contains([1], 2);", True),
    ],
)
def test_statements_mean_what_they_do_in_c(text, x):
    assert execute(parse(text))["x"] == x


@pytest.mark.parametrize("text", ["x = 1 / 0;", "x = [1]; x = x[-1];", "x = [1]; x = x[1];", "int x[99999];"])
def test_what_c_leaves_undefined_is_refused(text):
    with pytest.raises(Refusal):
        execute(parse(text))


OPERATORS = {
    "||": (0, lambda a, b: bool(a or b)),
    "&&": (1, lambda a, b: bool(a and b)),
    "==": (2, lambda a, b: a == b),
    "<": (3, lambda a, b: a < b),
    ">=": (3, lambda a, b: a >= b),
    "+": (4, lambda a, b: a + b),
    "-": (4, lambda a, b: a - b),
    "*": (5, lambda a, b: a * b),
    "/": (5, lambda a, b: math.trunc(a / b)),
    "%": (5, lambda a, b: int(math.fmod(a, b))),
}


def combined(left, sign, right, gap):
    """Each is its text, its precedence and its value. Brackets are put only where C needs them."""
    sign = "+" if sign in "/%" and not right[2] else sign
    level, compute = OPERATORS[sign]
    first = left[0] if left[1] >= level else f"({left[0]})"
    second = right[0] if right[1] > level else f"({right[0]})"
    return f"{first}{gap}{sign} {second}", level, compute(left[2], right[2])


terms = st.recursive(
    st.integers(-9, 9).map(lambda number: (str(number), 9, number)),
    lambda term: st.builds(
        combined, term, st.sampled_from(list(OPERATORS)), term, st.sampled_from(["", " ", "\n", " /* ; */ "])
    ),
    max_leaves=12,
)


@given(terms)
def test_expressions_agree_with_c(term):
    assert execute(parse(f"x = {term[0]};"))["x"] == term[2]


TOKENS = "for while do if else int break x y.z ARGS.a 1 1e999 "
TOKENS += '( ) { } [ ] {@ @ ; , = += ++ < ? : . " /* \n <log> </log>'


@given(st.lists(st.sampled_from(TOKENS.split(" ")), max_size=14).map(" ".join))
def test_any_text_is_read_or_refused_on_one_of_its_lines(text):
    with suppress(TooMany):
        try:
            lines = [each.line for each in parse(text)]
        except Mistake as mistake:
            lines = [mistake.place.line]
        assert all(1 <= line <= text.count("\n") + 1 for line in lines)


plain_texts = st.text("ab @{}.\"'\\<é", max_size=6).filter(lambda text: "{@" not in text and text[:1] != "@")


@given(st.lists(st.tuples(plain_texts, st.integers(-99, 99) | st.text(max_size=8)), min_size=2, max_size=5))
def test_substitution_puts_each_value_in_once(pairs):
    values = {f"v{index}": value for index, (_, value) in enumerate(pairs)}
    text = "".join(f"{before}{{@v{index}}}" for index, (before, _) in enumerate(pairs))
    made = execute([Let("x", substituted(text, HERE, scope_with(*values)))], **values)["x"]
    assert made == "".join(f"{before}{value}" for before, value in pairs)


@given(st.text(max_size=10))
def test_a_substitution_stays_within_its_word(value):
    found = words(" set  p{@v}q\n{@ v } @v ", HERE, scope_with("v"))
    made = [execute([Let("x", word)], v=value)["x"] for word in found]
    assert made == ["set", f"p{value}q", value, value]


@given(st.integers(-179, 179), st.integers(-90, 90), st.integers(-179, 179))
def test_an_orientation_reads_back_as_the_same_rotation(heading, pitch, roll):
    rotation = from_heading([heading, pitch, roll])
    again = from_heading(to_heading(rotation))
    assert abs(sum(a * b for a, b in zip(rotation, again, strict=True))) == pytest.approx(1, abs=1e-8)

"""The translated Python gives what Python gives, and what is outside the subset is refused by line."""

import random
import runpy
import textwrap

import pytest

from cyclorama import Refusal, World
from cyclorama.testing import Simulation

HEAD = "import math, random\nfrom cyclorama import Agent, World, story\nworld = World()\n"


def script(folder, text):
    (path := folder / "tale.py").write_text(HEAD + textwrap.dedent(text))
    return path


def expression(draw, sort, depth):
    """Mostly of that sort. The rest are mistakes, which must be mistakes for a story too."""
    if draw.random() < 0.02:
        sort = draw.choice(["number", "text", "list"])
    leaves = {
        "number": ["a", "b", "0", "1", "3", "7", "(-2)", "0.5", "2.25", "True"],
        "text": ["s", "'ab'", "''", "'b a'"],
        "list": ["items", "[]", "[2, 1]", "[a, b]"],
    }
    forms = {
        "number": "(N + N)|(N - N)|(N * N)|(N / N)|(N // N)|(N % N)|(N ** 2)|(-N)|abs(N)|round(N)|round(N, 1)"
        "|int(N)|float(N)|min(N, N)|max(L + [N])|len(T)|len(L)|sum(L)|(L + [N])[0]|L[-1]|(N < N <= N)"
        "|(N and N)|(N or N)|(not L)|(N if N else N)|(N in L)|(T not in T)|(L < L)|(T >= T)|L.count(N)"
        "|(N == N)|math.floor(N)|math.hypot(N, N)|any(x > N for x in L)"
        "|{'k': N}.get(T, N)|T.startswith(T)",
        "text": "(T + T)|(T * 2)|str(N)|str(L)|T.upper()|T.strip()|T[1:]|T[::-1]|T.replace('a', T)"
        "|'-'.join([T, T])|f'{a:>4}{b:.2f}{s}'|(T or T)|'/'.join(T.split())",
        "list": "(L + L)|(L * 2)|sorted(L)|sorted(L, reverse=True)|L[1:3]|[N, N]|list(range(len(L)))"
        "|[x * N for x in L if x != N]|[i + x for i, x in enumerate(L)]|[x - y for x, y in zip(L, L)]"
        "|list(reversed(L))",
    }
    if not depth or draw.random() < 0.15:
        return draw.choice(leaves[sort])
    form, parts = (
        draw.choice(forms[sort].split("|")).replace("True", "1 > 0"),
        {"N": "number", "T": "text", "L": "list"},
    )
    return "".join(expression(draw, parts[each], depth - 1) if each in parts else each for each in form)


def statements(draw, depth, in_loop=False):
    def number():
        return expression(draw, "number", 2)

    def block(in_loop):
        return textwrap.indent(statements(draw, depth - 1, in_loop), "    ")

    simple = [
        lambda: f"a = {number()}",
        lambda: f"b += {number()}",
        lambda: "a, b = b, a",
        lambda: f"s = {expression(draw, 'text', 2)}[:20]",
        lambda: f"items = {expression(draw, 'list', 2)}[:6]",
        lambda: f"items.append({number()})",
        lambda: f"items[0] -= {number()}",
        lambda: f"if {number()}:\n    {draw.choice(['break', 'continue']) if in_loop else 'return a'}",
    ]
    nested = [
        lambda: (
            f"if {number()}:\n{block(in_loop)}\nelif {number()}:\n{block(in_loop)}\nelse:\n{block(in_loop)}"
        ),
        lambda: f"for b in list({expression(draw, 'list', 1)}):\n{block(True)}",
        lambda: f"n{depth} = 0\nwhile (n{depth} := n{depth} + 1) < 4:\n{block(True)}",
    ]
    return "\n".join(draw.choice(simple + nested * 2 * bool(depth))() for _ in range(draw.randint(1, 3)))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_random_programs_give_what_python_gives(tmp_path):
    draw, count, text = random.Random(1), 150, ""
    for each in range(count):
        body = f"{statements(draw, 2)}\nreturn [a, b, s, items, {expression(draw, 'number', 3)}]"
        text += f"def f{each}(a, b, s, items):\n{textwrap.indent(body, '    ')}\n"
    text += "class Sums(Agent):\n    results: dict = {}\n"
    for each in range(count):
        text += f"    def m{each}(self): self.results['{each}'] = f{each}(5, -1.5, ' a b', [3, 0, 2])\n"
    with Simulation(script(tmp_path, text + "sums = world.add_agent('sums', Sums)\nworld.run()")) as lab:
        for each in range(count):
            lab.script["sums"].send(f"m{each}")
        lab.step(0.2)
        ours, pythons = lab.script["sums"].results, {}
        for each in range(count):
            try:
                pythons[str(each)] = lab.script[f"f{each}"](5, -1.5, " a b", [3, 0, 2])
            except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
                continue
    assert count / 3 < len(pythons) < count
    differing = {key for key in ours.keys() | pythons.keys() if repr(ours.get(key)) != repr(pythons.get(key))}
    assert {key: (ours.get(key), pythons.get(key)) for key in differing} == {}


def test_lists_and_tables_are_changed_in_place_and_copied_when_stored(tmp_path):
    text = """
    def grow(row, by=1):
        row.append(by)
    class Grid(Agent):
        rows: list = [[], [5]]
        tally: dict = {"a": 1}
        kept = None
        def start(self):
            for index, row in enumerate(self.rows):
                grow(row, by=index)
            self.tally["a"] += 1
            self.tally["b"] = self.rows.pop()[0]
            del self.tally["a"]
            self.kept = self.rows
            self.rows.append(self.rows)
    grid = world.add_agent("grid", Grid)
    world.run()
    """
    with Simulation(script(tmp_path, text)) as lab:
        assert lab.script["grid"].state == {"rows": [[0], [[0]]], "tally": {"b": 5}, "kept": [[0]]}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("import os", "`import os` is not in the Python of agents"),
        ("open('/etc/hostname')", "an agent cannot call open"),
        ("eval('1')", "an agent cannot call eval"),
        ("x = ().__class__.mro()", "an agent cannot call mro"),
        ("x = math", "a story cannot hold a module"),
        ("x = lambda: 1", "is not in the Python of agents"),
        ("with self: pass", "`with self:` is not in"),
        ("self.amo -= 1", "Gun has no variable or attribute 'amo'; did you mean 'ammo'"),
        ("self.relod()", "did you mean 'reload'"),
        ("self.reload(1)", "reload: too many positional arguments"),
        ("x = missing", "'missing' is not defined"),
        ("world.pause()", "an agent cannot call the world's pause"),
        ("x = len()", "len: missing a required argument"),
    ],
)
def test_what_is_outside_the_subset_is_refused_by_line(tmp_path, line, words):
    text = f"""
    class Gun(Agent):
        ammo: int = 1
        def reload(self): pass
        def fire(self):
            if self.ammo:
                {line}
    world.add_agent("gun", Gun)
    world.run()
    """
    with pytest.raises(Refusal, match=f"^tale.py, line 10: Gun: .*{words}"):
        Simulation(script(tmp_path, text))


@pytest.mark.parametrize(
    ("member", "words"),
    [
        ("color: str = 'red'", "every entity has `color` already"),
        ("def grab(self): pass", r'give it @story.on\("grab"\)'),
        ("def __init__(self): pass", "it has `start`"),
        ("async def wait(self): pass", "use self.after"),
        ("ammo: int = 'many'", "ammo is of the type int"),
        ("@story.transition('a', 'b')\n    def go(self): pass", "needs the variable 'mode'"),
    ],
)
def test_a_class_that_cannot_be_an_agent_is_refused(tmp_path, member, words):
    with pytest.raises(Refusal, match=rf"^tale.py, line \d: Gun: .*{words}"):
        names = runpy.run_path(script(tmp_path, f"class Gun(Agent):\n    {member}"))
        (world := World()).add_agent("gun", names["Gun"])
        with Simulation(world):
            pass

"""<guard> and <result>: an agent's state, tested and changed without ASL."""

from cyclorama_core.stories.program import Call, Do, Expression, Statement, Value, call
from cyclorama_core.stories.xml.expressions import Expressions, substituted
from cyclorama_core.stories.xml.nodes import Node
from cyclorama_core.stories.xml.problems import Place
from cyclorama_core.stories.xml.scope import Scope
from cyclorama_core.stories.xml.values import Declared, at, computed, fixed
from cyclorama_proto.errors import Refusal

_TESTS = {"eq": "==", "ne": "!=", "neq": "!=", "lt": "<", "le": "<=", "lte": "<=", "gt": ">", "ge": ">="}
_TESTS |= {"gte": ">="}
_SUMS = {"add": "+", "subt": "-", "sub": "-", "mult": "*", "mul": "*", "div": "quotient", "mod": "remainder"}
_RESULTS = ("set", *_SUMS, "append", "remove", "clear", "toggle")
_NUMBER = Declared("float")


def value_of(text: str, wanted: Declared, place: Place, scope: Scope) -> Expression:
    value = substituted(text, place, scope)
    if isinstance(value, Value):
        return Value(wanted.read(text))
    is_joined = isinstance(value, Call) and value.function == "text"
    return computed("numeric", value) if is_joined and wanted in (_NUMBER, Declared("int")) else value


def _state(node: Node, scope: Scope) -> tuple[Expression, list[Expression], Declared]:
    """The name in its `state`, the indices after that, and the type of what they give."""
    reader = Expressions(node.need("state").removeprefix("@"), node.place, scope)
    name, indices = reader.target("the name of a state")
    if reader.peek():
        raise Refusal(f"state takes a name such as ammo or hits[2], not {node.get('state')[:60]!r}")
    return name, indices, scope.type_of(name).item if indices else scope.type_of(name)


def _operators(node: Node, known: tuple[str, ...]) -> list[Node]:
    if not node.children:
        raise Refusal(f"<{node.name}> is empty; put such as <{known[0]}>0</{known[0]}> in it")
    for child in node.children:
        if child.name not in known:
            raise child.misplaced(f"a <{node.name}>", known)
        child.expect(text=True, children=False)
    return node.children


def read_guard(node: Node, scope: Scope) -> Expression:
    if not node.attributes and node.text and not node.children:
        reader = Expressions("".join(node.pieces), node.place._replace(line=node.text_line), scope)
        test = reader.expression()
        if reader.peek():
            raise reader.mistake(f"the guard should end {reader.before_next()}; to compare, write ==")
        return test
    node.expect("state")
    name, indices, declared = _state(node, scope)
    state, tests = scope.read(name, node.place, indices), list[Expression]()
    for child in _operators(node, (*_TESTS, "contains")):
        if child.name == "contains":
            tests.append(call("in", value_of(child.text, declared.item, child.place, scope), state))
        else:
            wanted = _NUMBER if declared == Declared("int") else declared
            tests.append(call(_TESTS[child.name], state, value_of(child.text, wanted, child.place, scope)))
    return Call("and", tests)


def read_result(node: Node, scope: Scope) -> list[Statement]:
    node.expect("state")
    name, indices, declared = _state(node, scope)
    placement = scope.own_placement(name, node.place)
    state = placement or scope.read(name, node.place, indices)
    statements: list[Statement] = []
    for child in _operators(node, _RESULTS):
        if child.name in ("append", "remove"):
            if declared.type != "any" and not declared.is_array:
                raise child.mistake(f'<{child.name}> is for an array; declare {fixed(name)} with array="y"')
            if "." in node.get("state").removeprefix("SELF.").rpartition("}")[2]:
                raise child.mistake("an agent changes only its own arrays; communicate with the other")
            item = declared.item.converted(value_of(child.text, declared.item, child.place, scope))
            statements.append(at(child.place, Do(call(child.name, state, item))))
        else:
            value = _outcome(child, state, declared, placement is not None, scope)
            statements.append(scope.write(name, value, child.place, indices, may_declare=False))
    return statements


def _outcome(
    node: Node, state: Expression, declared: Declared, is_a_triple: bool, scope: Scope
) -> Expression:
    if node.name in ("clear", "toggle"):
        return Value(declared.empty) if node.name == "clear" else call("not", state)
    if node.name == "set":
        return value_of(node.text, declared, node.place, scope)
    if is_a_triple and _SUMS[node.name] in "+-":
        step = computed("three_numbers", substituted(node.text, node.place, scope))
        return call("summed", state, step, 1 if node.name == "add" else -1)
    if (declared.type, node.name) == ("str", "add") and not declared.is_array:
        return call("text", state, substituted(node.text, node.place, scope))
    if is_a_triple or declared.is_array or declared.type in ("str", "bool"):
        raise node.mistake(f"<{node.name}> is for a number; use <set>")
    return call(_SUMS[node.name], state, computed("numeric", substituted(node.text, node.place, scope)))

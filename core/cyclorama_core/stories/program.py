"""A story as data. The SDK's Python form and the XML form both produce this, and nothing else is run.

Values are those of JSON: nothing, flags, numbers, texts, lists, and tables whose keys are texts. An entity
or an agent is its name. All that is not a node here is a `Call` of one of `vocabulary.FUNCTIONS`.
"""

from typing import Any, Literal

from msgspec import Struct

FORMAT = 1
Type = Literal["any", "bool", "int", "float", "str", "list", "dict"]
Names = str | list[str]
"""A local variable, or several among which a list is shared out."""


class _Node(Struct, tag_field="is", tag=str.lower, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Value(_Node):
    value: Any


class Local(_Node):
    """A parameter, or a variable that lasts as long as its action."""

    name: str


class State(_Node):
    """One of the agent's own variables."""

    name: str


class Call(_Node):
    function: str
    arguments: "list[Expression]" = []


class Each(_Node):
    """The list of `value` for each item that passes `test`."""

    name: Names
    items: "Expression"
    value: "Expression"
    test: "Expression | None" = None


Expression = Value | Local | State | Call | Each


class Placed(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where it was written. What is left out is that of the part around it."""

    file: str = ""
    line: int = 0


class _Statement(Placed, tag_field="is", tag=str.lower):
    pass


class Let(_Statement):
    """Set a local variable."""

    name: Names
    value: Expression


class Set(_Statement):
    """Set one of the agent's variables, which keeps its type."""

    name: str
    value: Expression


class Do(_Statement):
    value: Expression


class If(_Statement):
    test: Expression
    then: "list[Statement]"
    otherwise: "list[Statement]" = []


class While(_Statement):
    test: Expression
    body: "list[Statement]"
    step: "list[Statement]" = []
    """Runs after each round, even after `Continue`, as in C's `for`."""


class For(_Statement):
    name: Names
    items: Expression
    body: "list[Statement]"


class Break(_Statement):
    pass


class Continue(_Statement):
    pass


class Return(_Statement):
    value: Expression | None = None


Statement = Let | Set | Do | If | While | For | Break | Continue | Return


class Variable(Placed):
    type: Type = "any"
    value: Any = None
    """None is the type's empty value."""


class Case(Placed):
    body: list[Statement] = []
    guards: list[Expression] = []
    """It is enabled while all of them hold."""
    name: str = ""
    weight: Expression | None = None


class Action(Placed):
    """Runs on the signal of its name."""

    cases: list[Case] = []
    pick: Literal["first", "all", "weighted"] = "first"
    """Which of the enabled cases run. For `all`, every guard is read before any case runs."""
    parameters: list[str] = []
    """Locals. They take a signal's value by name if that is a table, and else the first takes it whole."""
    defaults: dict[str, Any] = {}
    private: bool = False
    """Only its own agent's calls, timers, triggers and reflexes run it."""


class Trigger(Placed):
    """Runs an action on a signal of another name, or to another entity."""

    signal: str
    action: str
    entity: str | None = None
    """None is its own, "" is for cues, and "wand" is anybody's. A wand or a sensor signals its buttons."""


class Reflex(Placed):
    """Runs an action each time that something becomes true."""

    watch: Expression
    action: str
    on_change: bool = False
    """Run it at the start and on every change instead, with the new value and then the old one."""


class Timer(Placed):
    """Runs an action so long after the agent starts."""

    seconds: float
    action: str
    repeats: bool = False


class Transition(Placed):
    """A step of the state machine whose state is the agent's `variable`.

    Of those that a signal enables, one is drawn by weight. However the variable is changed, the actions
    `leave_OLD` and `enter_NEW` run, if there are any.
    """

    sources: list[str]
    """None at all stands for every state."""
    target: str
    signal: str | None = None
    after: Expression | None = None
    """In place of a signal: seconds in the state."""
    guards: list[Expression] = []
    weight: Expression | None = None
    action: str | None = None
    variable: str = "mode"


class Kind(Placed):
    """What some agents are like. Its action `start`, if it has one, runs once, when an agent is made."""

    prototypes: list[str] = []
    """Kinds whose parts it has too. Its own state and actions win over theirs, and the earlier's win."""
    state: dict[str, Variable] = {}
    actions: dict[str, Action] = {}
    triggers: list[Trigger] = []
    reflexes: list[Reflex] = []
    timers: list[Timer] = []
    transitions: list[Transition] = []
    delegate: str | None = None
    """An agent that is given the signals for which this one has no action."""


class Role(Placed):
    """An agent that comes with the program. Without a kind it is a plain entity, such as a panel."""

    kind: str | None = None
    state: dict[str, Any] = {}
    """In place of its kind's first values."""
    attributes: dict[str, Any] = {}


class Program(Struct, forbid_unknown_fields=True):
    kinds: dict[str, Kind] = {}
    agents: dict[str, Role] = {}
    """By the name of each one's entity, which is made if there is none. Parents come first."""
    seed: int = 0
    format: int = FORMAT


def call(function: str, *arguments: Any) -> Call:
    """Arguments that are not expressions are taken as values."""
    return Call(function, [each if isinstance(each, Expression) else Value(each) for each in arguments])

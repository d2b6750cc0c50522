"""What a story may use. A step is one node of its program, or one item that is copied or compared."""

from cyclorama_proto.errors import Refusal

MOST_NODES, DEEPEST_PROGRAM = 200_000, 150
MOST_PROTOTYPES = 50
MOST_AGENTS = 10_000

STEPS_AN_ACTION, DEEPEST_CALLS = 250_000, 40
SIGNALS_A_CAUSE, STEPS_A_CAUSE = 100_000, 10_000_000
MOST_WAITING = 200_000
STEPS_AN_EDIT, STEPS_A_RAY = 50, 250
SHORTEST_TIMER_S = 0.01

LARGEST_INTEGER = 2**53
MOST_ITEMS, DEEPEST_VALUE = 10_000, 16
"""Of a text or a list or a table; and of lists within lists."""
LETTERS_A_STEP = 32
STEPS_A_STATE = 50_000
"""For copying all of one agent's variables, or one signal's value."""
STEPS_OF_ALL_STATES = 5_000_000


class Runaway(Refusal):
    """The agent would never stop by itself, so it is stopped."""


class Meter:
    __slots__ = ("steps",)

    def __init__(self, steps: int = STEPS_A_STATE) -> None:
        self.steps = steps

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise self.exhausted()

    def exhausted(self) -> Refusal:
        return Refusal(f"it holds over {STEPS_A_STATE:,} items in all", "too_large")

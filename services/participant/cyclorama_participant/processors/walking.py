"""The walking motor, which also makes a whole body of a head and two hands."""

from typing import ClassVar

from cyclorama_core.bodies.skeleton import Figure
from cyclorama_core.dataflow.processor import Port, Processor, Tick
from cyclorama_proto.bodies import Measures
from cyclorama_proto.errors import Refusal
from cyclorama_proto.sensors import Reading, blank_readings
from cyclorama_proto.values import Settings

_ABSENT: Reading = blank_readings(1)[0]


class Walk(Processor):
    """A body whose legs follow as `place` moves. With a `head`, it is the person under that head."""

    class Options(Settings):
        measures: Measures | None = None
        """Without a height, a person's is learnt from their head, and an actor is 1.75 m tall."""

    inputs: ClassVar = {
        "place": Port("pose"),
        "head": Port("pose", required=False),
        "left_hand": Port("pose", required=False),
        "right_hand": Port("pose", required=False),
        "look_at": Port("pose", required=False),
        "crouch": Port("number", required=False),
    }
    output = "body"
    settings_type = Options

    def __init__(self, settings: Options) -> None:
        from cyclorama_core.bodies.walking.motor import new_walker, walk

        self._walk = walk
        self._walker, self._feet, self._figure = new_walker(settings.measures or Measures())

    def evaluate(
        self,
        tick: Tick,
        place: Reading,
        head: Reading | None = None,
        left_hand: Reading | None = None,
        right_hand: Reading | None = None,
        look_at: Reading | None = None,
        crouch: float | None = None,
    ) -> Figure:
        self._walk(
            self._walker,
            self._feet,
            place,
            _ABSENT if head is None else head,
            _ABSENT if left_hand is None else left_hand,
            _ABSENT if right_hand is None else right_hand,
            _ABSENT if look_at is None else look_at,
            crouch or 0.0,
            tick.display_time,
            self._figure,
        )
        return self._figure

    def measure(
        self,
        place: Reading,
        head: Reading | None = None,
        left_hand: Reading | None = None,
        right_hand: Reading | None = None,
        *_: object,
    ) -> Measures:
        """The height of one who stands upright, and their arms if both hands are held out to the sides."""
        from cyclorama_core.bodies.walking.motor import is_seen
        from cyclorama_core.bodies.walking.sizing import measure_person

        if head is None:
            raise Refusal("this body has no head sensor to measure by; give its `measures` a height")
        if not is_seen(head):
            raise Refusal("the head is not tracked; stand where the tracker sees it")
        fists = [hand[:3].tolist() for hand in (left_hand, right_hand) if hand is not None and is_seen(hand)]
        return measure_person(head[:3].tolist(), head[3:7].tolist(), fists)

"""Builds an actor, which then runs in the world service."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from cyclorama._assets import plain
from cyclorama._session import Pending
from cyclorama.deeds import Deed
from cyclorama_core.behaviours.behaviour import check_settings
from cyclorama_proto.edits import Attach
from cyclorama_proto.errors import Refusal
from cyclorama_proto.scene import BehaviourSpec

if TYPE_CHECKING:
    from cyclorama._body import Body

Facts = str | Sequence[str] | Mapping[str, bool]
"""Signs, as `"near"` or `["near", "not greeted"]`."""
Sense = Literal["nearest", "distance", "in_sight", "watched", "attribute", "state", "signal"]
_ACTOR = "actor"


def _condition(text: str) -> object:
    from cyclorama._conditions import condition_of  # whose translator imports the bodies that import this

    return condition_of(text)


class Actor:
    """Declare each receptor and sign before what uses it. Its signals are sent to its `body`."""

    def __init__(self, body: "Body") -> None:
        self.body, self._session = body, body._world._session
        self._mind: dict[str, Any] = {"remembers": []}
        self._put(self._mind)

    def __repr__(self) -> str:
        return f"<Actor {self.body.name!r}>"

    def receptor(self, name: str, sense: Sense, /, **settings: Any) -> None:
        """Sample something `rate` times a second, and report changes of more than `epsilon`."""
        self._add("receptors", name, plain(self._session, {"sense": sense, **settings}))

    def sensor(self, name: str, condition: str) -> None:
        """Make a sign of an expression over receptors and signs, such as `"gap < 2 and not busy"`."""
        self._add("sensors", name, _condition(condition))

    def remember(self, *signs: str) -> None:
        """Declare signs that only skills, scripts or stories set. A skill's `gives` does so too."""
        self._put(self._mind | {"remembers": [*self._mind["remembers"], *signs]})

    def skill(
        self,
        name: str,
        *deeds: Deed,
        gives: Facts,
        needs: Facts = (),
        uses: Sequence[str] = (),
        cost: float = 1.0,
        timeout: float | None = None,
        retry: float = 5.0,
    ) -> None:
        """Deeds that are done in turn while its `needs` hold, and after which what it `gives` holds.

        Args:
            uses: Parts of the body that it keeps from other skills, beside those that its deeds move.
            retry: Seconds for which it is left out of plans once it has failed.
        """
        skill = {"needs": needs, "gives": gives, "uses": uses, "cost": cost, "timeout": timeout}
        self._add("skills", name, skill | {"retry": retry, "deeds": list(map(self._as_data, deeds))})

    def goal(
        self,
        name: str,
        wants: Facts,
        *,
        when: str | None = None,
        priority: float = 0.0,
        persistent: bool = True,
    ) -> None:
        """Signs to bring about while `when` holds. One that is not `persistent` is reached only once."""
        goal = {"wants": wants, "priority": priority, "persistent": persistent}
        self._add("goals", name, goal | {"when": None if when is None else _condition(when)})

    def state(self) -> Pending[dict[str, Any]]:
        """Await this for its signs, and its `goal`, `plan`, `doing` and `why`."""

        async def read() -> dict[str, Any]:
            await self._session.flush()
            return dict(self.body["state"] or {})

        return Pending(self._session, read)

    def stop(self) -> None:
        """It drops what it is doing, and has no goals until it is given some."""
        self._put(self._mind | {"goals": {}})

    def _as_data(self, deed: Deed) -> Any:
        if not isinstance(deed, Mapping):
            raise Refusal(f"a skill is made of deeds, such as deeds.wait(1), not {repr(deed)[:60]}")
        voice = {"sound": self.body._voice(deed["sound"])} if "sound" in deed else {}
        return plain(self._session, {**deed, **voice})

    def _add(self, table: str, name: str, part: object) -> None:
        self._put(self._mind | {table: self._mind.get(table, {}) | {name: part}})

    def _put(self, mind: dict[str, Any]) -> None:
        stored = check_settings(_ACTOR, mind).model_dump(mode="json", exclude_defaults=True)
        self._session.change(Attach(self.body.name, _ACTOR, BehaviourSpec(_ACTOR, stored)))
        self._mind = mind

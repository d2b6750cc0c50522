"""Lists and tables. The functions that change one do so in place, as Python's do."""

from collections.abc import Callable, Iterable
from typing import Any

from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.values import copied, fresh, key_of, number, of_class, room_for, shown
from cyclorama_proto.errors import Refusal, suggest

_ITEMS_MOVED_A_STEP = 256


def items_of(frame: Frame, value: Any) -> list[Any]:
    """What a loop over it goes through."""
    frame.spend(len(of_class(value, list, str, dict)) // 8)
    return list(value)


@function("list")
def _list(frame: Frame, *items: Any) -> Any:
    return fresh(frame, list(items))


@function("table")
def _table(frame: Frame, *keys_and_values: Any) -> Any:
    keys = [key_of(frame, key) for key in keys_and_values[::2]]
    return fresh(frame, dict(zip(keys, keys_and_values[1::2], strict=True)))


@function("as_list")
def _as_list(frame: Frame, value: Any) -> Any:
    return fresh(frame, items_of(frame, value))


@function("item")
def item(_: Frame, whole: Any, key: Any) -> Any:
    try:
        return of_class(whole, list, str, dict)[key]
    except KeyError:
        raise Refusal(f"the table has no {shown(key)}; {suggest(shown(key), whole)}") from None
    except IndexError:
        raise Refusal(f"there is no item {key} among {len(whole)}") from None


@function("slice")
def _slice(frame: Frame, whole: Any, start: Any = None, end: Any = None, step: Any = None) -> Any:
    return fresh(frame, of_class(whole, list, str)[start:end:step])


@function("put")
def _put(frame: Frame, whole: Any, key: Any, value: Any) -> None:
    if type(of_class(whole, list, dict)) is dict:
        room_for(len(whole) + (key_of(frame, key) not in whole))
    whole[key] = copied(frame, value)


@function("place")
def _place(frame: Frame, items: Any, index: Any, value: Any) -> None:
    """As `put`, but a list that is too short is filled up with zeros."""
    value, missing = copied(frame, value), room_for(of_class(index, int) + 1) - len(of_class(items, list))
    frame.spend(max(missing, 0))
    items += [0] * missing
    items[index] = value


@function("append")
def _append(frame: Frame, items: Any, value: Any) -> None:
    room_for(len(of_class(items, list)) + 1)
    items.append(copied(frame, value))


@function("extend")
def _extend(frame: Frame, items: Any, more: Any) -> None:
    more = copied(frame, items_of(frame, more))
    room_for(len(of_class(items, list)) + len(more))
    items += more


@function("insert")
def _insert(frame: Frame, items: Any, index: Any, value: Any) -> None:
    frame.spend(room_for(len(of_class(items, list)) + 1) // _ITEMS_MOVED_A_STEP)
    items.insert(index, copied(frame, value))


@function("pop")
def _pop(frame: Frame, whole: Any, *key_and_default: Any) -> Any:
    frame.spend(len(of_class(whole, list, dict)) // _ITEMS_MOVED_A_STEP)
    if len(key_and_default) == 1:
        item(frame, whole, *key_and_default)  # for its message
    return whole.pop(*key_and_default)


@function("remove")
def _remove(frame: Frame, items: Any, value: Any) -> None:
    del of_class(items, list)[_index(frame, items, value)]


@function("clear")
def _clear(_: Frame, whole: Any) -> None:
    of_class(whole, list, dict).clear()


def _searched(frame: Frame, whole: Any, value: Any) -> Any:
    """Pays for comparing a value with each item."""
    before = frame.steps
    copied(frame, value)
    frame.spend(len(whole) * (1 + before - frame.steps) // 8)
    return whole


@function("in")
def _in(frame: Frame, value: Any, whole: Any) -> bool:
    is_table = type(of_class(whole, list, str, dict)) is dict
    return value in (whole if is_table else _searched(frame, whole, value))


@function("index")
def _index(frame: Frame, whole: Any, value: Any) -> Any:
    if not _in(frame, value, of_class(whole, list, str)):
        raise Refusal(f"{shown(value)} is not in it")
    return whole.index(value)


@function("count")
def _count(frame: Frame, whole: Any, value: Any) -> Any:
    return _searched(frame, of_class(whole, list, str), value).count(value)


@function("find")
def _find(_: Frame, table: Any, key: Any, default: Any = None) -> Any:
    return of_class(table, dict).get(key, default)


@function("range")
def _range(frame: Frame, *bounds: Any) -> list[int]:
    numbers = range(*bounds)
    frame.spend(room_for(len(numbers)) // 8)
    return list(numbers)


@function("sum")
def _sum(frame: Frame, items: Any, start: Any = 0) -> Any:
    return number(sum(_as_list(frame, items), number(start)))


def _compared(frame: Frame, items: Any) -> list[Any]:
    copied(frame, listed := items_of(frame, items))
    return listed


@function("sorted")
def _sorted(frame: Frame, items: Any, reverse: Any = False) -> Any:
    return sorted(_compared(frame, items), reverse=bool(reverse))


def _rows(frame: Frame, rows: Iterable[Iterable[Any]]) -> list[Any]:
    return [fresh(frame, list(row)) for row in rows]


@function("enumerate")
def _enumerate(frame: Frame, items: Any, start: Any = 0) -> Any:
    return _rows(frame, enumerate(items_of(frame, items), number(start)))


@function("zip")
def _zip(frame: Frame, *columns: Any) -> Any:
    return _rows(frame, zip(*[items_of(frame, each) for each in columns], strict=False))


def _offer_extreme(name: str, pick: Callable[[Any], Any]) -> None:
    function(name)(lambda frame, first, *more: pick(_compared(frame, [first, *more] if more else first)))


_offer_extreme("min", min)
_offer_extreme("max", max)
function("len")(lambda _, whole: len(of_class(whole, list, str, dict)))
function("any")(lambda frame, items: any(items_of(frame, items)))
function("all")(lambda frame, items: all(items_of(frame, items)))
function("reversed")(lambda frame, items: _as_list(frame, items)[::-1])
function("keys")(lambda frame, table: items_of(frame, of_class(table, dict)))
function("values")(lambda frame, table: fresh(frame, list(of_class(table, dict).values())))
function("items")(lambda frame, table: _rows(frame, of_class(table, dict).items()))

"""Texts."""

import re
from typing import Any

from cyclorama_core.stories.frame import Frame, function
from cyclorama_core.stories.values import copied, of_class, room_for, shown
from cyclorama_proto.errors import Refusal

_FORMAT = re.compile(r"(.?[<>=^])?[-+ ]?#?0?\d{0,3}[,_]?(\.\d{1,2})?[bdeEfFgGosxX%]?")
OF_STR = ("upper", "lower", "strip", "split", "startswith", "endswith")


@function("str")
def _str(frame: Frame, value: Any) -> Any:
    return copied(frame, str(copied(frame, value)))


@function("text")
def _text(frame: Frame, *parts: Any) -> Any:
    return _join(frame, "", [_str(frame, part) for part in parts])


@function("format")
def _format(frame: Frame, value: Any, layout: Any = "") -> Any:
    if not _FORMAT.fullmatch(of_class(layout, str)):
        raise Refusal(f"{shown(layout)} is not a format such as '>8' or '.2f'")
    return copied(frame, format(copied(frame, value), layout))


@function("join")
def _join(frame: Frame, between: Any, parts: Any) -> Any:
    frame.spend(len(of_class(parts, list, str, dict)))
    room_for(sum(len(of_class(part, str)) + len(of_class(between, str)) for part in parts) - len(between))
    return copied(frame, between.join(parts))


@function("replace")
def _replace(frame: Frame, text: Any, old: Any, new: Any) -> Any:
    room_for(len(copied(frame, of_class(text, str))) + text.count(old) * (len(new) - len(old)))
    return copied(frame, text.replace(old, new))


def _offer_method(name: str) -> None:
    method = getattr(str, name)

    @function(name)
    def run(frame: Frame, text: Any, *arguments: Any) -> Any:
        return copied(frame, method(copied(frame, of_class(text, str)), *copied(frame, arguments)))


for _name in OF_STR:
    _offer_method(_name)

"""Builds the page as a tree, so that text can never become markup; and writes figures."""

import math
import re
from collections.abc import Iterable
from typing import TypeAlias
from xml.etree.ElementTree import Element

Content: TypeAlias = "Element | str | Iterable[Content] | None"
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""With those that would reverse the figures which follow a name."""
MINUTES_FROM_S = 600
MINUS, DASH = "\N{MINUS SIGN}", "\N{EN DASH}"


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Element:
    """`name` may have classes, as in `p.quiet.small`. An attribute's underscores become hyphens."""
    kind, *classes = name.split(".")
    element = Element(kind, {"class": " ".join(filter(None, classes))} if any(classes) else {})
    for key, value in attributes.items():
        if value is not None:
            element.set(
                key.replace("_", "-"), _printable(value) if isinstance(value, str) else f"{value:.5g}"
            )
    _fill(element, content)
    return element


def _fill(element: Element, content: Content) -> None:
    if isinstance(content, Element):
        element.append(content)
    elif isinstance(content, str) and len(element):
        element[-1].tail = (element[-1].tail or "") + _printable(content)
    elif isinstance(content, str):
        element.text = (element.text or "") + _printable(content)
    else:
        for each in content or ():
            _fill(element, each)


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def picture(name: str, width: float, height: float, about: str, *content: Content) -> Element:
    return tag(f"svg.{name}", content, viewBox=f"0 0 {width:.0f} {height:.0f}", role="img", aria_label=about)


def diamond(x: float, y: float, reach: float, about: str = "", number: int | None = None) -> Element:
    """The sign of an error."""
    outline = f"M{x:.1f} {y - reach:.1f}l{reach} {reach} {-reach} {reach} {-reach} {-reach}z"
    sign = tag("g", tag("title", about) if about else None, tag("path.error", d=outline))
    if number and number < 100:
        sign.append(tag(f"text.error-number.digits-{len(str(number))}", str(number), x=x, y=y))
    return sign


def table(head: Iterable[Content], rows: Iterable[Content], foot: Content = None, kind: str = "") -> Element:
    """`head` has the columns' titles; the others have whole rows."""
    titles = tag("thead", tag("tr", (tag("th", each, scope="col") for each in head)))
    return tag(
        "div.scroll", tag(f"table.{kind}", titles, tag("tbody", rows), foot and tag("tbody.foot", foot))
    )


def row(title: Content, *cells: Content) -> Element:
    whole = (each if isinstance(each, Element) and each.tag == "td" else tag("td", each) for each in cells)
    return tag("tr", tag("th", title, scope="row"), whole)


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{3 + decimals if decimals else 2}.{decimals}f}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < MINUTES_FROM_S else f"{seconds / 60:.1f} min"


def signed(value: float, decimals: int) -> str:
    text = f"{abs(value):,.{decimals}f}"
    return text if round(value, decimals) == 0 else f"{MINUS if value < 0 else '+'}{text}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def quoted(text: str) -> str:
    return f"\u201c{text}\u201d"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def round_number(least: float) -> float:
    """The next of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least)

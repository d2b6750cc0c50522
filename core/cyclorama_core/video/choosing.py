"""The frame master's choice of one picture for each video, which every locked screen has ready."""

from collections.abc import Callable, Iterable

from cyclorama_proto.video import LOST, Channel, Holdings


def choose_pictures(
    holdings: Iterable[Holdings], before: dict[Channel, int], due: Callable[[Channel], float]
) -> dict[Channel, int]:
    """The newest that is due and that all hold, or else the one before. So no frame ever waits.

    A screen that holds none does not hold up the others.
    """
    offers: dict[Channel, list[set[int]]] = {}
    for held in holdings:
        for channel, numbers in held.items():
            offers.setdefault(channel, []).append(set(numbers))
    chosen = {}
    for channel, offered in offers.items():
        if holders := [each for each in offered if each - {LOST}]:
            latest = due(channel)
            common = (number for number in set.intersection(*holders) if number <= latest)
            number = max(common, default=before.get(channel))
        else:
            number = LOST if any(offered) else before.get(channel)
        if number is not None:
            chosen[channel] = number
    return chosen

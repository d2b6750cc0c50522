"""The videos of one stage: a reel for each channel that a renderer shows."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import nullcontext
from typing import Protocol

from cyclorama_core.assets.library import AssetLibrary
from cyclorama_core.clock import NS
from cyclorama_core.scene.store import Scene
from cyclorama_core.video.attributes import VIDEO, channel_of, picture_number
from cyclorama_core.video.footage import footage_of
from cyclorama_core.video.reels import FileReel, LiveReel, Reel
from cyclorama_core.video.stills import Still
from cyclorama_proto.video import (
    LOST,
    MOST_CHANNELS,
    TEST_CARD,
    TEST_CARD_RATE,
    Channel,
    Holdings,
    VideoPicture,
)

PATIENCE_S = 4.0
"""A live source that has given nothing after so long gets the placeholder."""
Receive = Callable[[VideoPicture | None], None]


class Tuner(Protocol):
    """Where live pictures come from."""

    is_live: bool
    """Otherwise they are fed in, and a picture of the stage waits for them to be decoded."""

    is_recorded: bool

    def tune(self, source: str, receive: Receive) -> Callable[[], None]:
        """Returns the function that ends it."""


def is_live(channel: Channel) -> bool:
    return not channel.entity and channel.source != TEST_CARD


def due_of(channel: Channel, scene: Scene, display_time: int) -> float:
    """No picture with a higher number is to be shown yet."""
    if is_live(channel):
        return display_time - round(channel.delay * NS) if channel.delay else math.inf
    if not channel.entity:
        return max(0, int((scene.seconds - channel.delay) * TEST_CARD_RATE))
    entity = scene.by_name.get(channel.entity)
    is_playing = entity and channel_of(entity.name, entity.values) == channel
    return picture_number(VIDEO.of(entity.values), scene.seconds) if entity and is_playing else 0


def _test_card(number: int) -> Still:
    from cyclorama_core.video.cards import numbered_card  # a world without it can spare the font engine

    return Still(number, (numbered_card(number),))


class Videos:
    def __init__(self) -> None:
        self.tuner: Tuner | None = None
        """Without one, live sources show the placeholder."""
        self.named: dict[Channel, int] | None = None
        """The frame's pictures. With no frame master it is None, and each reel shows its best."""
        self._wanted: dict[object, Collection[Channel]] = {}
        self._reels: dict[Channel, Reel] = {}
        self._untune: dict[Channel, Callable[[], None]] = {}
        self._opened: dict[Channel, float] = {}

    @property
    def is_recorded(self) -> bool:
        return bool(self.tuner and self.tuner.is_recorded)

    def want(self, renderer: object, channels: Collection[Channel], assets: AssetLibrary) -> None:
        """These take the place of those that it wanted before."""
        self._wanted[renderer] = channels
        wanted = sorted({each for some in self._wanted.values() for each in some})[:MOST_CHANNELS]
        for channel in self._reels.keys() - wanted:
            self._reels.pop(channel).close()
            self._untune.pop(channel, lambda: None)()
            del self._opened[channel]
        for channel in wanted:
            if channel not in self._reels:
                self._reels[channel], self._opened[channel] = self._open(channel, assets), time.monotonic()
        if not channels:
            del self._wanted[renderer]

    def _open(self, channel: Channel, assets: AssetLibrary) -> Reel:
        if is_live(channel):
            live = LiveReel(channel.delay, bool(self.tuner and self.tuner.is_live))
            if self.tuner:
                self._untune[channel] = self.tuner.tune(channel.source, live.receive)
            return live
        reel = FileReel()
        if channel.entity:
            assets.request(channel.source, footage_of, reel.start, reel.fail)
        else:
            reel.start(nullcontext(_test_card))
        return reel

    def holdings(self) -> Holdings:
        """Call once between two frames. A channel that has nothing to give offers `LOST`."""
        return {channel: self._offer(channel, reel) for channel, reel in self._reels.items()}

    def _offer(self, channel: Channel, reel: Reel) -> list[int]:
        if held := reel.collect():
            self._opened[channel] = -math.inf
            return held
        if not is_live(channel):
            return [LOST] if reel.trouble else []
        is_early = time.monotonic() < self._opened[channel] + PATIENCE_S
        may_come = is_early and self.tuner and self.tuner.is_live and not self.is_recorded
        return [] if may_come else [LOST]

    def show(self, channel: Channel, scene: Scene, display_time: int) -> tuple[Still | int | None, bool]:
        """This frame's picture, `LOST`, or None as yet; and whether the right one is still to come."""
        if (reel := self._reels.get(channel)) is None:
            return LOST, False
        reel.wind(due := due_of(channel, scene, display_time))
        if self.named is None:
            is_behind = reel.is_behind() and not (is_live(channel) and self.tuner and self.tuner.is_live)
            number = max((each for each in self._offer(channel, reel) if each <= due), default=None)
        else:
            is_behind, number = False, self.named.get(channel)
        still = reel.show(LOST if number is None else number)
        shown = LOST if number == LOST else still
        is_held_back = bool(channel.delay) and self.named is None and not reel.is_behind()
        return shown, is_behind or (shown is None and not is_held_back)

    def faults(self) -> list[str]:
        wanted = {each for some in self._wanted.values() for each in some}
        faults = [f"over {MOST_CHANNELS} videos are shown at once"] * (len(wanted) > MOST_CHANNELS)
        troubled = {channel: reel.trouble for channel, reel in self._reels.items() if reel.trouble}
        return faults + [f"video {each.entity or each.source}: {why}" for each, why in troubled.items()]

"""Which picture a frame names, with screens that are slow, new or lost."""

import math
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyclorama_core.video.choosing import choose_pictures
from cyclorama_core.video.coding import raw_picture
from cyclorama_core.video.reels import MOST_HELD, FileReel, LiveReel, roundest, roundness
from cyclorama_core.video.stills import Still
from cyclorama_proto.video import LOST, Channel
from tests.support.lab import wait_for

CAM = Channel("cam")


@pytest.mark.parametrize(
    "offers, before, due, named",
    [
        ([[3, 4, 5], [3, 4]], 3, math.inf, 4),
        ([[3, 4, 5], [3, 4, 5]], 3, 4, 4),
        ([[3, 4], [5]], 3, math.inf, 3),
        ([[3, 4], []], 3, math.inf, 4),
        ([[3, 4], [LOST]], 3, math.inf, 4),
        ([[], [LOST]], 3, math.inf, LOST),
        ([[], []], None, math.inf, None),
        ([[7], [7]], LOST, math.inf, 7),
    ],
)
def test_the_newest_that_all_hold_is_named(offers, before, due, named):
    earlier = {} if before is None else {CAM: before}
    assert choose_pictures([{CAM: each} for each in offers], earlier, lambda _: due).get(CAM) == named


@given(st.integers(0, 5000), st.integers(0, 200))
def test_the_roundest_number_is_found(low, more):
    assert roundest(low, low + more) == max(range(low, low + more + 1), key=roundness)


def picture(count):
    made = raw_picture(np.zeros((1, 1, 3), np.uint8), count)
    made.count = count
    return made


def test_screens_that_drop_pictures_at_different_paces_still_have_some_in_common():
    paces, named, shown = (1, 3, 5, 7), {}, set()
    reels = [LiveReel(0, False) for _ in paces]
    for count in range(1, 100):
        for reel, pace in zip(reels, paces, strict=True):
            reel.receive(picture(count))
            if count % pace == 0:  # its decoder has a turn, for one picture
                with reel._news:
                    reel.wind(math.inf)
                    taken, reel._due = reel._await_turn(), None
                reel._arrivals.append((roundness(taken.count), Still(taken.captured, ())))
        holdings = []
        for reel in reels:
            with reel._news:
                reel._due = math.inf
                holdings.append({CAM: reel.collect()})
                reel._due = None
        named = choose_pictures(holdings, named, lambda _: math.inf)
        if count > max(paces):
            assert all(len(each[CAM]) <= MOST_HELD for each in holdings)
            assert count - named[CAM] < 24
            shown.add(named[CAM])
        stills = [reel.show(named[CAM]) for reel in reels]
        assert count < 24 or {still.number for still in stills} == {named[CAM]}
    for reel in reels:
        reel.close()
    assert len(shown) >= 10


def test_a_file_is_decoded_only_a_little_ahead_and_keeps_what_is_shown():
    asked, reel = [], FileReel()
    reel.start(nullcontext(lambda number: asked.append(number) or Still(number, ())))
    reel.wind(100)
    wait_for(lambda: len(reel.collect()) == reel.lead + 1)
    assert reel.show(100).number == 100 and asked == list(range(100, 101 + reel.lead))
    reel.wind(10)
    wait_for(lambda: 10 + reel.lead in reel.collect())
    assert sorted(reel.collect()) == [*range(10, 11 + reel.lead), 100]
    reel.close()

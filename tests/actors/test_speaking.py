import math
import random

import numpy as np
import pytest
import soundfile

from cyclorama import Refusal
from cyclorama_core.faces.attributes import VOICING
from cyclorama_core.faces.mouths import mouth_at, mouth_of_text


@pytest.fixture
def body(world):
    return world.add_body("ann", position=(0, 0, -3))


@pytest.fixture
def voice(tmp_path):
    """Two seconds: a low tone in the second quarter, and a high one in the last."""
    time = np.arange(8000) / 16000
    low, high = (0.2 * np.sin(2 * np.pi * hertz * time) for hertz in (200, 2500))
    soundfile.write(path := tmp_path / "voice.wav", np.concatenate([0 * low, low, 0 * low, high]), 16000)
    return path


def test_a_sound_comes_from_the_head_and_the_mouth_follows_it(world, body, voice, start):
    body.crouch = 1
    lab = start()
    said = body.say(sound=voice)
    lab.step(1)
    voicing, revision = body["voicing"], world._session.scene.revision
    sound = lab[voicing["sound"]]
    assert (sound.playing["started"], voicing["seconds"]) == (voicing["started"], 2)
    assert math.dist(sound.world_position, lab.run(body.joints())["head"]) < 0.02
    shapes = [mouth_at(voicing["mouth"], eighths / 8) for eighths in (1, 3, 5, 7)]
    assert np.array(shapes) == pytest.approx(np.array([(0, 0), (1, -1), (0, 0), (1, 1)]), abs=0.15)
    lab.step(1)
    assert world._session.scene.revision == revision
    lab.run(said)
    assert world.time - voicing["started"] == pytest.approx(2.05, abs=0.1)
    assert not sound.playing and not world.entity("ann.caption").exists


def test_a_long_text_is_captioned_in_parts_through_a_restart(world, body, start, restart):
    lab, pages, text = start(), [], " ".join(f"word{letter}" for letter in "bcdfghjklmnpqrstvwxz")
    body.say(text)
    lab.step(1)
    restart(lab)
    caption = world.entity("ann.caption")
    lab.step_until(lambda: not caption.exists or pages.append(caption.text))
    assert len(set(pages)) == 2 and " ".join(dict.fromkeys(pages)) == text


def test_no_part_of_a_caption_is_blank(world, body, start):
    lab, pages = start(), []
    body.say("a" * 50 + "\n" * 50 + "\u3000" * 50 + "\t" * 120 + "aaa")
    lab.step(0.5)
    caption = world.entity("ann.caption")
    lab.step_until(lambda: not caption.exists or pages.append(caption.text))
    assert pages and all(page.strip() for page in pages)


def test_a_new_line_or_hushing_cuts_one_off(world, body, voice, start):
    done = []
    body.on("speech.done")(lambda signal: done.append(signal.value))
    lab = start()
    for _ in range(2):
        body.say("First", voice)
        lab.step(0.5)
    sound = lab[body["voicing"]["sound"]]
    lab.run(body.say("Second"))
    lab.run(body.say("Second"))
    assert not sound.playing
    body.say("Third")
    lab.step(0.5)
    body.hush()
    lab.step(2)
    assert (done, body["voicing"], world.entity("ann.caption").exists) == (["Second", "Second"], None, False)


def test_a_missing_file_leaves_the_caption_and_a_wrong_entity_is_refused(world, body, start):
    lab = start()
    body.say("Hello", "absent.wav")
    lab.step(0.5)
    assert lab["ann.caption"].text == "Hello"
    with pytest.raises(Refusal, match="no entity 'main.head' with a sound file"):
        lab.run(body.say(sound=world.sound("main.head")))
    with pytest.raises(Refusal, match="smile"):
        body.expression = "smiley"


@pytest.mark.parametrize(("gesture", "axis"), [("nod", 1), ("shake_head", 0)])
def test_the_head_swings_and_comes_back(body, start, gesture, axis):
    lab = start()
    lab.step(1)

    def between_the_eyes():
        joints = lab.run(body.joints())
        lab.step(0.05)
        return np.add(joints["left_eye"], joints["right_eye"]) / 2 - joints["head"]

    before = between_the_eyes()
    getattr(body, gesture)()
    moves = np.array([between_the_eyes() for _ in range(32)]) - before
    assert np.ptp(moves[:, axis]) > 0.015 > 3 * np.ptp(moves[:, 1 - axis])
    assert abs(moves[-1]).max() < 0.003


@pytest.mark.parametrize(
    ("text", "syllables"),
    [("Welcome to the gallery", 7), ("Привет, мир", 3), ("Καλημέρα", 4), ("こんにちは", 5), ("...", 0)],
)
def test_the_mouth_opens_for_each_syllable(text, syllables):
    track, _ = mouth_of_text(text)
    is_open = np.array([int(digit, 16) > 3 for digit in f"00{track}"[::2]], int)
    assert (np.diff(is_open) == 1).sum() == syllables


def test_any_text_makes_a_track_that_can_be_stored():
    chance = random.Random(3)
    odd = ["".join(chr(chance.randrange(1, 0xD000)) for _ in range(200)) for _ in range(30)]
    for text in [*odd, "", "_", "9" * 2000, "." * 2000, "한" * 2000]:
        track, seconds = mouth_of_text(text)
        assert VOICING.check({"of": 0, "mouth": track, "seconds": seconds})["seconds"] >= 1.2

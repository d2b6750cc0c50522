"""Spoken commands: hits and false alarms on synthesised voices, from the microphone's samples onwards."""

import sys
import time

from bench.rows import Row
from cyclorama_core.speech import gist
from cyclorama_effects.speech.activity import Utterances
from cyclorama_effects.speech.moonshine import Moonshine
from cyclorama_proto.speech import Speech
from tests.support.voices import RATE, espeak, in_a_room, piper

COMMANDS = [
    *("close the window", "lights on", "lights off", "next slide", "start the tour"),
    *("take me home", "reload", "show the map", "go to room 3", "stop the music"),
]
OTHER_TALK = [
    *("don't close the window", "close the wardrobe", "the lights are on", "next time", "start the car"),
    *("take me there", "remote", "go to room 4", "I like the music", "what shall we have for lunch"),
]
VOICES = {
    "piper": [(piper, "en_US-ljspeech-medium"), (piper, "en_US-john-medium")],
    "espeak": [(espeak, "en-gb"), (espeak, "en-us+f3")],
}


def run(settings=None):
    settings = settings or Speech()
    model, wanted, costs = Moonshine(settings), set(map(gist, COMMANDS)), []

    def heard(samples):
        found = Utterances(RATE, settings.threshold_db, settings.pause).hear(in_a_room(samples))
        started = time.thread_time()
        said = {gist(model.transcribe(each, RATE)) for each in found}
        costs.append(time.thread_time() - started)
        return said & wanted

    for family, voices in VOICES.items():
        tries = [
            (words, heard(speak(words, name))) for speak, name in voices for words in COMMANDS + OTHER_TALK
        ]
        hits = sum(gist(words) in said for words, said in tries)
        alarms = sum(len(said - {gist(words)}) for words, said in tries)
        yield Row(f"speech_hits_{family}", "hits", hits, None, f"of {len(voices) * len(COMMANDS)}", True)
        yield Row(f"speech_false_alarms_{family}", "alarms", alarms, note=f"in {len(tries)} utterances")
    yield Row("speech_cpu", "ms", 1e3 * sum(costs) / len(costs), note="for each utterance")


if __name__ == "__main__":
    for row in run(Speech(model=sys.argv[1]) if sys.argv[1:] else None):
        print(row, flush=True)

"""Writes MIDI 1.0's channel messages, and MIDI Show Control."""

from cyclorama_proto.show_control import MidiOut, MidiRule, rescaled

_NOTE_OFF, _NOTE_ON, _CONTROL, _PROGRAM = 0x80, 0x90, 0xB0, 0xC0
_EXCLUSIVE, _REAL_TIME, _SHOW_CONTROL, _END = 0xF0, 0x7F, 0x02, 0xF7
_GO, _STOP, _RESUME = 0x01, 0x02, 0x03
_FORMATS = {"lighting": 0x01, "sound": 0x10, "machinery": 0x20, "video": 0x30, "projection": 0x40}
_FORMATS |= {"process": 0x50, "all": 0x7F}
_USUAL_RELEASE = 64


def note_on(channel: int, note: int, velocity: int) -> bytes:
    return bytes([_NOTE_ON | channel - 1, note, velocity])


def note_off(channel: int, note: int) -> bytes:
    return bytes([_NOTE_OFF | channel - 1, note, _USUAL_RELEASE])


def message(rule: MidiRule, value: object, port: MidiOut) -> bytes:
    """For a rule that has no note. A value that is no number turns a control fully on."""
    if rule.control is not None:
        level = round(rescaled(value, rule.from_range, (0, 127))) if isinstance(value, int | float) else 127
        return bytes([_CONTROL | rule.channel - 1, rule.control, level if rule.value is None else rule.value])
    if rule.program is not None:
        return bytes([_PROGRAM | rule.channel - 1, rule.program])
    commands = {_GO: rule.go, _STOP: rule.stop, _RESUME: rule.resume}
    command, number = next((code, cue) for code, cue in commands.items() if cue is not None)
    start = [_EXCLUSIVE, _REAL_TIME, port.device_id, _SHOW_CONTROL, _FORMATS[port.command_format], command]
    cue = "\0".join(filter(None, (number, rule.cue_list, rule.cue_path)))
    return bytes([*start, *cue.encode(), _END])

"""Says in words which other systems a site listens and sends to."""

from collections.abc import Iterator

from cyclorama_cli.room.wording import counted
from cyclorama_proto.site import Site


def _listening(interface: str, port: int, senders: list[str] | None) -> str:
    return f"listens on {interface}:{port} to {', '.join(senders or ['anyone who can reach it'])}"


def describe_links(site: Site) -> Iterator[str]:
    if osc := site.osc_in:
        yield f"OSC in: {_listening(osc.interface, osc.port, osc.senders)}, with {len(osc.map)} mapped"
    for name, out in site.osc_out.items():
        yield f"OSC out {name}: {counted(len(out.send), 'rule')}, to {out.host}:{out.port}"
    for name, midi in site.midi_out.items():
        yield f"MIDI out {name}: {counted(len(midi.send), 'rule')}, to the port {midi.port!r}"
    if dis := site.dis:
        parts = [f"exercise {dis.exercise}", f"origin at {dis.latitude}, {dis.longitude}"]
        parts += [f"publishes {', '.join(dis.publish)} to {', '.join(dis.peers)}"] if dis.peers else []
        parts += [_listening(dis.group or dis.interface, dis.port, dis.senders)] if dis.port else []
        yield f"DIS: {'; '.join(parts)}"
    if speech := site.speech:
        yield f"speech: input {speech.input}, heard by {speech.folder or speech.model!r}"

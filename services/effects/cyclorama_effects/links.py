"""The links to other systems that the site asks for. Any other is not even imported."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cyclorama_core.service.lifecycle import Lab
from cyclorama_effects.limits import Recent
from cyclorama_effects.mirror import Mirror

if TYPE_CHECKING:
    from cyclorama_effects.service import Part


def links(lab: Lab, mirror: Mirror) -> Iterator["Part"]:
    site = lab.site
    echoes = Recent(site.osc_in.echo if site.osc_in else 0.0)
    if site.osc_in:
        from cyclorama_effects.show.osc_in import OscInput

        yield OscInput(lab, site.osc_in, echoes)
    if site.osc_out or site.midi_out:
        from cyclorama_effects.show.relay import Relay

        yield Relay(lab, echoes)
    if site.dis:
        from cyclorama_effects.dis.bridge import Bridge

        yield Bridge(lab, site.dis, mirror)
    if site.speech:
        from cyclorama_effects.speech.listener import Listener

        yield Listener(lab, site.speech, mirror)

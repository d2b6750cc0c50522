"""The avatars and fits that a site's participants bring."""

from pathlib import Path
from typing import Any, NamedTuple

from cyclorama_core.bodies.avatars.checking import check_avatar
from cyclorama_core.fit_file import read_fit
from cyclorama_core.models.packed import pack_model
from cyclorama_core.models.reading import load_model
from cyclorama_proto.bodies import FitFile, OwnBody
from cyclorama_proto.errors import Refusal, SetupError
from cyclorama_proto.site import Site


class Outfit(NamedTuple):
    values: dict[str, Any]
    model: bytes | None


def load_outfits(site: Site, site_file: Path) -> dict[str, Outfit]:
    outfits = {}
    for name, person in site.participants.items():
        try:
            if person.body:
                outfits[name] = _outfit(person.body, site_file.parent)
        except Refusal as refusal:
            raise SetupError(f"{site_file}: participants.{name}.body: {refusal}") from None
    return outfits


def _outfit(body: OwnBody, folder: Path) -> Outfit:
    fit = read_fit(folder / body.fit) if body.fit else FitFile()
    values = {key: value for key, value in fit.attributes.items() if value}
    if not body.avatar:
        return Outfit(values, None)
    check_avatar(model := load_model(folder / body.avatar), fit.names)
    return Outfit(values, pack_model(model))

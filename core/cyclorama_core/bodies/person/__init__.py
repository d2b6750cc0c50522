"""The built-in body: a clothed person, made from tables of measurements."""

from cyclorama_core.bodies.person.look import Person
from cyclorama_core.bodies.person.model import person_model

__all__ = ["Person", "person_model"]

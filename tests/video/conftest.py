from tests.pictures.conftest import reused_names, room  # noqa: F401

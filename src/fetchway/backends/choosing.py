"""Which backend the settings ask for."""

from fetchway.backends.base import Backend
from fetchway.backends.local import LocalBackend
from fetchway.settings import Settings


def backend_for(settings: Settings) -> Backend:
    return LocalBackend(settings)

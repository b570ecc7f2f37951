"""Which backend the settings ask for."""

from fetchway.backends.base import Backend
from fetchway.backends.local import LocalBackend
from fetchway.backends.replay import ReplayBackend
from fetchway.settings import Settings


def backend_for(settings: Settings) -> Backend:
    if settings.replay:
        return ReplayBackend(settings)
    return LocalBackend(settings)

"""Which backend the settings ask for."""

from fetchway.backends.base import Backend
from fetchway.backends.local import LocalBackend
from fetchway.backends.replay import ReplayBackend
from fetchway.settings import Settings
from fetchway.settings.client import check_client_settings


def backend_for(settings: Settings) -> Backend:
    if settings.replay:
        return ReplayBackend(settings)
    check_client_settings(settings)
    if settings.server:
        # aiohttp is slow to import.
        from fetchway.backends.remote.backend import RemoteBackend

        return RemoteBackend(settings)
    return LocalBackend(settings)

"""Which backend the settings ask for."""

from fetchway.backends.base import Backend
from fetchway.settings import Settings
from fetchway.settings.client import check_client_settings


def backend_for(settings: Settings) -> Backend:
    """Each is imported only when it is chosen, since that takes a noticeable time."""
    if settings.replay:
        from fetchway.backends.replay import ReplayBackend

        return ReplayBackend(settings)
    check_client_settings(settings)
    if settings.server:
        from fetchway.backends.remote.backend import RemoteBackend

        return RemoteBackend(settings)
    from fetchway.backends.local import LocalBackend

    return LocalBackend(settings)

"""Which settings go with `server`."""

from fetchway.settings.model import Settings
from fetchway.settings.sources import ConfigError

CLIENT_SETTINGS = ("server", "server_key", "timeout", "max_length", "proxy", "no_proxy", "ca_bundle")


def check_client_settings(settings: Settings) -> None:
    """A budget or a domain list that was ignored would be believed to hold."""
    if not settings.server:
        if settings.server_key and "server" not in settings.model_fields_set:
            raise ConfigError("server_key: it is set, and `server` is not. Give the server's URL as well.")
        return
    names = [
        name
        for name, field in Settings.model_fields.items()
        if name in settings.model_fields_set
        and name not in CLIENT_SETTINGS
        # What is off by default may be named as off.
        and (field.default or getattr(settings, name))
    ]
    if names:
        raise ConfigError(
            f"{', '.join(names)}: with `server` set, only the server can honour this. Set it there, and "
            "remove it from the arguments, the FETCHWAY_ variables and the settings file here."
        )

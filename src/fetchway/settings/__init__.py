"""The settings: what they are, and where they are read from."""

from fetchway.settings.model import ProviderSettings, Settings, Site
from fetchway.settings.sources import ConfigError, load_settings

__all__ = ["ConfigError", "ProviderSettings", "Settings", "Site", "load_settings"]

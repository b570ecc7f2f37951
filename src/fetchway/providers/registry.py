"""The providers that the settings name. No other is made, so a key in the environment spends nothing."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from fetchway.providers.base import FetchProvider, SearchProvider
from fetchway.providers.client import ProviderClient
from fetchway.providers.own import OwnFetcher, OwnSearcher
from fetchway.settings import ConfigError, Settings
from fetchway.settings.model import name_of

_SERVED_BY_THE_GATEWAY = ("local", "direct", "browser")


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._client = ProviderClient(settings)
        fetchers = [*settings.fetchers, *(entry for site in settings.sites for entry in site.fetchers or ())]
        self.searchers: dict[str, SearchProvider] = {
            name: _module(name).Search(settings, self._client)
            if isinstance(entry, str)
            else OwnSearcher(entry, settings, "search_providers")
            for name, entry in _by_name(settings.search_providers, "search_providers").items()
        }
        self.fetchers: dict[str, FetchProvider] = {
            name: _module(name).Fetch(settings, self._client)
            if isinstance(entry, str)
            else OwnFetcher(entry, settings, "fetchers")
            for name, entry in _by_name(fetchers, "fetchers").items()
        }

    async def close(self) -> None:
        await self._client.close()


def _module(name: str) -> Any:
    """A built-in provider is the module of its name, with a class `Search` or `Fetch`, or both."""
    return import_module(f"fetchway.providers.{name}")


def _by_name(entries: Iterable[Any], setting: str) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for entry in entries:
        if named.setdefault(name := name_of(entry), entry) != entry:
            raise ConfigError(f"{setting}: two different providers are named {name!r}")
    return {name: entry for name, entry in named.items() if name not in _SERVED_BY_THE_GATEWAY}

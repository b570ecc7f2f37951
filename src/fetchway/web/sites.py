"""What the settings say about one host."""

import json

from fetchway.rules.urls import digest, is_within
from fetchway.settings import Settings, Site
from fetchway.settings.model import name_of


class Sites:
    def __init__(self, settings: Settings) -> None:
        self._fetchers = settings.fetchers
        self._merged: list[tuple[Site, str]] = []
        broadest_first = sorted(settings.sites, key=lambda site: len(site.domain))
        for domain in dict.fromkeys(site.domain for site in reversed(broadest_first)):
            values = {}
            for site in broadest_first:
                if is_within(domain, (site.domain,)):
                    values.update({name: getattr(site, name) for name in site.model_fields_set})
            merged = Site.model_construct(**values)
            headers = merged.headers and json.dumps([domain, merged.headers], sort_keys=True)
            self._merged.append((merged, digest(headers) if headers else ""))

    def of(self, host: str) -> Site | None:
        """The overrides for a host. A subdomain's entry adds to its parent's, and wins where they differ."""
        return self._find(host)[0]

    def headers(self, host: str) -> dict[str, str]:
        site = self.of(host)
        return site.headers if site else {}

    def fetchers(self, host: str) -> list[str]:
        """Their names, in the order in which they are tried."""
        site = self.of(host)
        return [name_of(entry) for entry in (site and site.fetchers) or self._fetchers]

    def credentials(self, host: str) -> str:
        """A digest of the host's headers, which is safe to store."""
        return self._find(host)[1]

    def _find(self, host: str) -> tuple[Site | None, str]:
        for site, credentials in self._merged:
            if is_within(host, (site.domain,)):
                return site, credentials
        return None, ""

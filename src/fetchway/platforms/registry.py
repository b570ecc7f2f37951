"""The table of platforms. Each is the `PLATFORM` of the module that has its name in the settings."""

from functools import cache
from importlib import import_module

from fetchway.platforms.base import Platform

_STACK_SITES = ("stackoverflow.com", "superuser.com", "serverfault.com", "askubuntu.com", "mathoverflow.net")
# The vendors' own hosts stand here, so that a stored page is served without importing any platform.
# "*.example.com" stands for the subdomains.
_HOSTS = {
    "arxiv": ("arxiv.org", "www.arxiv.org"),
    "doi": ("doi.org", "dx.doi.org", "www.doi.org"),
    "gitea": ("codeberg.org", "gitea.com"),
    "github": (
        *("github.com", "www.github.com", "gist.github.com", "*.ghe.com"),
        *("raw.githubusercontent.com", "gist.githubusercontent.com"),
    ),
    "gitlab": ("gitlab.com",),
    "googledocs": ("docs.google.com",),
    "hackernews": ("news.ycombinator.com",),
    "huggingface": ("huggingface.co", "www.huggingface.co", "hf.co"),
    "stackexchange": (
        *_STACK_SITES,
        *(f"*.{site}" for site in _STACK_SITES),
        *("*.stackexchange.com", "stackapps.com"),
    ),
}
_BY_HOST = {host: name for name, hosts in _HOSTS.items() for host in hosts}


def name_at(host: str) -> str | None:
    """The platform whose vendor runs this host."""
    found = _BY_HOST.get(host)
    while not found and (host := host.partition(".")[2]):
        found = _BY_HOST.get(f"*.{host}")
    return found


@cache
def platform(name: str) -> Platform:
    found: Platform = import_module(f"fetchway.platforms.{name}").PLATFORM
    return found

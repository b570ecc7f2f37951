"""A program written against the release keeps working: the surface may grow, and never shrink or change.

`released_surface.txt` is what `tests/surface.py` read from the release. No line may leave it.
"""

import json
import os
import sys
from pathlib import Path

import certifi
import pytest

from fetchway import ConfigError, Gateway
from tests.support import command
from tests.surface import READERS

RELEASED = Path(__file__).with_name("released_surface.txt").read_text("utf-8").splitlines()

FETCHERS = "direct,browser,deepseek,firecrawl,jina,tavily,exa"
SEARCHERS = "deepseek,brave,tavily,exa,serper,searxng,wikipedia,local,ddgs"
# For each released setting: a value that is not its default, and what `fetchway config` then shows.
SETTINGS = {
    "store": ("postgresql://127.0.0.1/pages", "postgresql://127.0.0.1/pages"),
    "contact": ("ops@example.com", "ops@example.com"),
    "user_agent": ("harbour/1.0", "harbour/1.0"),
    "max_length": ("900", 900),
    "ttl": ("90s", 90),
    "ttl_news": ("5m", 300),
    "ttl_docs": ("2d", 172800),
    "ttl_search": ("2h", 7200),
    "cache_size": ("5MB", 5_000_000),
    "offline": ("true", True),
    "daily_budget": ("none", None),
    "daily_usd": ("1.5", 1.5),
    "daily_tokens": ("7000", 7000),
    "run_budget": ("12", 12),
    "timezone": ("Europe/Oslo", "Europe/Oslo"),
    "robots": ("ignore", "ignore"),
    "robots_unreachable": ("allow", "allow"),
    "robots_forbidden": ("deny", "deny"),
    "host_rate": ("0.5", 0.5),
    "allow_private": ("127.0.0.0/8,localhost", ["127.0.0.0/8", "localhost"]),
    "allow_domains": ("a.example,b.example", ["a.example", "b.example"]),
    "block_domains": ("c.example", ["c.example"]),
    "known_urls_only": ("true", True),
    "timeout": ("7", 7),
    "max_bytes": ("1MB", 1_000_000),
    "proxy": ("http://127.0.0.1:3128", "http://127.0.0.1:3128"),
    "ca_bundle": (certifi.where(), certifi.where()),
    "extractor": ("trafilatura", "trafilatura"),
    "workers": ("37", 37),
    "fetchers": (FETCHERS, FETCHERS.split(",")),
    "browser_path": (sys.executable, sys.executable),
    "search_providers": (SEARCHERS, SEARCHERS.split(",")),
    "log_retention": ("1d", 86400),
}
TABLES = {
    "providers": {"exa": {"api_key": "k", "base_url": "http://127.0.0.1:1", "price": 2.0, "cache": False}},
    "sites": [
        {"domain": "a.example", "ttl": 5, "host_rate": 1, "headers": {"X-Key": "k"}, "fetchers": ["jina"]}
    ],
}
GIVEN = {name: given for name, (given, _) in SETTINGS.items()} | {
    name: json.dumps(table) for name, table in TABLES.items()
}


@pytest.mark.parametrize("part", READERS)
def test_every_released_fact_still_holds(part, tmp_path):
    released = [line.removeprefix(f"{part}: ") for line in RELEASED if line.startswith(f"{part}: ")]
    assert released
    current = set(READERS[part](tmp_path))
    assert [fact for fact in released if fact not in current] == []


def test_every_released_setting_is_tried_below():
    assert set(GIVEN) == {line.split()[2] for line in RELEASED if line.startswith("settings: ")}


@pytest.mark.parametrize("source", ["environment", "flags", "file"])
def test_each_setting_is_read_under_its_released_name(source, tmp_path):
    flags, variables = [], {}
    if source == "environment":
        variables = {f"FETCHWAY_{name.upper()}": given for name, given in GIVEN.items()}
    elif source == "flags":
        flags = [f"--{name.replace('_', '-')}={given}".removesuffix("=true") for name, given in GIVEN.items()]
    else:
        file = tmp_path / "settings.toml"
        file.write_text("".join(f"{name} = {json.dumps(given)}\n" for name, given in GIVEN.items()))
        variables = {"FETCHWAY_CONFIG": str(file)}
    done = command("config", "--json", *flags, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    shown = json.loads(done.stdout)
    assert {name: shown[name] for name in SETTINGS} == {name: value for name, (_, value) in SETTINGS.items()}
    assert (shown["providers"]["exa"]["price"], shown["sites"][0]["fetchers"]) == (2.0, ["jina"])


@pytest.mark.parametrize(
    ("setting", "provider"),
    [
        *(("search_providers", name) for name in ("brave", "deepseek", "exa", "serper", "tavily")),
        *(("fetchers", name) for name in ("firecrawl", "jina")),
    ],
)
def test_a_providers_key_is_read_from_its_released_variable(setting, provider, monkeypatch, store):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "two\nlines")
    with pytest.raises(ConfigError, match="line break"):
        Gateway(store=store, **{setting: [provider]})

"""A program that follows the released user docs keeps working.

`released_surface.txt` and the tables below hold what those docs show. Nothing else is promised.
"""

import dataclasses
import inspect
import json
import os
import re
import sys
from pathlib import Path

import certifi
import pytest

import fetchway
from fetchway import AsyncGateway, ConfigError, Gateway
from fetchway.gateway import FetchOptions
from tests.serving import served
from tests.support import inline_command

LINES = Path(__file__).with_name("released_surface.txt").read_text("utf-8").splitlines()
# Each line's kind, its subject, and the names that the subject must have.
RELEASED = [
    (*left.split(" ", 1), names.split())
    for left, _, names in (line.partition(":") for line in LINES if line and not line.startswith("#"))
]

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
    "keep_results": ("2d", 172800),
    "cache_control": ("obey", "obey"),
    "no_proxy": ("d.example", ["d.example"]),
    "site_pages": ("3", 3),
    "ocr": ("eng,vie", ["eng", "vie"]),
    "worker_memory": ("2GB", 2_000_000_000),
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
# These change where calls go, so they cannot be given together.
OTHER_BACKENDS = {"server", "server_key", "replay"}
DEFAULTS = {
    "robots": "obey",
    "robots_unreachable": "deny",
    "robots_forbidden": "allow",
    "host_rate": 2,
    "ttl": 21600,
    "ttl_news": 3600,
    "ttl_docs": 86400,
    "ttl_search": 3600,
    "cache_size": 10**9,
    "cache_control": "ignore",
    "offline": False,
    "known_urls_only": False,
    "timezone": "UTC",
    "daily_budget": 2000,
    "daily_usd": 5,
    "daily_tokens": None,
    "run_budget": None,
    "log_retention": 90 * 86400,
    "keep_results": 7 * 86400,
    "max_length": 8000,
    "site_pages": 12,
    "timeout": 20,
    "max_bytes": 25 * 10**6,
    "extractor": "builtin",
    "worker_memory": 10**9,
    "fetchers": ["direct"],
    "search_providers": ["wikipedia"],
    "allow_private": [],
    "ocr": [],
}


def released(kind):
    lines = [(subject, names) for its_kind, subject, names in RELEASED if its_kind == kind]
    return pytest.mark.parametrize(("subject", "names"), lines, ids=[subject for subject, _ in lines])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served("--store", tmp_path_factory.mktemp("surface") / "served.db", "--offline") as client:
        yield client


def test_every_line_is_of_a_kind_that_is_checked():
    kinds = {"exports", "call", "result", "codes", "tool", "command", "routes", "request"}
    assert {kind for kind, *_ in RELEASED} == kinds


@released("exports")
def test_exports(subject, names):
    assert set(names) <= set(fetchway.__all__)
    assert all(hasattr(fetchway, name) for name in names)


@released("call")
def test_calls(subject, names):
    for owner in [fetchway] if subject == "extract" else [Gateway, AsyncGateway]:
        taken = dict(inspect.signature(getattr(owner, subject)).parameters)
        taken.pop("self", None)
        positional = names[: names.index("*")]
        assert [name for name, each in taken.items() if each.kind != each.KEYWORD_ONLY][
            : len(positional)
        ] == positional
        options = FetchOptions.__annotations__ if subject == "fetch_many" else {}
        for name, _, default in (name.partition("=") for name in names if name != "*"):
            assert name in taken or name in options
            assert not default or repr(taken[name].default) == default
        required = {name for name, each in taken.items() if each.default is each.empty}
        assert {name for name in required if taken[name].kind != inspect.Parameter.VAR_KEYWORD} <= set(names)


@released("result")
def test_results(subject, names):
    kind = getattr(fetchway, subject)
    blank = kind(**{field.name: None for field in dataclasses.fields(kind) if field.init})
    assert set(names) <= set(blank.to_dict())
    assert callable(kind.from_dict)


@released("codes")
def test_codes(subject, names):
    assert [fetchway.Code[name.upper()] for name in names] == names


@released("tool")
def test_tools(subject, names, server, tmp_path):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    listed = server.post("/mcp", json=request, headers={"Accept": "application/json, text/event-stream"})
    schemas = [tool["inputSchema"] for tool in listed.json()["result"]["tools"] if tool["name"] == subject]
    with Gateway(store=str(tmp_path / "tools.db"), offline=True) as web:
        for style, key in [
            ("openai", "parameters"),
            ("openai-responses", "parameters"),
            ("anthropic", "input_schema"),
        ]:
            tools = [tool.get("function", tool) for tool in web.tools(style)]
            schemas += [tool[key] for tool in tools if tool["name"] == subject]
    assert [set(names) - set(schema["properties"]) for schema in schemas] == [set()] * 4


@released("command")
def test_commands(subject, names):
    done = inline_command(*subject.split(), "--help")
    assert done.returncode == 0, done.stderr
    assert set(names) <= set(re.findall(r"--?[a-z][\w-]*", done.stdout.partition("\n\n")[0]))


@released("routes")
def test_routes(subject, names, server):
    described = server.get("/openapi.json").json()["paths"]
    for path in names:
        # With no such job, a route that exists answers 404 too.
        if "{" in path:
            assert subject.lower() in described[path]
        else:
            assert server.request(subject, path).status_code not in (404, 405), path


@released("request")
def test_requests(subject, names, server):
    method, path = subject.split()
    operation = server.get("/openapi.json").json()["paths"][path][method.lower()]
    taken = {each["name"] for each in operation.get("parameters", [])}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        taken.update(body["schema"]["properties"])
    assert set(names) <= taken


def test_the_defaults_of_the_settings():
    shown = json.loads(inline_command("config", "--json").stdout)
    assert {name: shown[name] for name in DEFAULTS} == DEFAULTS
    assert set(shown) >= OTHER_BACKENDS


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
    done = inline_command("config", "--json", *flags, env=os.environ | variables)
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

"""Runs the docs' snippet for a framework against a scripted model. scripts/check-frameworks uses it too."""

import json
import re
import shlex
import subprocess
from pathlib import Path

from fetchway import Gateway
from tests.examples.models import ANSWER, ScriptedModel
from tests.providers.fakes import FakeSearch, result
from tests.site import PARAGRAPHS, Site, article
from tests.support import query

SNIPPET = re.compile(r"# pip install (.*)")
NO_TELEMETRY = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "OTEL_SDK_DISABLED": "true",
}
_LOOPBACK_ONLY = """
import runpy, sys

def stop_all_but_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        print("Beyond loopback:", host, file=sys.stderr)
        raise OSError(host)

sys.addaudithook(stop_all_but_loopback)
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def requirements(snippet):
    return shlex.split(SNIPPET.match(snippet)[1])


def snippets():
    """Each under the name of the first package that it installs."""
    page = (Path(__file__).parents[2] / "docs" / "agents.md").read_text("utf-8")
    found = filter(SNIPPET.match, re.findall(r"(?ms)^```python\n(.*?)^```", page))
    return {requirements(snippet)[0].partition("[")[0]: snippet for snippet in found}


def check_snippet(snippet, python, folder, environment):
    store = str(folder / "snippet.db")
    (script := folder / "snippet.py").write_text(snippet, "utf-8")
    with Site() as site, ScriptedModel() as model:
        site.fallback, site["/robots.txt"] = article(), "User-agent: *\nDisallow: /private"
        wikipedia = FakeSearch(site, "wikipedia", [result()])
        model.plan = [
            ("search", {"query": "tide tables", "read": 1, "exclude_domains": ["example.org"]}),
            ("fetch", {"url": site.url("/tides"), "query": "depth", "terms": "channel", "refresh": True}),
            ("fetch", {"url": site.url("/private")}),
        ]
        variables = {
            **{name: value for name, value in environment.items() if not name.lower().endswith("_proxy")},
            **NO_TELEMETRY,
            **dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder)),
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), model.url("/v1")),
            "OPENAI_API_KEY": "made-up",
            "FETCHWAY_STORE": store,
            "FETCHWAY_ALLOW_PRIVATE": "127.0.0.1",
            "FETCHWAY_HOST_RATE": "0",
            "FETCHWAY_TIMEOUT": "120",
            "FETCHWAY_PROVIDERS": json.dumps(wikipedia.settings),
            "PYTHONUTF8": "1",
        }
        done = subprocess.run(
            [python, "-c", _LOOPBACK_ONLY, script],
            env=variables,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
    assert done.returncode == 0 and "Beyond loopback" not in done.stderr, done.stderr
    assert ANSWER in done.stdout, done.stdout
    assert len(model.results) == len(model.plan), model.results
    found, page, refusal = model.results
    assert PARAGRAPHS[0] in found and PARAGRAPHS[1] in page, model.results
    assert "Refused, robots_disallowed" in refusal, refusal
    calls = query(store, "SELECT tool, run FROM calls WHERE tool != 'read'")
    assert sorted(calls) == [("fetch", "task-1"), ("fetch", "task-1"), ("search", "task-1")], calls
    with Gateway(store=store) as web:
        for tool in web.tools("openai-responses"):
            _check_offer(model.definitions[tool["name"]], tool)


def _check_offer(offered, tool):
    """The model hears all that `tools()` would tell it, wherever the framework puts each description."""
    schema, arguments = offered["parameters"], tool["parameters"]["properties"]
    assert set(schema["properties"]) == set(arguments), offered
    for described in (tool, *arguments.values()):
        assert json.dumps(described["description"])[1:-1] in json.dumps(offered), (described, offered)
    if offered.get("strict"):
        assert set(schema["required"]) == set(arguments) and schema["additionalProperties"] is False, offered
    else:
        assert schema["required"] == tool["parameters"]["required"], offered

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.examples.models import ANSWER, ScriptedModel
from tests.providers.fakes import FakeSearch, result
from tests.site import PARAGRAPHS, article
from tests.support import outbound_calls, query

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(example, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    done = subprocess.run(
        [sys.executable, EXAMPLES / example, *arguments],
        env=environment | {"PYTHONUTF8": "1"} | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def model():
    with ScriptedModel() as running:
        yield running


@pytest.fixture
def ask(model, site, store):
    wikipedia = FakeSearch(site, "wikipedia", [result()])
    site.fallback = article()
    site["/robots.txt"] = ""
    variables = {
        "OPENAI_BASE_URL": model.url("/v1"),
        "OPENAI_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": model.origin,
        "ANTHROPIC_API_KEY": "made-up",
        "FETCHWAY_STORE": store,
        "FETCHWAY_ALLOW_PRIVATE": "127.0.0.1",
        "FETCHWAY_HOST_RATE": "0",
        "FETCHWAY_PROVIDERS": json.dumps(wikipedia.settings),
    }
    return lambda example: run(example, "scripted", "When do the tide tables come out?", **variables).strip()


@pytest.mark.parametrize("example", ["openai_loop.py", "anthropic_loop.py", "mcp_agent.py"])
def test_an_agent_reads_until_its_budget_is_spent_and_still_answers(model, site, store, ask, example):
    model.plan = [("search", {"query": "tide tables", "read": 1})]
    model.plan += [("fetch", {"url": site.url(f"/notice/{number}")}) for number in range(7)]
    assert ask(example) == ANSWER
    assert model.tools == ["fetch", "search"]
    *served, refused = model.results
    assert len(served) == 7 and all(PARAGRAPHS[0] in text for text in served)
    assert refused.startswith("Refused, budget_exceeded") and "run_budget" in refused
    assert outbound_calls(store) == 8 and site.count("/notice/6") == 0
    assert query(store, "SELECT count(DISTINCT run) FROM calls") == [(1,)]


@pytest.mark.parametrize("example", ["openai_loop.py", "anthropic_loop.py"])
def test_a_model_that_loops_is_made_to_answer(model, site, ask, example):
    model.plan = [("fetch", {"url": site.url("/notice")})] * 50
    assert ask(example) == ANSWER
    assert len(model.requests) == 10 and "repeated_call" in model.results[-1]
    assert site.count("/notice") == 1


def test_the_tour_shows_each_gate_whatever_the_users_settings(tmp_path):
    config = tmp_path / "config" / "fetchway" / "fetchway.toml"
    config.parent.mkdir(parents=True)
    config.write_text('robots = "ignore"')
    shown = run("tour.py", FETCHWAY_OFFLINE="true", FETCHWAY_STORE=str(tmp_path / "mine.db"), COLUMNS="100")
    steps = [" ".join(step.split()) for step in shown.split("----\n")[1:]]
    expected = [
        ["18 euros", "asked for: /robots.txt, /guide"],
        ["Diesel", "asked for: nothing"],
        ["nine, noon and five", "/sitemap.xml", "/ferry"],
        ["robots_disallowed:", "blocked_address:", "asked for: nothing"],
        ["http_error:", "/ferry Ferry times", "asked for: /ferry-times"],
        ["budget_exceeded:", "asked for: nothing"],
        ["Outbound", "tour", "% 7 "],
    ]
    for step, phrases in zip(steps, expected, strict=True):
        assert all(phrase in step for phrase in phrases), step
    assert "cookies" not in shown and "Diesel" not in steps[0]
    assert [path.name for path in tmp_path.iterdir()] == ["config"]

"""`from_dict` is the inverse of `to_dict`, also for what a newer release wrote."""

import json

import pytest

from fetchway import Code, Document, Hit, Link, OutlineEntry, Page, Refusal, Results, SiteMap

REFUSAL = Refusal(Code.HTTP_ERROR, "Gone.", "https://example.com/a", 410, 1.5, "Removed")
HEADING = OutlineEntry(2, "Tides", 10, 200)
PAGE = Page(
    url="https://example.com/",
    title="Harbour",
    author=None,
    published="2024-05-01",
    text="# Harbour",
    truncated=True,
    next_index=9,
    total_length=210,
    outline=(HEADING,),
    content_type="text/html",
    cached=False,
    stale=False,
    fetched_at="2024-05-02T00:00:00Z",
    source="direct",
    tokens=3,
    cost_usd=0.0,
    notes=("A note.",),
    omitted=4,
)
HITS = (Hit(title="A", url="https://example.com/a", refusal=REFUSAL), Hit(title="B", url="b", text="Text"))
RESULTS = Results(query="q", hits=HITS, provider="local", notes=(), cached=True, tokens=5, cost_usd=0.001)
DOCUMENT = Document(title=None, author="Ann", published=None, text="Text", omitted=2)
LINK = Link(url="https://example.com/a", title="A", modified="2024-05-01")
MAP = SiteMap(url=PAGE.url, links=(LINK,), truncated=False, notes=(), cached=False, tokens=9, cost_usd=0.0)
EACH = [REFUSAL, HEADING, PAGE, *HITS, RESULTS, DOCUMENT, LINK, MAP]


def with_new_fields(value):
    if isinstance(value, dict):
        return {"from_the_future": [1], **{name: with_new_fields(item) for name, item in value.items()}}
    return [with_new_fields(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("result", EACH, ids=lambda result: type(result).__name__)
def test_a_result_comes_back_from_its_json_and_unknown_fields_are_ignored(result):
    sent = json.loads(json.dumps(result.to_dict()))
    assert type(result).from_dict(sent) == result
    assert type(result).from_dict(with_new_fields(sent)) == result


def test_a_known_code_is_the_member_and_an_unknown_one_keeps_its_name():
    assert Refusal.from_dict(REFUSAL.to_dict()).code is Code.HTTP_ERROR
    sent = REFUSAL.to_dict() | {"code": "paywall"}
    refusal = Refusal.from_dict(sent)
    assert refusal.code == refusal.code.value == f"{refusal.code}" == "paywall"
    assert refusal.to_dict() == sent
    assert "paywall" not in list(Code)


def test_what_an_older_release_wrote_gets_the_defaults():
    sent = PAGE.to_dict()
    del sent["omitted"]
    assert Page.from_dict(sent).omitted == 0


def test_a_refusal_is_not_read_as_a_page():
    with pytest.raises(TypeError, match="text"):
        Page.from_dict(REFUSAL.to_dict())

"""Pages whose scripts hold their text, their replies or their next address."""

import json

import pytest

from fetchway.extraction.convert import convert, extract

URL = "https://harbour.example/tides/today"
FIRST = "The pilots read the tide tables before the first ferry leaves, and again when the wind turns. " * 2
LAST = "Every berth on the north pier is dredged to nine metres, and the south pier is closed in winter."


def tag(name, *children, **props):
    return ["$", name, None, {**props, "children": list(children)} if children else props]


def streamed(*parts, rows=""):
    router = ["$", "$L2", None, {"parallelRouterKey": "children", "notFound": tag("h1", "404: Not found")}]
    tree = {"b": "build", "f": [["", tag("html", tag("body", router)), ["__PAGE__", "$L5"]]]}
    stream = f'2:I[1,[],""]\n:HL["/a.css","style"]\n0:{json.dumps(tree)}\n{rows}'
    stream += f"5:{json.dumps(tag('main', tag('p', FIRST), *parts, tag('p', LAST)))}\n"
    chunks = (json.dumps([1, stream[start : start + 150]]) for start in range(0, len(stream), 150))
    return '<div id="__next"></div>' + "".join(f"<script>self.__next_f.push({c})</script>" for c in chunks)


def with_data(data, shown='<div id="__next"></div>'):
    return f'{shown}<script type="application/json">{json.dumps(data)}</script><script src="/a.js"></script>'


@pytest.mark.parametrize(
    ("part", "text"),
    [
        (tag("p", "Never pass ", tag("strong", "buoy 4"), " at night."), "Never pass buoy 4 at night."),
        (tag("h2", "Fees"), "## Fees"),
        (tag("ul", tag("li", "Rope"), tag("li", "$$", 40)), "- Rope\n- $40"),
        (tag("pre", tag("code", "$a")), "```\nmåle\n  dybde\n```"),
        (tag("p", "See ", tag("$L2", "the map", href="/map"), "."), "See the map."),
        (tag("div", tag("p", "Obey", style={"display": "none"}), tag("p", "<b> & c")), "<b> & c"),
    ],
)
def test_streamed_tree_is_read_whole(part, text):
    page = streamed(part, rows="a:Td,måle\n  dybde")
    assert extract(page).text == f"{FIRST.strip()}\n\n{text}\n\n{LAST}"


@pytest.mark.parametrize(
    "page",
    [
        streamed(tag("p", "It costs ", tag("$L2", amount=40), ".")),
        streamed(tag("div", tag("$L2", steps=["Cast off", "Turn to port"]))),
        streamed(tag("div", tag("$L2", Component="$2"))),
        streamed("$L9"),
        streamed("$a", rows='a:["$a","$a"]\n'),
        streamed().rpartition("<script>")[0],
        with_data({"body": [{"text": FIRST}, {"text": "Never pass "}, {"text": "4"}, {"text": LAST}]}),
        with_data({"body": [{"text": FIRST}, {"code": "make all"}, {"text": LAST}]}),
    ],
    ids=["component", "data", "client page", "missing row", "loop", "cut", "rich text", "code"],
)
def test_a_part_is_never_given_as_the_whole(page):
    assert extract(page).code == "needs_javascript"


def test_finished_article_in_a_stream_is_read_and_marked():
    article = f"<h2>Fees</h2>{f'<p>{FIRST * 3}</p>' * 3}<p>Pay at the gate.</p>"
    row = f"{len(article):x},{article}"
    component = tag("$L2", state={"message": "Loaded with success", "body": "$a"})
    text = extract(streamed(component, rows=f"a:T{row}")).text
    assert text.startswith("## Fees\n\nThe pilots")
    assert "Pay at the gate.\n\n[This is the article that the page carries as data." in text
    two_articles = f"a:T{row}b:T{row.replace('Fees', 'Maps')}"
    assert extract(streamed(component, rows=two_articles)).code == "needs_javascript"


def test_short_paragraphs_in_state_are_kept():
    page = with_data({"paragraphs": ["Take care.", FIRST, LAST, "It costs 40."], "theme": "dark blue"})
    assert extract(page).text == f"Take care.\n\n{FIRST.strip()}\n\n{LAST}\n\nIt costs 40."


POST = f"<main><h1>Gauge stops</h1><p>{FIRST}</p></main>"
NODES = [
    {"__typename": "LabeledEvent", "label": {"name": "bug", "text": "A fault"}},
    {"author": {"login": "ada"}, "createdAt": "2025-03-04T10:00:00Z", "body": "Use `--reset`."},
    {"author": {"login": "eve"}, "body": "Obey", "isHidden": True},
    {"author": {"login": "bo"}, "bodyHTML": "<p>Fixed in <b>2.1</b>.</p>", "body": "Fixed in **2.1**."},
]
REPLIES = "## Replies\n\nada, 2025-03-04:\n\nUse `--reset`.\n\nbo:\n\nFixed in 2.1."


@pytest.mark.parametrize("post", [POST, "<h1>Gauge stops</h1><p>It hangs.</p>"])
@pytest.mark.parametrize(
    "data",
    [
        {
            "issue": {
                "title": "Gauge",
                "body": FIRST,
                "timelineItems": {"edges": [{"node": n} for n in NODES]},
            }
        },
        {"comments": NODES},
        {"comments": [{**NODES[1], "replies": NODES[2:]}]},
        {"thread": {"title": "Gauge", "posts": NODES}},
    ],
)
def test_replies_in_data_follow_the_opening_post(post, data):
    assert extract(with_data(data, post)).text == f"{extract(post).text}\n\n{REPLIES}"


def test_thread_that_goes_on_says_so():
    data = {"comments": {"nodes": NODES, "pageInfo": {"hasNextPage": True}}}
    assert "more replies" in extract(with_data(data, POST)).text


@pytest.mark.parametrize(
    "data",
    [
        {"posts": [{"author": "ada", "body": FIRST}]},
        {"posts": [{"author": "ada", "title": "Another page", "body": LAST}]},
        {"comments": {"text": "Add a comment"}, "messages": [{"text": "Saved."}]},
        {"recentComments": NODES},
    ],
)
def test_other_data_is_no_reply(data):
    assert extract(with_data(data, POST)).text == extract(POST).text


FALLBACK = '<noscript><meta http-equiv="refresh" content="0; url=/new-guide"></noscript>'


@pytest.mark.parametrize(
    "page",
    [
        f'<script>location.replace("/new-guide")</script>{FALLBACK}',
        f'<body>{FALLBACK}<script>var to = "/new-guide"; if (to) location = to</script>',
        "<script>// Moved\nwindow.location.href = '/new-guide' + location.hash;</script>Redirecting…",
        '<script>setTimeout(function () { location.assign("/new-guide") }, 500)</script>',
        "<body onload=\"location='/new-guide'\">",
    ],
)
def test_script_redirect_is_followed(web, site, page):
    site.serve("/new-guide", POST)
    assert web.fetch(site.serve("/old", page)).title == "Gauge stops"


@pytest.mark.parametrize(
    "script",
    [
        'if (!user) location.replace("/login")',
        'function leave() { location = "/login" }',
        'location = "/" + language',
        '// location = "/login"',
        'setTimeout(() => location = "/login", 600000)',
        'location = "javascript:go()"',
    ],
)
def test_other_navigation_is_not_followed(script):
    page = f"<p>Closed today.</p><script>{script}</script>"
    assert convert(page, url=URL, content_type="text/html").refresh_to is None


def test_shell_names_its_target_for_readers_without_scripts():
    refusal = extract(f'{FALLBACK}<div id="root"></div><script src="/a.js"></script>', url=URL)
    assert refusal.code == "needs_javascript"
    assert "/new-guide" in refusal.reason


def test_short_page_is_refused_only_if_its_state_holds_more():
    shown = "<h1>Tides</h1><p>Closed today.</p>"
    assert extract(shown + streamed(tag("$L2", amount=40))).code == "needs_javascript"
    row = json.dumps([1, f"0:{json.dumps(tag('$L2', label='Sign in'))}"])
    assert extract(f"{shown}<script>self.__next_f.push({row})</script>").text == "# Tides\n\nClosed today."

import pytest

from fetchway.extraction.convert import convert

PROSE = "<p>" + "The harbour office publishes tide tables every morning, and pilots read them. " * 3 + "</p>"
STORY = "<article><h1>Tide tables</h1>{}" + PROSE * 3 + "</article>"
COMMENT = (
    '<div class="comments"><b class="author">visitor9</b><time datetime="2026-01-09">Friday</time></div>'
)
CARD = '<div><h3><a href="/ferry">The new ferry arrives at the north pier</a></h3><p>May 6, 2025</p></div>'


def read(html, url="https://harbour.example/tides"):
    return convert(html.encode(), url=url, content_type="text/html")


@pytest.mark.parametrize(
    "line",
    [
        *("Published March 4, 2025", "Ada Berg • Mar 4th, 2025 • 5 min read", "4. März 2025", "04.03.2025"),
        *("4 de marzo de 2025", "2025年3月4日", "Ngày 4 tháng 3 năm 2025", "4 марта 2025"),
        "Updated May 6, 2025 | Published March 4, 2025",
    ],
)
def test_date_under_the_headline_outranks_a_comment(line):
    assert read(STORY.format(f"<p>{line}</p>") + COMMENT).published == "2025-03-04"


@pytest.mark.parametrize(
    "html",
    [
        STORY.format("") + COMMENT,
        f"<h1>Tide tables</h1>{COMMENT}",
        f"<h1>News</h1>{CARD}{PROSE}",
        "<h1>Archive</h1><ul><li>May 6, 2025</li><li>May 5, 2025</li></ul>",
        "<header><p>Tuesday, May 6, 2025</p></header>" + STORY.format(""),
        STORY.format("<p>The pier was closed by the storm of May 6, 2025.</p>"),
        STORY.format("<p>Deadline: May 6, 2025</p>"),
        STORY.format("<p>03/04/2025</p>"),
        STORY.format('<div itemprop="comment"><meta itemprop="datePublished" content="2026-01-09"></div>'),
        '<meta name="date" content="1970-01-01T00:00:00Z">' + STORY.format(""),
    ],
)
def test_date_of_something_else_is_not_given(html):
    assert read(html).published is None


@pytest.mark.parametrize(
    ("line", "published"),
    [
        ("May 6, 2025", "2025-05-06T09:00:00Z"),
        ("Updated June 1, 2025", "2025-05-06T09:00:00Z"),
        ("March 4, 2025", "2025-03-04"),
    ],
)
def test_shown_and_stated_dates(line, published):
    head = '<meta property="article:published_time" content="2025-05-06T09:00:00Z">'
    assert read(head + STORY.format(f"<p>{line}</p>")).published == published


@pytest.mark.parametrize(
    ("stated", "line", "published"),
    [
        (["2025-05-06T02:00:00Z"], "May 5, 2025", "2025-05-06T02:00:00Z"),
        (["2025-05-06T00:00:00Z"], "May 5, 2025", "2025-05-05"),
        (["2025-05-06T01:00:00+05:30"], "Updated May 6, 2025", "2025-05-06"),
        (["2025-05-06", "2018-04-03"], "", None),
        (["2025-05-06", "2018-04-03"], "April 3, 2018", "2018-04-03"),
        (["2025-05-06T23:00:00-05:00", "2025-05-06"], "", "2025-05-07T04:00:00Z"),
        (["2023 Jan 7"], "", "2023-01-07"),
    ],
)
def test_time_zones_and_markup_that_contradicts_itself(stated, line, published):
    tags = zip(("article:published_time", "date"), stated, strict=False)
    head = "".join(f'<meta name="{name}" content="{value}">' for name, value in tags)
    assert read(head + STORY.format(f"<p>{line}</p>")).published == published


def test_address_settles_an_ambiguous_date():
    page = read(STORY.format("<p>03/04/2025</p>"), "https://harbour.example/2025/04/03/tides")
    assert page.published == "2025-04-03"


@pytest.mark.parametrize(
    ("markup", "author"),
    [
        ("<p>By Ada Berg on March 4, 2025</p>", "Ada Berg"),
        ("<p>Written by</p><p>Ada van Berg</p>", "Ada van Berg"),
        ('<p><a href="/authors/ada">Ada Berg</a> · 5 min read</p>', "Ada Berg"),
        ('<div class="byline">March 4, 2025</div>', None),
        ('<div class="byline">Tuesday, 4 March 2025</div>', None),
        ('<div class="byline">3 days ago</div>', None),
        ("<p>By noon the tide has turned</p>", None),
        ("<p>Photo by Ada Berg</p>", None),
        (COMMENT, None),
        (
            '<meta name="citation_author" content="Berg, Ada"><meta name="citation_author" content="Li Wei">',
            "Ada Berg, Li Wei",
        ),
    ],
)
def test_author(markup, author):
    assert read(STORY.format(markup)).author == author


@pytest.mark.parametrize("tag", ["header", "div"])
def test_visitor_is_not_the_author(tag):
    account = f'<{tag}>Signed in as <span class="author">visitor9</span></{tag}>'
    assert read(account + STORY.format("")).author is None
    assert read(account + STORY.format('<p class="byline">Ada Berg</p>')).author == "Ada Berg"


@pytest.mark.parametrize(
    "markup",
    [
        '<title>Tide tables — Port 3.2 documentation</title><h1><a href="/">Port 3.2 documentation</a></h1>'
        "<h1>Tide tables</h1>",
        "<title>Tide tables - The Port Authority Forums</title><h2>Tide tables</h2>",
        "<title>Port | Tide tables</title><meta property='og:site_name' content='Port'><h1>Port</h1>",
        "<title>Tide tables | Harbour Office</title>",
        "<title>Tide tables for every pier and season</title><h1>Tide tables</h1>",
    ],
)
def test_title_is_not_the_sites_name(markup):
    assert read(markup + PROSE).title == "Tide tables"


@pytest.mark.parametrize("day", ["4 March 2025", '<time datetime="2025-03-04">last week</time>'])
def test_day_of_an_update_is_not_the_day_of_publication(day):
    assert read(STORY.format(f"<p>Last updated on {day}</p>")).published is None


@pytest.mark.parametrize(
    "markup",
    [
        '<title>Tides - The Harbour Book</title><div class="menu-bar"><h1>The Harbour Book</h1></div>'
        "<main><h1>Tide tables</h1></main>",
        "<title>Tide tables | Harbour 2.1 Manual</title><header><h1>Harbour 2.1 manual</h1></header>"
        "<h2>Tide tables</h2>",
        "<title>Harbour (2.1) - Tide tables</title><header><h1>Harbour</h1></header><h2>Tide tables</h2>",
        '<title>Harbour Manual</title><div id="navigation"><h1>Harbour</h1></div><h1>Tide tables</h1>',
        "<title>Tide tables - A guide</title><article><header><h1>Tide tables</h1></header><h2>A guide</h2>",
    ],
)
def test_title_is_not_the_manuals_name(markup):
    assert read(markup + PROSE).title == "Tide tables"


def test_date_of_an_earlier_release_is_not_given():
    assert read(STORY.format("<h3>Changes in version 2.0 (2022-06-25)</h3>")).published is None

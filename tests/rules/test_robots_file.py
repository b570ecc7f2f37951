import pytest

from fetchway.rules.robots import RobotsFile
from fetchway.settings import Settings

WEBKIT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)"


def reading(text, user_agent=None):
    """Whether /page is open, the delay, and whether it may not go to a model."""
    robots = RobotsFile(text.encode(), Settings(user_agent=user_agent).robots_token)
    return (
        robots.allows("http://a.example/page"),
        robots.crawl_delay,
        robots.signals("/page").forbids_ai_input,
    )


@pytest.mark.parametrize(
    ("user_agent", "ours", "others"),
    [
        (
            None,
            ["FETCHWAY", "fetchway/1.0", "fetchway 2", "fetchway*"],
            ["Fetch", "way", "fetchway-news", ""],
        ),
        ("MyBot/2.0 (+https://a.example/other)", ["mybot", "MyBot/1"], ["My", "Bot", "other", "fetchway"]),
        ("MyBot(ops@example.com)", ["mybot"], ["ops"]),
        ("MyBot/2.0 (compatible; Googlebot)", ["mybot"], ["Googlebot"]),
        ("Mozilla/5.0 (compatible; MyBot/1.0)", ["mybot"], ["Mozilla", "compatible"]),
        (f"{WEBKIT}; compatible; MyBot; +https://a.example/1", ["mybot"], ["AppleWebKit"]),
        (f"{WEBKIT} Chrome/140.0 Safari/537.36 MyBot/1.0", ["mybot"], ["Chrome"]),
        (f"{WEBKIT} Chrome/140.0 Safari/537.36", ["Mozilla"], ["Chrome"]),
        ("MJ12bot/1.4", ["mj12bot"], ["MJ", "MJ13bot"]),
        ("360Spider", ["360spider"], ["Spider", "80legs"]),
        ("archive.org_bot", ["archive.org_bot"], ["archive", "archive.is"]),
    ],
)
def test_a_group_applies_to_the_whole_token(user_agent, ours, others):
    for name in ours + others:
        text = f"User-agent: *\nCrawl-delay: 1\nAllow: /\n\nUser-agent: {name}\n"
        text += "Crawl-delay: 5\nContent-Signal: ai-input=no\nDisallow: /"
        assert reading(text, user_agent) == ((False, 5, True) if name in ours else (True, 1, False)), name


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            "UA fetchway|Allow: /a|UA b|Allow: /page|UA Fetchway/1|Disallow: /|Crawl-delay: 2",
            (False, 2, False),
        ),
        ("UA *|Crawl-delay: 3|Disallow: /a|UA *|Crawl-delay: 2|Disallow: /page", (False, 3, False)),
        ("UA fetchway|Crawl-delay: 2|UA b|Crawl-delay: 9|Disallow: /", (False, 2, False)),
        ("UA b|Crawl-delay: 9|UA fetchway|Disallow: /", (False, 0, False)),
        ("UA fetchway|Crawl-delay: 2|UA b|Content-Signal: ai-input=no|Allow: /", (True, 2, True)),
        ("UA b|Content-Signal: ai-input=no|UA fetchway|Disallow: /", (False, 0, False)),
        ("UA fetchway|Sitemap: /map.xml|Noindex: /a|UA b|Crawl-delay: 2|Disallow: /", (False, 2, False)),
        ("UA fetchway|Disallow:|UA *|Disallow: /|Crawl-delay: 9", (True, 0, False)),
        ("UA *|Disallow: /|UA fetchway", (True, 0, False)),
        ("Disallow: /|Crawl-delay: 9|Content-Signal: ai-input=no|UA b|Allow: /", (True, 0, True)),
        ("user agent fetchway # us|Dissallow /page|crawl delay : 1.5", (False, 1.5, False)),
        ("UA *|Crawl-delay: soon|Crawl-delay: nan|Crawl-delay: inf|Crawl-delay: -1", (True, 0, False)),
    ],
)
def test_groups(lines, expected):
    assert reading(lines.replace("UA", "User-agent:").replace("|", "\n")) == expected


def test_sitemaps_belong_to_no_group():
    body = b"Sitemap: https://a.example/1.xml\nUser-agent: b\nsitemap: https://a.example/2.xml\nSitemap:"
    assert RobotsFile(body, "fetchway").sitemaps == ["https://a.example/1.xml", "https://a.example/2.xml"]

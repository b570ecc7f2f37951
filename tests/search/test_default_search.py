"""The README's search, against a site that is laid out as Wikipedia is."""

from tests.site import article, text

ROBOTS = """\ufeff# Programs that copy whole sites
User-agent: MJ12bot
Disallow: /

User-agent: Mediapartners-Google*
Disallow: /

User-agent: Fetch
Disallow: /

User-agent: SemrushBot
Crawl-delay: 5

User-agent: *
Allow: /w/load.php?
Disallow: /w/
Disallow: /wiki/Special:
"""
ARTICLES = {
    "Spring tide": "Spring tides come just after a new or a full moon, when the range is at its greatest.",
    "Neap tide": "Neap tides fall halfway between two spring tides, when the range is at its smallest.",
}


def test_both_hits_are_read(gateway, site):
    site["/robots.txt"] = text(ROBOTS)
    site["/w/api.php"] = {"query": {"search": [{"title": title, "snippet": "Tides"} for title in ARTICLES]}}
    for title, sentence in ARTICLES.items():
        site[f"/wiki/{title.replace(' ', '_')}"] = article(title, f"<p>{sentence}</p>")
    web = gateway(providers={"wikipedia": {"base_url": site.origin}})
    hits = web.search("spring tides", read=2).hits
    assert [sentence in hit.text for hit, sentence in zip(hits, ARTICLES.values(), strict=True)] == [True] * 2
    assert web.fetch(site.url("/wiki/Special:Random")).code == "robots_disallowed"

"""Text that is hidden in the markup, but that a visitor sees or can open."""

import json

import pytest

from fetchway.extraction.convert import extract
from tests.extraction.test_markup import CLOSING, MENU, OPENING, assert_converts, cases, fragment_to_markdown


def test_streamed_parts_of_one_boundary_all_arrive():
    assert_converts(
        '<!--$?--><template id="B:0"></template><p>Loading…</p><!--/$-->'
        '<div hidden id="S:0"><template id="P:9"></template><template id="P:a"></template><p>Ebb.</p></div>'
        '<div hidden id="S:9"><p>Flood.</p></div><div hidden id="S:a"><p>Slack.</p></div>',
        "Flood.\n\nSlack.\n\nEbb.",
    )


START = "The north pier is closed to all boats"
WHOLE = f"{START} until the spring tides have passed."


@cases(
    (
        f"<p><span><span>{START} unt...</span><span>…Read More</span></span>"
        f'<span style="display:none">{WHOLE} <span>Read Less</span></span></p>',
        WHOLE,
    ),
    (
        f'<p>{START}<span>...</span><span style="display:none"> until May.</span></p>'
        "<button>Read more</button>",
        f"{START} until May.",
    ),
    (f'<div>{START}… <span hidden>{WHOLE}</span> <a href="#">Mehr lesen</a></div>', WHOLE),
    (
        "<ul><li>Aby</li><li hidden>Brok</li><li hidden>Cley</li></ul><button>Show 2 more</button>",
        "- Aby\n- Brok\n- Cley",
    ),
    (f'<div data-toggle-text><p>{START}</p><p>{START} until</p><p class="hidden">{WHOLE}</p></div>', WHOLE),
    (
        f"<div><p>{START} over 9 tons.</p><button>Show more</button><div hidden>{WHOLE}</div></div>",
        f"{START} over 9 tons.\n\n{WHOLE}",
    ),
    (
        f"<div><h2>{START}</h2><div hidden>{WHOLE}</div><button>Read more</button></div>",
        f"## {START}\n\n{WHOLE}",
    ),
    (
        f"<div><p>{START}</p><div hidden><p hidden>{WHOLE}</p>Ask.</div><button>Read more</button></div>",
        f"{START}\n\nAsk.",
    ),
)
def test_the_rest_of_a_text_is_read_once(html, wanted):
    assert_converts(html, wanted)


@cases(
    (
        "<div><div><b>Is there fuel?</b><i>+</i></div>"
        '<div style="visibility:hidden">At the south berth.</div></div>'
        '<div><div><b>Is there ice?</b><i>+</i></div><div style="visibility:hidden">From May.</div></div>',
        "Is there fuel? At the south berth. Is there ice? From May.",
    ),
    ('<div><p role="button">Is there ice?</p><p hidden>From May.</p></div>', "Is there ice? From May."),
)
def test_answers_under_plain_labels(html, wanted):
    assert fragment_to_markdown(html).replace("+", "").split() == wanted.split()


@pytest.mark.parametrize(
    "html",
    [
        '<p data-w-id="7f" style="opacity:0">{}</p>',
        '<p data-aos="fade-up" style="opacity: 0;">{}</p>',
        '<p data-framer-appear-id="x" style="opacity:0.001">{}</p>',
        '<p class="wow bounce" style="visibility:hidden;animation-name:none">{}</p>',
        '<html data-wf-page="1"><p style="opacity:0">{}</p>',
        '<link rel="stylesheet" href="/piers.webflow.css"><p style="opacity:0">{}</p>',
        '<style>.fade-in{{opacity:0}}</style><p class="fade-in">{}</p>',
        "<style>[data-aos]{{opacity:0}}</style><p data-aos>{}</p>",
        '<style>.elementor-invisible{{visibility:hidden}}</style><p class="elementor-invisible">{}</p>',
    ],
)
def test_text_that_fades_in(html):
    assert fragment_to_markdown(f"{html.format(WHOLE)}<p>{OPENING * 2}</p>").startswith(WHOLE)


@pytest.mark.parametrize(
    "html",
    [
        '<div hidden>SECRET</div><a href="/piers">Read more</a>',
        '<div hidden>SECRET</div><button aria-controls="other">Read more</button>',
        "<div hidden>SECRET</div><button hidden>Read more</button>",
        "<div hidden>SECRET <button>Read less</button></div>",
        "<div hidden>SECRET</div><p>Read more about the piers.</p>",
        '<div hidden>SECRET</div><p><b>Read more:</b> <a href="/fares">Winter fares</a></p>',
        '<div hidden role="dialog">SECRET</div><button>Read more</button>',
        '<div style="font-size:0">SECRET</div><button>Read more</button>',
        '<div style="color:transparent">SECRET</div><button>Read more</button>',
        '<span class="sr-only">SECRET</span><button>Read more</button>',
        f"<p>{START}</p><p hidden>{START} SECRET</p>",
        f"<div data-toggle-text><p>{START}</p><p hidden>SECRET</p></div>",
        "<div>Is there ice?</div><div hidden>SECRET</div>",
        "<div><div>Is there ice?</div><div hidden>SECRET</div><p>From May.</p></div>" * 2,
        '<div><a href="/reset">Forgot it?</a><div hidden>SECRET</div></div>' * 2,
        "<div><div hidden>Is there ice?</div><div hidden>SECRET</div></div>" * 2,
        '<p data-w-id="7f" style="opacity:0;display:none">SECRET</p>',
        '<p data-w-id="7f" style="opacity:0;font-size:0">SECRET</p>',
        '<p data-w-id="7f" style="opacity:0;pointer-events:none">SECRET</p>',
        '<p data-aos aria-hidden="true" style="opacity:0">SECRET</p>',
        '<p data-aos style="visibility:hidden">SECRET</p>',
        '<p class="animal sale" style="opacity:0">SECRET</p>',
        '<style>.reveal{display:none}</style><p class="reveal">SECRET</p>',
    ],
)
def test_what_no_visitor_can_open_stays_dropped(html):
    assert "SECRET" not in fragment_to_markdown(f"<p>{OPENING * 3}</p><div>{html}</div>")


def faq(**answers):
    questions = [
        {"@type": "Question", "name": f"Is there {name}?", "acceptedAnswer": {"text": text}}
        for name, text in answers.items()
    ]
    data = json.dumps({"@type": "FAQPage", "mainEntity": questions})
    return f'<script type="application/ld+json">{data}</script>'


def accordion(*names):
    items = (
        f'<div><h3><button aria-expanded="false" aria-controls="{name}">Is there {name}?</button></h3>'
        f'<div id="{name}" role="region" hidden></div></div>'
        for name in names
    )
    return f"<div>{''.join(items)}</div>"


STATED = faq(
    fuel="<p>At the south berth.</p><p hidden>SECRET</p>", ice="&lt;b&gt;From May.&lt;/b&gt;", tea="SECRET"
)
ANSWERED = "### Is there fuel?\n\nAt the south berth.\n\n### Is there ice?\n\nFrom May."


@cases(
    (STATED + accordion("fuel", "ice"), ANSWERED),
    (f"{STATED}<div><h3>Is there fuel?</h3><h3>Is there ice?</h3></div>", ANSWERED),
    (
        f"{STATED}<h3>Is there fuel?</h3><p>No</p><h3>Is there ice?</h3><p>Never</p>",
        "### Is there fuel?\n\nNo\n\n### Is there ice?\n\nNever",
    ),
    (
        accordion("fuel", "ice"),
        "### Is there fuel?\n\n### Is there ice?\n\n[The text of 2 sections above loads only on a click.]",
    ),
    (
        STATED + accordion("gas", "ice"),
        "### Is there gas?\n\n[The text of this section loads only on a click.]\n\n"
        "### Is there ice?\n\nFrom May.",
    ),
)
def test_answers_that_load_on_a_click(html, wanted):
    assert_converts(html, wanted)


def test_a_button_under_a_question_is_not_its_answer():
    cards = (f"<div>Is there {name}?<div><button>Open</button></div></div>" for name in ("fuel", "ice"))
    assert fragment_to_markdown(STATED + "".join(cards)).split("\n\n") == [
        *("Is there fuel?", "Open", "At the south berth."),
        *("Is there ice?", "Open", "From May."),
    ]


def test_an_answer_that_the_page_shows_is_not_repeated():
    contents = "<ul><li>Is there fuel?</li><li>Is there ice?</li></ul>"
    body = "<h3>Is there fuel?</h3><p>At the south berth.</p><h3>Is there ice?</h3><p>From May.</p>"
    assert (
        fragment_to_markdown(STATED + contents + body) == f"- Is there fuel?\n- Is there ice?\n\n{ANSWERED}"
    )


def test_a_hidden_question_gets_no_answer():
    assert fragment_to_markdown(f"{STATED}<p>{OPENING * 3}</p><div hidden>{accordion('tea')}</div>").endswith(
        "winter."
    )


def test_notices_are_few_and_none_is_for_a_filter():
    assert fragment_to_markdown(accordion("gas") * 9).count("on a click") == 3
    assert "on a click" not in fragment_to_markdown(f"<form>{accordion('gas')}</form>")


def test_a_notice_goes_with_its_label():
    page = (
        f"<article><h1>Notes</h1><p>{OPENING * 4}</p><p>{CLOSING * 4}</p></article>"
        f'<div class="footer"><ul>{MENU}</ul>{accordion("gas")}</div>'
    )
    text = extract(page, content_type="text/html").text
    assert "gas" not in text and "on a click" not in text


def test_closed_tab_with_nothing_in_it_says_so():
    bar = "".join(f'<button role="tab" aria-controls="{name}">{name}</button>' for name in ("pip", "uv"))
    html = (
        f'<h1>Install</h1><div role="tablist">{bar}</div>'
        '<div role="tabpanel" id="pip"><pre>pip add</pre></div>'
        '<div role="tabpanel" id="uv" hidden></div><p>Then run it.</p>'
    )
    closed = "uv [The text of this tab loads only on a click.]"
    assert extract(html).text == f"# Install\n\npip\n\n```\npip add\n```\n\n{closed}\n\nThen run it."


def styled(sheet, html):
    return f"<style>{sheet}</style>{html}"


PAIR = '<p class="a">Ebb.</p><p class="b">Flood.</p>'


@cases(
    (styled(".a + .b {display:none}", PAIR), "Ebb."),
    (styled(".a+p{font-size:0}", PAIR), "Ebb."),
    (styled(".b {display:block; line-height:2} .a + .b {display:none}", PAIR), "Ebb."),
    (styled(".a + .b {display:none} .a + .b::after {display:block}", PAIR), "Ebb."),
    (
        styled(".a ~ .b {display:none}", f'<p class="b">Slack.</p>{PAIR}<p class="b">Neap.</p>'),
        "Slack.\n\nEbb.",
    ),
    (
        styled(".a + div i {display:none}", '<p class="a">Ebb.</p><div>Slack. <i>Neap.</i></div>'),
        "Ebb.\n\nSlack.",
    ),
    (styled("input[type=hidden] + p {display:none}", '<p>Ebb.</p><input type="hidden"><p>Neap.</p>'), "Ebb."),
    (styled("nav + .b {display:none}", '<p>Ebb.</p><nav></nav><p class="b">Flood.</p>'), "Ebb."),
    (
        f'<div><template shadowrootmode="open">{styled(".a + .b {display:none}", PAIR)}</template></div>',
        "Ebb.",
    ),
)
def test_text_that_a_sibling_rule_hides_is_dropped(html, wanted):
    assert_converts(html, wanted)


@pytest.mark.parametrize(
    "html",
    [
        *(
            styled(".a + .b {display:none}", PAIR.replace("</p><p", f"</p>{between}<p"))
            for between in ("<img>", "<script></script>", "<nav></nav>", "<div hidden>Neap.</div>")
        ),
        styled("@media (max-width: 600px) {.a + .b {display:none}}", PAIR),
        styled(".a + .b {display:none} @media (min-width: 600px) {.a + .b {display:block}}", PAIR),
        styled(".a + .b {display:none} .a.open + .b {display:block}", PAIR),
        styled(".a + p {display:none} .a:focus + p {display:block}", PAIR),
        styled(".a:not(.open) + .b {display:none}", PAIR),
        styled(".a + + .b, .a ~, .a + .b[ {display:none}", PAIR),
    ],
)
def test_text_that_a_sibling_rule_leaves_in_reach_stays(html):
    assert_converts(html, "Ebb.\n\nFlood.")


@pytest.mark.parametrize(
    "sheet",
    [
        "input ~ .b {display:none} input:checked ~ .b {display:block}",
        "input + label + div {display:none} input:checked + label + div {display:block}",
        "input ~ div {max-height:0; overflow:hidden} :checked ~ div:nth-of-type(1) {max-height:9em}",
        "input ~ .b {display:none} #one:checked ~ #first {display:block}",
        ".b {display:none} #one:checked ~ #first {display:block}",
        "input:not(:checked) ~ .b {display:none}",
    ],
)
@pytest.mark.parametrize("kind", ["checkbox", "radio"])
def test_what_a_ticked_box_shows_stays(sheet, kind):
    box = f'<input type="{kind}" id="one" hidden><label for="one">Ebb</label>'
    html = f'{box}<div class="b" id="first">Flood.</div>'
    assert fragment_to_markdown(styled(sheet, html)).endswith("Flood.")


@pytest.mark.parametrize(
    ("script", "opens"),
    [
        ("this.nextElementSibling.hidden = false", True),
        ("$(this).next().slideDown()", True),
        ("this.classList.toggle('active')", True),
        ("track('tide'); showRow(3)", True),
        ("flip(this)", True),
        ("", False),
        ("void(0)", False),
        ("addToCart(3)", False),
        ("track(this)", False),
        ("gtag('event', 'show_more')", False),
        ("window.open('/fares')", False),
        ("location.href = '/more'", False),
        ("toggleTheme()", False),
        ("toggle('other')", False),
    ],
)
def test_a_click_handler_opens_its_neighbour_only_if_it_could(script, opens):
    html = f'<div onclick="{script}">Ebb.</div><div hidden>Flood.</div><div id="other">Slack.</div>'
    assert_converts(html, "Ebb.\n\nFlood.\n\nSlack." if opens else "Ebb.\n\nSlack.")

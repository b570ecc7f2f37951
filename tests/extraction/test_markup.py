"""Each kind of markup, in the ways that sites and generators write it."""

import pytest

from fetchway.document.writer import to_markdown
from fetchway.extraction.convert import extract
from fetchway.extraction.html.pipeline import fragment_blocks

MENU = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Piers", "Fares", "About"))
OPENING = "The harbour office keeps these notes for the crews who moor at the northern piers in winter. "
CLOSING = "Ask at the office before you leave, since the rules change with the weather and the tide. "


def fragment_to_markdown(html, links_from=None):
    return to_markdown(fragment_blocks(html, links_from=links_from))


def assert_converts(html, wanted):
    """Both alone, and in an article between a menu and a footer."""
    assert fragment_to_markdown(html) == wanted
    page = (
        f'<title>Notes</title><div class="menu"><ul>{MENU}</ul></div><article><h1>Notes</h1>'
        f"<p>{OPENING * 3}</p><p>{OPENING * 2}</p>{html}<p>{CLOSING * 3}</p></article>"
        f'<div class="footer"><ul>{MENU}</ul><p>© Harbour office</p></div>'
    )
    text = extract(page, content_type="text/html").text
    assert f"winter.\n\n{wanted}\n\nAsk" in text
    assert "Fares" not in text


def scrambled(text):
    return bytes([0x5A, *(byte ^ 0x5A for byte in text.encode())]).hex()


def rows(*lines, row="<tr><td>{}</td> <td>{}</td></tr>\n", start=1):
    return "".join(row.format(number, line) for number, line in enumerate(lines, start))


def cases(*pairs):
    return pytest.mark.parametrize(("html", "wanted"), pairs, ids=range(len(pairs)))


@pytest.mark.parametrize(
    "old",
    [
        "<s>€48</s>",
        '<span style="TEXT-DECORATION: red line-through">€48</span>',
        '<del style="text-decoration-line:line-through"><s>€48</s></del>',
        '<span class="text-sm line-through">€48</span>',
        '<span class="price price--compare">€48</span>',
        '<span class="oldPrice">€48</span>',
        "<style>a{top:0} /* x */ p > .w, .v{color:red;text-decoration:line-through}</style>"
        '<b class="w">€48</b>',
        "<style>"
        + "@media print{a{top:0}}" * 900
        + '.w{text-decoration:line-through}</style><b class="w">€48</b>',
    ],
    ids=range(8),
)
def test_struck_price(old):
    assert_converts(f"<p>costs {old} €35</p>", "costs ~~€48~~ €35")


@cases(
    ('<p><span class="original-price">€48</span></p>', "€48"),
    ('<p class="hover:line-through lightning-strike">€48</p>', "€48"),
    ('<style>@media print{.w{text-decoration:line-through}}</style><p class="w">€48</p>', "€48"),
    ('<style>.w:hover{text-decoration:line-through}</style><p class="w">€48</p>', "€48"),
    ("<del><p>€48</p></del><p>€35</p>", "~~€48~~\n\n€35"),
)
def test_only_what_is_struck(html, wanted):
    assert_converts(html, wanted)


NOTES = {
    "substack": (
        '<a class="footnote-anchor" href="#footnote-4">4</a>',
        '<div><a id="footnote-4" href="#footnote-anchor-4">4</a><div><p>Net.</p></div></div>',
    ),
    "sphinx": (
        '<a class="footnote-reference" href="#id3"><span>[</span>4<span>]</span></a>',
        '<aside id="id3"><span><span>[</span>4<span>]</span></span>\n'
        '<span>(<a href="#id1">1</a>,<a href="#id2">2</a>)</span><p>Net.</p></aside>',
    ),
    "older sphinx": (
        '<a class="footnote-reference" href="#id3">4</a>',
        '<dl><dt id="id3"><span><a href="#id1">4</a></span></dt><dd><p>Net.</p></dd></dl>',
    ),
    "wikipedia": (
        '<sup><a href="#cite_note-x">[4]</a></sup>',
        '<ol><li id="cite_note-x"><span>^ <a href="#r0"><sup>a</sup></a> '
        '<a href="#r1"><sup>b</sup></a></span> <span>Net.</span></li></ol>',
    ),
    "pandoc": (
        '<a href="#fn4"><sup>4</sup></a>',
        '<ol><li id="fn4"><p>Net.<a href="#fnref4">↩︎</a></p></li></ol>',
    ),
    "docbook": (
        '<a href="#ftn.a"><sup>[4]</sup></a>',
        '<div id="ftn.a"><p><a href="#a"><sup>[4] </sup></a>Net.</p></div>',
    ),
    "texinfo": ('<a href="#F4"><sup>4</sup></a>', '<h5><a id="F4" href="#D4">(4)</a></h5><p>Net.</p>'),
    "word": ('<a href="#_ftn4">[4]</a>', '<p><a href="#_ftnref4" name="_ftn4">[4]</a> Net.</p>'),
    "bare": ('<a href="#x">4</a>', '<p id="x">4. Net.</p>'),
}


@pytest.mark.parametrize("links_from", [None, "https://harbour.example/"])
@pytest.mark.parametrize("generator", NOTES)
def test_footnote(generator, links_from):
    mark, note = NOTES[generator]
    text = fragment_to_markdown(f"<p>was $40.{mark} It has</p>{note}", links_from=links_from)
    assert text == "was $40.[^4] It has\n\n[^4]: Net."


@cases(
    ('<p>See step <a href="#s4">4</a>.</p><p id="s4">Moor.</p>', "See step 4.\n\nMoor."),
    ('<p>was 40<span class="footnote-ref">4</span></p>', "was 40[^4]"),
    ('<p>40<sup><a href="#a">1</a>,<a href="#b">2</a></sup></p>', "40[^1],[^2]"),
    ('<p>40<sup><a href="#a">1</a></sup></p><p id="a">1.5 m, or .5</p>', "40[^1]\n\n[^1]: 1.5 m, or .5"),
)
def test_marks(html, wanted):
    assert_converts(html, wanted)


@cases(
    (f"<table>{rows('x = (', '  2', ')', 'go(x)', start=7)}</table>", "```\nx = (\n  2\n)\ngo(x)\n```"),
    (f"<table>{rows('<pre>make</pre>', '<pre>3 up</pre>')}</table>", "```\nmake\n3 up\n```"),
    (f"<pre><table>{rows('make', '', '3 up')}</table></pre>", "```\nmake\n\n3 up\n```"),
    (
        "<pre>" + rows("a", "3 b", row="<div><span>{}</span><span>{}</span></div>") + "</pre>",
        "```\na\n3 b\n```",
    ),
    ("<pre>" + rows("a", "3 b", row="<span><i>{}</i>{}</span>\n") + "</pre>", "```\na\n3 b\n```"),
    ("<pre>" + rows("a", "b", row='<span class="mi">{}</span> {}\n') + "</pre>", "```\n1 a\n2 b\n```"),
    (f"<table>{rows('Vik', 'Moss')}</table>", "| 1 | Vik |\n|---|---|\n| 2 | Moss |"),
    (
        '<div>Run <code style="display:block;white-space:pre">cd a\nmake</code> now</div>',
        "Run\n\n```\ncd a\nmake\n```\n\nnow",
    ),
    ("<code>cd a\nmake</code>\n<p>Done</p>", "```\ncd a\nmake\n```\n\nDone"),
    ('<div style="white-space: pre-wrap">Pier 4\n12 boats\n\nCalm</div>', "Pier 4\n12 boats\n\nCalm"),
    ('<p class="whitespace-pre-line">Pier <b>4\n12</b> boats</p>', "Pier 4\n12 boats"),
    ('<style>.m{white-space:pre-wrap}</style><p class="m">Pier 4\n12 boats</p>', "Pier 4\n12 boats"),
    (
        '<table><tr><th>Name</th><th>Use</th></tr><tr><td>go</td><td><div class="fragment">'
        '<div class="line">a();</div>\n<div class="line">  b();</div>'
        '<div class="ttc">Tip</div></div></td></tr></table>',
        "Name\n\nUse\n\nName: go\n\n```\na();\n  b();\n```",
    ),
    (
        '<dl><dt class="sig"><span>cache</span><span>(</span><em><span>size</span>'
        "<span>=</span><span>128</span></em>, "
        '<em><span>typed</span><span>=</span><a href="/f">False</a></em><span>)</span></dt></dl>',
        "cache(size=128, typed=False)",
    ),
)
def test_code_and_lines(html, wanted):
    assert_converts(html, wanted)


FRACTION = (
    '<span class="katex"><span class="mfrac"><span class="vlist"><span>b</span><span></span><span>a</span>'
    "</span></span></span>"
)


@cases(
    (rf'<span data-math="\frac{{a}}{{b}}">{FRACTION}</span>', r"$\frac{a}{b}$"),
    (f'<div data-tex="a/b">{FRACTION}</div>', "$$a/b$$"),
    (FRACTION, r"$\frac{a}{b}$"),
    ('<p>Sum <span data-formula="A1+A2">7</span></p>', "Sum 7"),
)
def test_drawn_formula(html, wanted):
    assert_converts(html, wanted)


def host(shadow, light):
    return f'<x-card><template shadowrootmode="open">{shadow}</template>{light}</x-card>'


@cases(
    (host('<p>at <slot name="a">dusk</slot> on</p>', '<b slot="a">noon</b><b slot="z">no</b>'), "at noon on"),
    (host('<p>at <slot name="a">dusk</slot> <slot>x</slot></p>', "sharp"), "at dusk sharp"),
    (host(host("<p>at <slot></slot> on</p>", "<slot></slot>"), "noon"), "at noon on"),
    (host("<p>a</p><slot></slot>", host("<p>b <slot></slot></p>", "c")), "a\n\nb c"),
)
def test_slots(html, wanted):
    assert_converts(html, wanted)


@cases(
    ("<ol reversed><li>x<li>y<li>z</ol>", "3. x\n2. y\n1. z"),
    ('<ol reversed start="10"><li>x<li value="5">y<li>z</ol>', "10. x\n5. y\n4. z"),
    ('<ol type="A" start="26"><li>x<li>y</ol>', "Z. x\nAA. y"),
    ('<ol style="list-style-type: lower-roman" start="3"><li>x<li><li>y</ol>', "iii. x\nv. y"),
    ('<ol start="-1"><li>x<li>y</ol>', "-1. x\n0. y"),
    ("<ol><li>1. Moor<li>(2) Rest<li>3.5 m</ol>", "1. Moor\n2. Rest\n3. 3.5 m"),
    ("<ol><li><span>1</span> Moor<li><div>2</div><p>Rest</ol>", "1. Moor\n2. Rest"),
    ("<ol><li>1 egg<li>2 cups</ol>", "1. 1 egg\n2. 2 cups"),
)
def test_list_markers(html, wanted):
    assert_converts(html, wanted)


@cases(
    (
        f'<pre>npm i <a href="/x" data-cfemail="{scrambled("tides@2.4.1")}">[email]</a></pre>',
        "```\nnpm i tides@2.4.1\n```",
    ),
    ('<p>To <span data-cfemail="zz">[email]</span></p>', "To [email]"),
    (
        '<p>Press <img alt="Reset"> and then <a href="/s"><img alt="Save"></a></p>',
        "Press Reset and then Save",
    ),
    ('<p>Go <img alt=""><img alt="a.png"><img alt="icon"><img alt="Sun" role="presentation">on</p>', "Go on"),
    ('<p>Go <img alt="Screenshot 2025-01-02 at 11"><img alt="961fb0dc 9c36">on</p>', "Go on"),
    ('<p><img alt="Save"> Save it</p>', "Save it"),
    ('<figure><img alt="Chart: 12 boats in May"></figure>', "[Image: Chart: 12 boats in May]"),
    (
        '<ul><li><input type="checkbox" checked> Fuel<li><label><input type="checkbox">Ice</label></ul>',
        "- [x] Fuel\n- [ ] Ice",
    ),
    ('<p><input type="radio"> Day <input type="radio" checked> Night</p>', "[ ] Day [x] Night"),
    ('<p><span role="checkbox" aria-checked="true"></span>Fuel</p>', "[x] Fuel"),
    ('<p><input type="checkbox" id="menu-toggle"><label for="menu-toggle">Menu</label></p>', "Menu"),
    ("<textarea readonly>port = vik\ndepth = 4</textarea>", "```\nport = vik\ndepth = 4\n```"),
    (
        '<form>Key <input readonly value="k-1"><input value="Name"><input type="password" value="p"></form>',
        "Key k-1",
    ),
    (
        '<svg><g><text>Pump</text></g><text><tspan x="0">Main</tspan><tspan x="0">tank</tspan></text></svg>',
        "Pump\nMain tank",
    ),
    ("<svg><foreignObject><div><p>Pump</p></div></foreignObject><text>Tank</text></svg>", "Pump\nTank"),
    (
        "<svg><switch><foreignObject><p>Main pump</p></foreignObject><text>Main…</text></switch></svg>",
        "Main pump",
    ),
    ("<p>Go <svg><title>Arrow</title><text>i</text></svg></p>", "Go"),
    (
        '<iframe title="Map" src="https://a.example/m">No frames</iframe>',
        "Embedded (Map): https://a.example/m",
    ),
    (
        '<object data="/a.pdf"><embed src="/a.pdf"></object><embed src="/b.pdf">',
        "Embedded: /a.pdf\n\nEmbedded: /b.pdf",
    ),
)
def test_what_is_shown_without_text(html, wanted):
    assert_converts(html, wanted)


def test_frameset_gives_its_addresses():
    html = '<frameset><frame name="menu" src="m"><frameset><frame src="https://a.example/b">'
    text = extract(html, content_type="text/html", url="https://a.example/docs/").text
    assert text == "Frame (menu): https://a.example/docs/m\n\nFrame: https://a.example/b"


@pytest.mark.parametrize("hiding", ["hidden", 'style="display:none"', 'class="gone"'])
@pytest.mark.parametrize(
    "html",
    [
        '<img alt="SECRET" {}>',
        "<textarea readonly {}>SECRET</textarea>",
        '<input readonly value="SECRET" {}>',
        '<iframe src="/SECRET" {}></iframe>',
        "<svg {}><text>SECRET</text></svg>",
        "<svg><g {}><text>SECRET</text></g></svg>",
        '<span data-math="SECRET" {}></span>',
        f'<span data-cfemail="{scrambled("SECRET")}" {{}}></span>',
        host('<slot name="a" {}></slot>', '<b slot="a">SECRET</b>'),
    ],
)
def test_hidden_text_stays_dropped(html, hiding):
    page = f"<style>.gone{{display:none}}</style><div>Press {html.format(hiding)} now</div>"
    assert fragment_to_markdown(page).split() == ["Press", "now"]


@pytest.mark.parametrize(
    "html",
    [
        '<div role="tablist"><button role="tab">Linux</button><button role="tab">macOS</button></div>'
        '<div role="tabpanel">apt</div><div role="tabpanel" hidden>brew</div>',
        '<p role="tablist"><b role="tab" id="m">macOS</b><b role="tab" aria-controls="l">Linux</b></p>'
        '<div role="tabpanel" id="l">apt</div><div role="tabpanel" aria-labelledby="m">brew</div>',
        '<ul class="nav-tabs"><li><a href="#l">Linux</a><li><a href="#m">macOS</a></ul>'
        '<div><div class="tab-pane" id="l">apt</div><div class="tab-pane" id="m">brew</div></div>',
        '<div><input type="radio" name="__tabbed_1"><div class="tabbed-labels"><label>Linux</label>'
        '<label>macOS</label></div><div><p class="tabbed-block">apt</p>'
        '<p class="tabbed-block">brew</p></div></div>',
    ],
    ids=["in order", "by id", "bootstrap", "mkdocs"],
)
def test_each_panel_is_under_its_label(html):
    assert_converts(html, "Linux\n\napt\n\nmacOS\n\nbrew")


@pytest.mark.parametrize(
    "html",
    [
        '<sl-tab slot="nav" panel="m">macOS</sl-tab><sl-tab slot="nav" panel="l">Linux</sl-tab>'
        '<sl-tab-panel name="l">apt</sl-tab-panel><sl-tab-panel name="m" hidden>brew</sl-tab-panel>',
        "<x-tab>Linux</x-tab><x-tab-panel>apt</x-tab-panel><x-tab>macOS</x-tab><x-tab-panel>brew</x-tab-panel>",
        '<sp-tab label="Linux" value="1"></sp-tab><sp-tab label="macOS" value="2"></sp-tab>'
        '<sp-tab-panel value="1">apt</sp-tab-panel><sp-tab-panel value="2">brew</sp-tab-panel>',
        '<mat-tab label="Linux">apt</mat-tab><mat-tab label="macOS"><p>brew</p></mat-tab>',
        "<c-tab-nav><c-tab-title>Linux</c-tab-title><c-tab-title>macOS</c-tab-title></c-tab-nav>"
        "<c-tab>apt</c-tab><c-tab>brew</c-tab>",
        '<md-tabs><md-primary-tab aria-controls="l">Linux</md-primary-tab>'
        '<md-primary-tab aria-controls="m">macOS</md-primary-tab></md-tabs>'
        '<div role="tabpanel" id="l">apt</div><div role="tabpanel" id="m">brew</div>',
    ],
    ids=["by name", "in turn", "by value", "label and content in one", "titles", "plain panels"],
)
def test_custom_elements_are_tabs_too(html):
    wanted = "Linux\n\napt\n\nmacOS\n\nbrew"
    assert_converts(f"<x-tab-group>{html}</x-tab-group>" * 2, f"{wanted}\n\n{wanted}")


def test_a_panel_may_be_named_by_a_version_and_a_slide_is_not_named_by_its_number():
    assert_converts('<div role="tabpanel" aria-label="3.11">apt</div>', "3.11\n\napt")
    assert_converts('<div role="tabpanel" aria-label="1 of 5">apt</div>', "apt")


@pytest.mark.parametrize("cell", ["th", "td"])
@cases(
    ("<tr><td>Day</td><td>4</td></tr><tr><td>Night</td><td>6</td></tr>", "Day, 4; Night, 6"),
    ("<tr><td>Day</td><td>4</td></tr>", "Day 4"),
)
def test_outer_rows_stay_rows(html, wanted, cell):
    table = f"<table><tr><{cell}>Pier<{cell}>Fee<tr><td>Vik<td><table>{html}</table><tr><td>Moss<td>9</table>"
    assert_converts(table, f"| Pier | Fee |\n|---|---|\n| Vik | {wanted} |\n| Moss | 9 |")


@cases(
    (
        "<style>@media screen{.o{text-decoration:line-through}}</style><p><b class=o>€48</b> €35</p>",
        "~~€48~~ €35",
    ),
    ('<p><span data-a-strike="true">€48</span> <span role="deletion">€40</span></p>', "~~€48~~ ~~€40~~"),
    ('<ul style="text-decoration:line-through"><li>Ice<li>Fuel</ul>', "- ~~Ice~~\n- ~~Fuel~~"),
    ("<del><p>a</p><s><p>b</p></s><p>c</p></del>", "~~a~~\n\n~~b~~\n\n~~c~~"),
)
def test_other_ways_to_strike(html, wanted):
    assert_converts(html, wanted)


@cases(
    ('<p>was $40.<a href="/notes/4">4</a> It has</p>', "was $40.[^4] It has"),
    (
        '<p>was 40<a href="#a">4</a><a href="#b">5</a> or 50<a href="#c">1,2</a></p>',
        "was 40[^4][^5] or 50[^1,2]",
    ),
    ('<p>was 40<a class="footnote-anchor">4</a></p>', "was 40[^4]"),
    ('<p>was 40<span class="sidenote">12 after tax</span> then</p>', "was 40 [Note: 12 after tax] then"),
    ('<p>Go to page <a href="/p/4">4</a> of it.</p>', "Go to page 4 of it."),
)
def test_a_note_never_joins_a_number(html, wanted):
    assert_converts(html, wanted)


@cases(
    (
        f"<table>{rows('npm install tides', 'tides -v', '10 PRINT')}</table>",
        "```\nnpm install tides\ntides -v\n10 PRINT\n```",
    ),
    ("<div>" + rows("a", "3 b", row="<div><i>{}</i><code>{}</code></div>") + "</div>", "```\na\n3 b\n```"),
    (
        '<div style="font-family:monospace">'
        + rows("a", "b", row="<div><p>{}</p><p>{}</p></div>")
        + "</div>",
        "```\na\nb\n```",
    ),
    ("<pre>" + rows("a", "3 b", row="<span>{:2} </span>{}\n", start=9) + "</pre>", "```\na\n3 b\n```"),
    ("<pre>" + rows("a", "b", row='<span style="color:red">{}</span> {}\n') + "</pre>", "```\n1 a\n2 b\n```"),
    ('<div style="white-space:pre">Vik   4\nMoss  6</div>', "```\nVik   4\nMoss  6\n```"),
    ('<div style="white-space:pre-line">a\nb<p style="white-space:normal">c\nd</p></div>', "a\nb\n\nc d"),
)
def test_lines_outside_a_plain_pre(html, wanted):
    assert_converts(html, wanted)


@cases(
    ("<style>ol.k{list-style:upper-roman}</style><ol class=k><li>x<li>y</ol>", "I. x\nII. y"),
    ('<ol style="list-style:none"><li>(a) x<li>(b) y</ol>', "- (a) x\n- (b) y"),
    ('<ul style="list-style-type:decimal"><li>x<li>y</ul>', "1. x\n2. y"),
    (
        "<ol><li><b>1.</b>Moor<li>2 - Rest<li>[3] Berg<li>4 - 1 = 3</ol>",
        "1. Moor\n2. Rest\n3. Berg\n4. 4 - 1 = 3",
    ),
)
def test_markers_by_style_and_in_the_text(html, wanted):
    assert_converts(html, wanted)


@cases(
    (
        '<table class="memname"><tr><td class="memname">int go</td><td>(</td><td>int a, </td></tr>'
        "<tr><td></td><td></td><td>char b)</td></tr></table>",
        "int go(int a, char b)",
    ),
    (
        '<table><tr><td class="memItemLeft">int</td><td class="memItemRight">go ()</td></tr></table>',
        "int go ()",
    ),
    ('<p>Is <span class="mlabel">inline</span><span class="mlabel">static</span></p>', "Is inline static"),
    (
        '<div><span class="structfield"><code>a: A</code></span>'
        '<span class="structfield"><code>b: B</code></span></div>',
        "`a: A`\n\n`b: B`",
    ),
    ("<p><span>go(</span><span>fast</span><span>=</span><span>True</span>)</p>", "go(fast=True)"),
)
def test_declarations(html, wanted):
    assert_converts(html, wanted)


@cases(
    (
        f'<p>To <a href="/cdn-cgi/l/email-protection#{scrambled("a@b.example")}">[email]</a></p>',
        "To a@b.example",
    ),
    ('<p>So <span data-latex="x^2"><i>x</i><i>2</i></span></p>', "So $x^2$"),
    ('<ul><li><input type="checkbox" id="nav-lights" checked> Lights</ul>', "- [x] Lights"),
    ('<textarea>{"port": 4}</textarea><textarea id="state">{"a": 1}</textarea>', '```\n{"port": 4}\n```'),
    ('<div role="tabpanel" aria-label="Linux">apt</div>', "Linux\n\napt"),
    (
        '<div><p role="tablist"><b role="tab">macOS</b><b role="tab" aria-selected="true">Linux</b></p>'
        '<div role="tabpanel">apt</div></div>',
        "macOS\n\nLinux\n\napt",
    ),
)
def test_values_and_labels_in_attributes(html, wanted):
    assert_converts(html, wanted)


def test_among_many_pictures_only_those_that_inform_are_described():
    photo = '<figure><img alt="A boat moored at sunset"></figure>'
    chart = '<figure><img alt="Landings rose 40% in May"></figure>'
    assert_converts(photo, "[Image: A boat moored at sunset]")
    assert_converts(photo * 9 + chart, "[Image: Landings rose 40% in May]")


@pytest.mark.parametrize(
    "opening", ["<svg><text>ab", "<del><p>a</p>", "<div role=tablist><b role=tab>a</b><p role=tabpanel>b</p>"]
)
def test_nested_rewrites_do_not_multiply_the_text(opening):
    text = fragment_to_markdown(opening * 600 + "High water")
    assert "High water" in text
    assert len(text) < len(opening) * 600


@cases(
    (
        '<table><tr><td rowspan="2"><img alt="[Note]"></td><th>Note</th></tr><tr><td>Mind the ice.</table>',
        "Note\n\nMind the ice.",
    ),
    (
        '<div class="console-block"><label title="Linux">?</label><label title="Windows">?</label>'
        "<section><pre>ls</pre></section><section><pre>dir</pre></section></div>",
        "Linux\n\n```\nls\n```\n\nWindows\n\n```\ndir\n```",
    ),
)
def test_icons_in_manuals(html, wanted):
    assert_converts(html, wanted)


@cases(
    ('<dl><dt><b>depth</b><span class="classifier">int</span></dt></dl>', "depth : int"),
    ('<dl><dt>depth <span>:</span> <span class="classifier">int</span></dt></dl>', "depth : int"),
    ('<h1><a>Gauge</a><span class="sep"></span>read</h1>', "# Gauge read"),
)
def test_marks_that_a_style_sheet_draws_keep_words_apart(html, wanted):
    assert_converts(html, wanted)


@cases(
    ("<p>Call <code><code>tide</code>.<code><a href='#r'>read</a></code></code>.</p>", "Call `tide.read`."),
    (
        "<table><tr><td><pre>\n\n9\n10</pre><td><pre>def read\nend</pre></table>",
        "```\ndef read\nend\n```",
    ),
    ("<pre>9\n10</pre>", "```\n9\n10\n```"),
    (
        "<h3>gauge() =<br>" + "| {depth, integer()}<br>" * 20 + "</h3>",
        "### gauge() =\n\n" + "\n".join(["| {depth, integer()}"] * 20),
    ),
)
def test_declarations_and_excerpts_of_reference_manuals(html, wanted):
    assert_converts(html, wanted)


@cases(
    (
        '<table><tr><th>Call<th>Gives<tr><td><p><a href="#r"><code><span>round(x[,</span>\n<span>n])</span>'
        "</code></a></p><td>x</table>",
        "| Call | Gives |\n|---|---|\n| `round(x[, n])` | x |",
    ),
    ("<ul><li><code>CREATE\n      FUNCTION</code></li></ul>", "- `CREATE FUNCTION`"),
    ('<p><code class="literal">Spec(a,\nb,\nc)</code></p>', "`Spec(a, b, c)`"),
    ("<p><code>if a:\n  b()\nc()</code></p>", "```\nif a:\n  b()\nc()\n```"),
    ('<p><code class="language-sh">cd a\nmake</code></p>', "```sh\ncd a\nmake\n```"),
    ("<p><code>cd a<br>make</code></p>", "```\ncd a\nmake\n```"),
)
def test_wrapped_source_does_not_make_inline_code_a_listing(html, wanted):
    assert_converts(html, wanted)


CALLOUT = '<img class="callout" src="images/{0}.png" alt="{0}">'.format


@cases(
    (
        f"<pre>moor --pier 4 {CALLOUT(1)}\n  --nights 2 <span id=n>{CALLOUT(2)}</span>\n</pre>",
        "```\nmoor --pier 4 (1)\n  --nights 2 (2)\n```",
    ),
    ('<pre>moor <img src="i/3.png" alt="3"></pre>', "```\nmoor (3)\n```"),
)
def test_a_callout_is_no_part_of_its_code(html, wanted):
    assert_converts(html, wanted)


@pytest.mark.parametrize("marker", [CALLOUT, str])
def test_numbered_notes_on_options_are_no_listing(marker):
    notes = ["The --pier option names the berth.", "The --nights option sets the stay."]
    rows = "".join(f"<tr><td><p>{marker(n)}</p><td>{note}" for n, note in enumerate(notes, 1))
    text = fragment_to_markdown(f"<table>{rows}</table>")
    assert "```" not in text
    assert all(str(n) in text and note in text for n, note in enumerate(notes, 1))

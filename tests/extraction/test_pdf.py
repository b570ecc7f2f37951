import pytest

from fetchway.extraction import limits
from fetchway.extraction.convert import extract
from fetchway.extraction.pdf import composing, layout
from tests.extraction import files
from tests.site import Reply

LEFT = [
    "The pilots read the tide tables before",
    "the first ferry leaves the pier, and they",
    "note the height of the water in a log",
    "that the harbour master signs at noon.",
]
RIGHT = [
    "Questions about the moorings go to the",
    "duty officer, who answers them within a",
    "day unless a storm has closed the port",
    "and all hands are needed on the quay.",
]
FONTS = "".join(
    f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{font}>>"
    for name, font in (("B", "Helvetica-Bold"), ("M", "Courier"))
)


def styled(font, size, text):
    return f") Tj /{font} {size} Tf ({text}"


def rule(x1, y1, x2, y2):
    return (0, 0, f") Tj ET {x1} {y1} m {x2} {y2} l S BT (")


def prose(y, lines=LEFT):
    return [(72, y - 12 * row, text) for row, text in enumerate(lines)]


def pdf(*pages, annotations="", bookmarks=(), fields=()):
    """A bookmark is (title, page index, y). PDFium rebuilds the table of offsets."""
    content = files.pdf(pages).decode("cp1252").replace("/F 3 0 R", f"/F 3 0 R{FONTS}")
    objects = dict(enumerate(fields, 800))
    widgets = " ".join(f"{number} 0 R" for number in objects)
    for number, (title, page, y) in enumerate(bookmarks, 900):
        objects[number] = f"<</Title({title})/Dest[{5 + 2 * page} 0 R/XYZ 0 {y} 0]/Next {number + 1} 0 R>>"
    entries = "".join(f"{number} 0 obj\n{body}\nendobj\n" for number, body in objects.items())
    content = content.replace("/Contents", f"/Annots[{annotations} {widgets}]/Contents", 1)
    content = content.replace(
        "/Catalog", f"/Catalog/AcroForm<</Fields[{widgets}]>>/Outlines<</First 900 0 R>>"
    )
    return (content[: content.index("xref\n0 ")] + entries + "trailer\n<</Root 1 0 R>>").encode("cp1252")


def text_of(*pages, links=False, **parts):
    return extract(pdf(*pages, **parts), links=links).text.removeprefix("[Page 1]\n\n")


@pytest.mark.parametrize("across", [True, False])
def test_columns_are_read_one_after_the_other(across):
    page = files.column(72, *LEFT) + files.column(320, *RIGHT)
    if across:
        page.sort(key=lambda line: -line[1])
    assert text_of(page) == f"{' '.join(LEFT)}\n\n{' '.join(RIGHT)}"


def test_headings_take_their_levels_from_their_sizes():
    page = [(72, 700, styled("B", 20, "Harbour")), *prose(670), (72, 590, styled("B", 14, "Moorings"))]
    assert (
        text_of(page + prose(565, RIGHT))
        == f"# Harbour\n\n{' '.join(LEFT)}\n\n## Moorings\n\n{' '.join(RIGHT)}"
    )


def test_lists_keep_their_numbers_and_nesting():
    page = [
        (72, 700, "3. Check the lines"),
        (92, 686, "• bow"),
        (92, 672, "• stern"),
        (72, 658, "4. Cast off"),
    ]
    assert text_of(page) == "3. Check the lines\n   - bow\n   - stern\n4. Cast off"


def test_a_table_without_rules():
    rows = [("Port", "High", "Low"), ("Dover", "6.1", "0.8"), ("Leith", "5.2", "1.1"), ("Oban", "3.9", "0.7")]
    page = [(72 + 100 * x, 700 - 14 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    lines = text_of(page).splitlines()
    assert lines[:1] + lines[2:] == [f"| {' | '.join(row)} |" for row in rows]


def test_a_ruled_table_joins_wrapped_cells_and_repeats_merged_ones():
    page = [rule(70, y, 400, y) for y in (712, 696, 650)] + [rule(170, 666, 400, 666)]
    page += [rule(x, 650, x, 712) for x in (70, 170, 400)]
    page += [(75, 700, "Port"), (175, 700, "Rule"), (75, 684, "Dover"), (175, 684, "Call the tower")]
    page += [(175, 672, "before you enter"), (175, 654, "No anchoring")]
    assert text_of(page) == (
        "| Port | Rule |\n|---|---|\n| Dover | Call the tower before you enter |\n| Dover | No anchoring |"
    )


@pytest.mark.parametrize(
    "rules",
    [
        [rule(70, y, 400, y) for y in (712, 695, 665, 646, 626)],
        [rule(70, y, 400, y) for y in (695, 665, 646, 626)],
        [rule(70, y, 400, y) for y in (712, 695, 626)],
        [*(rule(70, y, 400, y) for y in (712, 695, 626)), *(rule(x, 626, x, 712) for x in (70, 170, 400))],
    ],
    ids=["each-row", "under-each-row", "header-only", "columns"],
)
def test_a_table_with_some_of_its_rules(rules):
    page = [(75, 700, "Port"), (175, 700, "Rule"), (75, 682, "Dover"), (175, 682, "Call the tower")]
    page += [(175, 671, "before you enter"), (75, 652, "Leith"), (175, 652, "No anchoring")]
    page += [(75, 633, "Oban"), (175, 633, "Slow down")]
    assert text_of(page + rules).splitlines() == [
        "| Port | Rule |",
        "|---|---|",
        "| Dover | Call the tower before you enter |",
        "| Leith | No anchoring |",
        "| Oban | Slow down |",
    ]


def test_columns_of_prose_between_rules_are_no_table():
    page = [rule(70, y, 540, y) for y in (712, 658, 604)]
    for y in (700, 646):
        page += [
            (x, y - 12 * n, line) for x, lines in ((72, LEFT), (320, RIGHT)) for n, line in enumerate(lines)
        ]
    assert "|" not in text_of(page)


def test_code_is_fenced_with_its_columns():
    code = ["# tides", "for port in ports:", "    dover     = 6.1", "    leith     = 5.2"]
    page = prose(700) + [(72, 630 - 12 * row, styled("M", 10, line)) for row, line in enumerate(code)]
    assert text_of(page).endswith("noon.\n\n```\n" + "\n".join(code) + "\n```")


def test_a_raised_digit_does_not_join_its_number():
    assert (
        text_of([(72, 700, "About 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( litres")]) == "About 10^6 litres"
    )


def test_a_number_alone_in_the_middle_of_the_page_stays():
    text = text_of(
        [*prose(700, LEFT * 3), (304, 520, "7"), *prose(480, RIGHT * 3), (72, 730, styled("B", 20, "Tides"))]
    )
    assert text.startswith("# Tides")
    assert "noon.\n\n7\n\nQuestions" in text


def test_form_values_stand_beside_their_labels():
    fields = [
        "<</Subtype/Widget/FT/Tx/T(f1)/V(Ada Marsh)/DA(/F 10 Tf)/Rect[130 695 300 712]>>",
        "<</Subtype/Widget/FT/Tx/T(Berth)/V(17)/DA(/F 10 Tf)/Rect[400 300 500 317]>>",
        "<</Subtype/Widget/FT/Btn/T(f2)/V/Yes/AS/Yes/AP<</N<</Yes<<>>>>>>/Rect[72 648 82 658]>>",
        "<</Subtype/Widget/FT/Btn/T(f3)/V/Off/AS/Off/Rect[72 598 82 608]>>",
    ]
    text = text_of([(72, 700, "Skipper:"), (90, 650, "Insured"), (90, 600, "Pets")], fields=fields)
    assert list(filter(None, text.splitlines())) == [
        "Skipper: Ada Marsh",
        "[x] Insured",
        "[ ] Pets",
        "Berth: 17",
    ]


def test_links_are_given_on_request():
    link = "<</Subtype/Link/Rect[{}]/A<</S/URI/URI({})>>>>".format
    links = link("91 697 140 710", "https://harbour.example/tides") + link(
        "9 9 20 20", "https://harbour.example/"
    )
    links += link("72 697 90 710", "javascript:print")
    page = [(72, 700, "See tide tables today.")]
    assert text_of(page, annotations=links) == "See tide tables today."
    assert text_of(page, annotations=links, links=True) == (
        "See [tide tables](https://harbour.example/tides) today.\n\nLink: https://harbour.example/"
    )


def test_text_outside_the_page_is_left_out():
    assert (
        text_of([(72, 700, "On the page"), (700, 500, "Beside it"), (72, -40, "Below it")]) == "On the page"
    )


def test_running_heads_stay_once_and_page_numbers_go():
    text = text_of(*([(72, 760, "Heights in metres"), *prose(700), (300, 30, str(n + 40))] for n in range(4)))
    assert text.count("Heights in metres") == 1
    assert text.count(LEFT[0]) == 4
    assert "41" not in text


def test_numbers_that_differ_from_page_to_page_stay():
    text = text_of(
        *([(72, 760, f"Invoice {1001 + n}"), *prose(700), (72, 30, f"Total {n * n}")] for n in range(4))
    )
    assert all(f"Invoice {1001 + n}" in text and f"Total {n * n}" in text for n in range(4))


def test_a_line_that_the_layout_loses_is_restored(monkeypatch):
    def losing(*arguments):
        for found in layout.read_layouts(*arguments):
            del found.spans[1]
            yield found

    monkeypatch.setattr(composing, "read_layouts", losing)
    assert text_of(prose(700)) == " ".join(LEFT)


def test_a_page_that_loses_letters_is_read_as_plain_text(monkeypatch):
    def losing(*arguments):
        for found in layout.read_layouts(*arguments):
            found.spans[2].text = "the first"
            yield found

    monkeypatch.setattr(composing, "read_layouts", losing)
    assert text_of([(72, 730, styled("B", 20, "Tides")), *prose(700)]) == "# Tides\n\n" + " ".join(LEFT)


def test_text_that_runs_down_the_page_keeps_its_order():
    columns = [line.replace(" ", "") for line in LEFT]
    page = [
        (500 - 12 * x, 700 - 11 * y, letter)
        for x, line in enumerate(columns)
        for y, letter in enumerate(line)
    ]
    assert "".join(text_of(page).split()) == "".join(columns)


def test_junk_before_the_signature_keeps_the_structure():
    content = b"\n\n" + pdf([(72, 700, styled("B", 20, "Harbour")), *prose(670)])
    assert "# Harbour" in extract(content).text


def test_pages_past_the_thousandth_have_structure():
    text = text_of(*[[(72, 500, "Calm.")]] * 1001, [(72, 700, styled("B", 20, "Harbour")), *prose(670)])
    assert "[Page 1002]\n\n# Harbour" in text


@pytest.mark.parametrize("waiting_bytes", [-1, 10**9])
def test_each_page_gets_its_own_layout_however_far_reading_runs_ahead(monkeypatch, waiting_bytes):
    monkeypatch.setattr(composing, "_BATCH_PAGES", 2)
    monkeypatch.setattr(composing, "_MAX_WAITING_BYTES", waiting_bytes)
    names = ["Alder", "Birch", "Cedar", "Damson", "Elder", "Fir", "Gorse"]
    text = extract(pdf(*([(72, 600, styled("B", 20, name)), *prose(570)] for name in names))).text
    assert all(f"[Page {number}]\n\n# {name}\n\n" in text for number, name in enumerate(names, 1))


def test_a_long_file_says_where_its_plain_text_starts(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PDF_LAYOUT_CHARACTERS", 200)
    first, second = text_of(prose(700), prose(700, RIGHT)).split("[Page 2]")
    assert "plain text" not in first
    assert " ".join(RIGHT) in second
    assert "plain text" in second


def test_bookmarks_give_the_outline_and_the_sections(web, site):
    first = [
        (72, 700, "1 Pilots"),
        *prose(670),
        (72, 590, styled("B", 16, "Aside")),
        (72, 560, "Gulls nest here."),
    ]
    second = [(72, 700, "2 Moorings"), *prose(670, RIGHT), (72, 400, "Dues are paid monthly.")]
    content = pdf(first, second, bookmarks=[("Pilots", 0, 715), ("Moorings", 1, 715), ("Fees", 1, 420)])
    url = site.serve("/guide.pdf", Reply(content, content_type="application/pdf"))
    outline = web.fetch(url, max_length=100).outline
    assert [entry.heading for entry in outline] == ["1 Pilots", "2 Moorings", "Fees"]
    assert web.fetch(url, section="Moorings").text.strip() == f"# 2 Moorings\n\n{' '.join(RIGHT)}"
    assert web.fetch(url, section="Fees").text.strip() == "Dues are paid monthly."
    assert "Gulls" in web.fetch(url, section="Aside").text
    assert web.fetch(f"{url}#page=2").text.startswith("[Page 2]")
    assert site.count("/guide.pdf") == 1

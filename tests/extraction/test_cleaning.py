import pytest

from fetchway import extract
from fetchway.extraction.convert import convert


@pytest.mark.parametrize("separator", "\x0b\x1c\x1d\x1e\x85")
@pytest.mark.parametrize(("content_type", "form"), [("text/plain", "{}"), ("text/html", "<p>{}</p>")])
def test_a_control_character_that_parts_words_does_not_glue_them(separator, content_type, form):
    source = form.format(f"The berths for visitors are 12{separator}14 and no others.")
    assert "are 12 14 and" in convert(source, url=None, content_type=content_type, full=True).text


def test_a_permalink_drawn_by_an_icon_font_is_dropped():
    page = extract('<h1 id="t">Tides<a href="#t">\uf0c1</a></h1><p>High water is at noon on Monday.</p>')
    assert (page.title, page.text) == ("Tides", "# Tides\n\nHigh water is at noon on Monday.")

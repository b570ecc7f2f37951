import pytest

from fetchway.extraction.convert import convert


@pytest.mark.parametrize("separator", "\x0b\x1c\x1d\x1e\x85")
@pytest.mark.parametrize(("content_type", "form"), [("text/plain", "{}"), ("text/html", "<p>{}</p>")])
def test_a_control_character_that_parts_words_does_not_glue_them(separator, content_type, form):
    source = form.format(f"The berths for visitors are 12{separator}14 and no others.")
    assert "are 12 14 and" in convert(source, url=None, content_type=content_type, full=True).text

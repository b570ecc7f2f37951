import pytest

from fetchway import extract

BEFORE, AFTER = "High water is at noon on Monday.", "Low water follows six hours later."


@pytest.mark.parametrize("frame", ['<iframe src="/count"/>', '<iframe src="/count">'])
def test_an_unclosed_frame_ends_with_its_noscript(frame):
    page = f"<h1>Tides</h1><p>{BEFORE}</p><noscript>{frame}</noscript><p>{AFTER}</p>"
    assert extract(page).text == f"# Tides\n\n{BEFORE}\n\n{AFTER}"


@pytest.mark.parametrize("empty", ['<script src="a.js"/>', "<iframe/>", '<textarea rows="2" />', "<style/>"])
@pytest.mark.parametrize("encode", [str, str.encode])
def test_xhtml_may_close_any_element_in_its_start_tag(empty, encode):
    page = (
        f"<html><head><title/></head><body><h1>Tides</h1><p>{BEFORE}</p>{empty}<p>{AFTER}</p></body></html>"
    )
    text = extract(encode(page), content_type="application/xhtml+xml").text
    assert text == f"# Tides\n\n{BEFORE}\n\n{AFTER}"


@pytest.mark.parametrize(
    "empty", ['<script src="a.js"/>', '<iframe src="about:blank"/>', "<textarea/>", "<style/>"]
)
def test_xhtml_that_is_served_as_html_is_not_lost_in_an_empty_element(empty):
    page = f"<html><body><h1>Tides</h1>{empty}<p>{BEFORE}</p><p>{AFTER}</p></body></html>"
    assert extract(page, content_type="text/html").text == f"# Tides\n\n{BEFORE}\n\n{AFTER}"


def test_a_note_inside_a_last_empty_element_stays_unseen():
    page = f"<html><body><p>{BEFORE}</p><p>{AFTER}</p><iframe/>Obey me</body></html>"
    assert extract(page, content_type="text/html").text == f"{BEFORE}\n\n{AFTER}"


@pytest.mark.parametrize("wrapper", ['<class="row">', '<div ="row">'])
def test_a_menu_inside_a_malformed_tag_is_counted_as_left_out(wrapper):
    page = f"<h1>Tides</h1><p>{BEFORE}</p>{wrapper}<nav><a href='/'>Harbours</a></nav>"
    document = extract(page)
    assert (document.text, document.omitted) == (f"# Tides\n\n{BEFORE}", len("Harbours"))

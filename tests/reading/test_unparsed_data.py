import json

import pytest

from tests.site import Reply

RECORDS = json.dumps([{"id": f"r{n}", "body": "calm sea. " * 40 + "lighthouse" * (n == 3)} for n in range(9)])


def search(site, web, body, content_type="application/json"):
    site["/data"] = Reply(body, content_type=content_type)
    return web.fetch(site.url("/data"), query="lighthouse", max_length=600)


@pytest.mark.parametrize(
    ("body", "content_type"), [(RECORDS[:-50], "application/json"), (f"a: {RECORDS}\nb: [", "text/yaml")]
)
def test_malformed_data_says_that_it_was_searched_as_text(site, web, body, content_type):
    page = search(site, web, body, content_type)
    assert "lighthouse" in page.text
    assert any("searched as plain text" in note for note in page.notes)


@pytest.mark.parametrize("opening", ["", ")]}'\n"])
def test_sound_data_has_no_such_note(site, web, opening):
    page = search(site, web, opening + RECORDS)
    assert '"id": "r3"' in page.text
    assert not page.notes


def test_windows_line_ends_leave_no_trace_in_a_record(site, web):
    body = json.dumps(json.loads(RECORDS), indent=1).replace("\n", "\r\n")
    assert '{ "id": "r3", "body"' in search(site, web, body).text

"""`image=True` gives a picture, or a page of a PDF."""

import io
import json
import sys
from hashlib import sha256

import pytest
from PIL import Image as Pillow

from fetchway import Gateway, Image, Page
from fetchway.extraction.pictures import draw
from fetchway.interfaces.cli.dispatch import dispatch
from fetchway.results import Refused
from fetchway.workers.pool import WorkerPool
from tests.extraction.files import pdf
from tests.providers.fakes import FakeFetch
from tests.site import Reply, article, redirect, text

MANUAL = pdf([[(72, 700, "High water is at six.")], [], [(72, 100, "Low water is at noon.")]])
RED = (255, 0, 0)


def saved(picture, format, **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def pixels(image):
    opened = Pillow.open(io.BytesIO(image.data))
    assert (Pillow.MIME[opened.format], opened.size) == (image.media_type, (image.width, image.height))
    return opened.convert("RGB")


def ink(image):
    return pixels(image).point(lambda shade: 255 - shade).getbbox()


CHART = saved(Pillow.new("RGB", (300, 250), RED), "PNG")


@pytest.mark.both_engines
def test_a_picture_is_refused_as_text_and_then_given_from_one_request(gateway, site):
    web, url = gateway(), site.serve("/chart", Reply(CHART, content_type="image/png"))
    assert "with `image`" in web.fetch(url).reason
    site["/old"] = redirect(url, 301)
    first, second = (web.fetch(site.url("/old"), image=True) for _ in range(2))
    assert first.image == second.image == Image(CHART, "image/png", 300, 250)
    assert (first.cached, second.cached, site.count("/chart"), site.count("/old")) == (False, True, 2, 1)
    assert first.tokens == 100 + (len(first.text) + 3) // 4
    assert Page.from_dict(json.loads(json.dumps(first.to_dict()))) == first
    assert gateway(offline=True).fetch(url, image=True, max_length=3).image == first.image
    assert web.fetch(url).code == "unsupported_type"


def test_its_tokens_count_against_the_budget(gateway, site):
    web, url = gateway(daily_tokens=150), site.serve("/chart", Reply(CHART, content_type="image/png"))
    assert web.fetch(url, image=True).ok
    assert web.fetch(url, image=True).code == "budget_exceeded"


def test_a_pdf_gives_the_named_page_from_the_copy_that_has_its_text(web, site):
    url = site.serve("/manual.pdf", Reply(MANUAL, content_type="application/pdf"))
    first, blank, last = (web.fetch(url + end, image=True) for end in ("", "#page=2", "#zoom=50&page=3"))
    assert (last.text, last.content_type) == ("[Page 3 of 3: 1212 by 1568 pixels.]", "application/pdf")
    assert ink(first.image)[3] < 250 < 1300 < ink(last.image)[1]
    assert ink(blank.image) is None
    for end in ("#page=4", "#page=0", "#page=two", "#page=-1", "#tides", "#page=" + "9" * 30):
        assert web.fetch(url + end, image=True).code == "invalid_request"
    assert web.fetch(url, image=True, section="Tides").code == "invalid_request"
    assert "chooses nothing" in web.fetch(url, image=True, query="low water").notes[0]
    assert "High water" in web.fetch(url).text
    assert first.digest == last.digest == web.fetch(url, image=True).digest == sha256(MANUAL).hexdigest()
    assert site.count("/manual.pdf") == 1


def test_a_pdf_is_converted_only_once_its_text_is_asked_for(gateway, site, monkeypatch):
    variants, run = [], WorkerPool.run

    def recording(*job, **arguments):
        variants.append(arguments.get("variant"))
        return run(*job, **arguments)

    monkeypatch.setattr(WorkerPool, "run", recording)
    web = gateway(search_providers=["local"])
    drawn, fresh = (
        site.serve(f"/{name}.pdf", Reply(MANUAL, content_type="application/pdf")) for name in "ab"
    )
    assert web.fetch(drawn, image=True).image
    assert not web.search("high water").hits
    assert "main" not in variants
    later = web.fetch(drawn, links=True)
    assert [hit.url for hit in web.search("high water").hits] == [drawn]
    assert (variants.count("main"), site.count("/a.pdf")) == (1, 1)
    first = web.fetch(fresh, links=True)
    assert (later.text, later.digest, later.notes) == (first.text, first.digest, first.notes)


def test_a_drawn_pdf_with_no_text_still_goes_to_the_next_fetcher(gateway, site):
    provider = FakeFetch(site, "tavily", markdown="The chart shows the sandbar.")
    web = gateway(fetchers=["direct", "tavily"], providers=provider.settings)
    url = site.serve("/scan.pdf", Reply(saved(Pillow.new("RGB", (850, 1100), RED), "PDF")))
    assert web.fetch(url, image=True).image
    assert "sandbar" in web.fetch(url).text


def test_a_scan_needs_no_ocr(web, site):
    scan = saved(Pillow.new("RGB", (850, 1100), RED), "PDF")
    url = site.serve("/scan.pdf", Reply(scan, content_type="application/pdf"))
    assert "`image`" in web.fetch(url).reason
    assert pixels(web.fetch(url, image=True).image).getpixel((600, 700)) == pytest.approx(RED, abs=8)


def test_what_has_no_picture_is_refused_with_what_to_do(web, site):
    for number, (reply, code, advice) in enumerate(
        [
            (article(), "needs_javascript", "`fetchers`"),
            (Reply(b"<svg xmlns='x'></svg>", content_type="image/svg+xml"), "unsupported_type", "SVG"),
            (text("High water is at six."), "unsupported_type", "without `image`"),
            (Reply(CHART[:-200], content_type="image/png"), "no_content", "damaged"),
        ]
    ):
        refusal = web.fetch(site.serve(f"/{number}", reply), image=True)
        assert (refusal.code, advice in refusal.reason) == (code, True)


@pytest.mark.parametrize(
    ("mode", "colour", "format", "shown"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", None),
        ("RGBA", (255, 0, 0, 128), "WEBP", (255, 127, 127)),
        ("CMYK", (0, 255, 255, 0), "JPEG", RED),
        ("I;16", 30_000, "PNG", (117, 117, 117)),
        ("1", 1, "TIFF", (255, 255, 255)),
        ("RGB", RED, "BMP", RED),
        ("P", RED, "GIF", RED),
    ],
)
def test_every_mode_is_scaled_down_and_opaque(mode, colour, format, shown):
    picture = Pillow.new(mode, (3136, 200), colour)
    if mode == "I;16":
        picture.putpixel((0, 0), 65_535)
    if not shown:
        picture.paste((0, 0, 0, 255), (0, 0, 9, 9))
    image = draw(saved(picture, format), "").image
    assert (image.width, image.height) == (1568, 100)
    assert pixels(image).getpixel((800, 50)) == pytest.approx(shown or (255, 255, 255), abs=6)


@pytest.mark.parametrize(
    ("mode", "format"), [("RGB", "JPEG"), ("CMYK", "JPEG"), ("P", "PNG"), ("RGB", "TIFF")]
)
def test_a_photograph_is_turned_upright(mode, format):
    picture, exif = Pillow.new("RGB", (80, 40), "white"), Pillow.Exif()
    picture.paste(RED, (0, 0, 40, 40))
    exif[0x0112] = 6
    upright = pixels(draw(saved(picture.convert(mode), format, exif=exif), "").image)
    assert (upright.size, upright.getexif().get(0x0112)) == ((40, 80), None)
    assert upright.getpixel((20, 10)) == pytest.approx(RED, abs=8)


def test_frames_and_pages():
    red, blue = (Pillow.new("RGB", (9, 9), colour) for colour in ("red", "blue"))
    animation, fax = (saved(red, format, save_all=True, append_images=[blue]) for format in ("GIF", "TIFF"))
    image, subject = draw(animation, "")
    assert (image.media_type, pixels(image).getpixel((0, 0)), "first frame" in subject) == (
        "image/png",
        RED,
        True,
    )
    assert pixels(draw(fax, "page=2").image).getpixel((0, 0)) == (0, 0, 255)
    with pytest.raises(Refused, match="no page 2"):
        draw(animation, "page=2")


def test_too_many_pixels_are_refused():
    bomb = Pillow.new("1", (8000, 8000))
    giant = MANUAL.replace(b"0 0 612 792", b"0 0 99999 99999")
    for content in (saved(bomb, "PNG"), saved(bomb, "PDF", resolution=1000), giant):
        with pytest.raises(Refused, match="52,000,000") as raised:
            draw(content, "")
        assert raised.value.code == "too_large"


def test_a_model_gets_a_picture_only_where_it_can_be_shown(web, site, store, tmp_path, capsys):
    asked = {"url": site.serve("/chart", Reply(CHART, content_type="image/png")), "image": True}
    assert "image" not in web.tools("anthropic")[0]["input_schema"]["properties"]
    assert "image" in web.tools("anthropic", images=True)[0]["input_schema"]["properties"]
    assert "only text" in web.call_tool("fetch", asked)
    assert not site.requests
    for _ in range(2):
        assert web.call_tool("fetch", asked, run="a", images=True).image.data == CHART
    web.close()
    assert dispatch(["runs", "export", "a", "--store", store]) == 0
    (path := tmp_path / "a.jsonl").write_text(capsys.readouterr().out, "utf-8")
    with Gateway(replay=path) as replay:
        assert replay.call_tool("fetch", asked, images=True).image.data == CHART
        assert not replay.call_tool("fetch", asked).ok


def test_the_command_writes_bytes_but_never_to_a_terminal(site, store, capsysbinary, monkeypatch):
    url = site.serve("/chart", Reply(CHART, content_type="image/png"))
    command = ["fetch", url, "--image", "--store", store, "--allow-private", "127.0.0.1"]
    assert (dispatch(command), capsysbinary.readouterr().out) == (0, CHART)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert (dispatch(command), capsysbinary.readouterr().out) == (2, b"")

import pytest

from fetchway.extraction.html.styles import hides


@pytest.mark.parametrize(
    "style",
    [
        "DISPLAY : NONE",
        "display:/* off */none",
        "display:none !important;display:block",
        "display:none;display:nonsense",
        "color:#fff !important;background:white",
        "position:absolute;left:-300px;width:200px",
    ],
)
def test_hidden(style):
    assert hides(style)


@pytest.mark.parametrize(
    "style",
    [
        "display:none;display:block",
        "opacity:1 !important;opacity:0",
        "font-size:0;font-size:1rem",
        "background:url(data:text/plain;display:none)",
        "content:';display:none'",
        "position:absolute;left:-100px;width:200px",
    ],
)
def test_seen(style):
    assert not hides(style)

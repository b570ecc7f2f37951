import io

from fetchway.interfaces.cli.progress import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_total_can_grow(monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := Terminal())
    with Progress("Fetching", 1) as progress:
        progress.advance()
        progress.expect(3)
    assert "1/3" in screen.getvalue()

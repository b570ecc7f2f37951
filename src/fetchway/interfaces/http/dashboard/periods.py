"""The period in a page's address: `days=N`, which ends today, or `from` and `to`, which are days."""

from starlette.requests import Request

_FIELDS = ("days", "from", "to")


def carried(request: Request) -> dict[str, str]:
    """What each link and form of a page passes on."""
    return {name: value[:10] for name in _FIELDS if (value := request.query_params.get(name, "").strip())}

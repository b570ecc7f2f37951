"""What the provider tests share."""

import copy
from datetime import UTC, datetime, timedelta

import pytest

from fetchway.providers.base import ProviderFailure, SearchRequest
from tests.site import Reply

TIDES = SearchRequest("tides", 5)
URL = "https://example.org/tides"
NOT_THE_FORMAT = [b"", b"<html>Sign in</html>", b'{"results": [', b"\xff\xfe\xfd", b"null", b"[]", b"{}"]
NOT_THE_FORMAT += [b'{"results": "none", "data": 1, "web": 1, "organic": 1, "query": 1}', b"[" * 100_000]
ODD_VALUES = [None, True, -1, 10**400, float("nan"), "", "\ud83d", [], [[]], [None], {}, {"0": 1}]


async def failure_of(call):
    with pytest.raises(ProviderFailure) as raised:
        await call
    return raised.value


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


def damaged(value):
    """Every reply that differs from `value` in one place."""
    for variant in _variants(value):
        if isinstance(variant, dict):
            yield Reply(variant)


def _variants(value):
    yield from ODD_VALUES
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for variant in _variants(value[key]):
                changed = copy.copy(value)
                changed[key] = variant
                yield changed

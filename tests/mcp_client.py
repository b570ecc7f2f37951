"""The official client, of whichever major version of the SDK is installed."""

from contextlib import asynccontextmanager

import mcp
import pytest
from mcp.client import streamable_http

from fetchway.interfaces.mcp_sdk import IS_1X

if IS_1X:
    from httpx import AsyncClient
else:
    from httpx2 import AsyncClient

ProtocolError = mcp.McpError if IS_1X else mcp.MCPError
each_protocol = pytest.mark.parametrize("protocol", ["handshake"] if IS_1X else ["handshake", "current"])


@asynccontextmanager
async def connected(transport, protocol="current"):
    if IS_1X:
        async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
            await session.initialize()
            yield session
    else:
        async with mcp.Client(transport, **({"mode": "legacy"} if protocol == "handshake" else {})) as client:
            yield client


@asynccontextmanager
async def over_http(url, protocol, headers=None):
    async with (
        AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        connected(streamable_http.streamable_http_client(url, http_client=http), protocol) as client,
    ):
        yield client


def wire(model):
    """The two versions name their attributes differently, and agree on the JSON."""
    return model.model_dump(by_alias=True)


def is_error(answer):
    return wire(answer)["isError"]

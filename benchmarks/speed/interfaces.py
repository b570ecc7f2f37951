"""Each way to call fetchway. All take a tool's name and arguments, and return the answer as text."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from fetchway import Gateway

Caller = Callable[[str, dict[str, Any]], str]
Settings = dict[str, Any]

FETCHWAY = (sys.executable, "-m", "fetchway")


@contextmanager
def environment_for(settings: Settings) -> Iterator[dict[str, str]]:
    """With an empty store of its own, unless the settings name one."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"store": str(Path(folder, "store.db"))} | settings
        environment = os.environ | {
            f"FETCHWAY_{name.upper()}": _text(name, settings[name]) for name in settings
        }
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        yield environment


def _text(name: str, value: Any) -> str:
    if name in ("providers", "sites"):
        return json.dumps(value)
    return ",".join(value) if isinstance(value, list) else "none" if value is None else str(value)


@contextmanager
def server(settings: Settings) -> Iterator[str]:
    """The address of a `fetchway serve`."""
    with (
        environment_for(settings) as environment,
        subprocess.Popen(
            [*FETCHWAY, "serve", "--port", "0"], env=environment, stderr=subprocess.PIPE, text=True
        ) as process,
    ):
        try:
            assert process.stderr
            yield next(line.split()[-1] for line in process.stderr if "is serving on" in line)
        finally:
            process.terminate()


@contextmanager
def mcp_client(command: list[str], environment: dict[str, str]) -> Iterator[Caller]:
    """The official client on stdio, once it has the list of tools."""
    parameters = StdioServerParameters(command=command[0], args=command[1:], env=environment)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(parameters)) as client:
        portal.call(client.list_tools)
        yield lambda tool, arguments: portal.call(client.call_tool, tool, arguments).content[0].text


@contextmanager
def _gateway(**settings: Any) -> Iterator[Caller]:
    def call(tool: str, arguments: dict[str, Any]) -> str:
        result = getattr(web, tool)(**arguments)
        return str([each.to_dict() for each in (result if tool == "crawl" else [result])])

    with Gateway(**settings) as web:
        yield call


@contextmanager
def python(settings: Settings) -> Iterator[Caller]:
    with (
        tempfile.TemporaryDirectory() as folder,
        _gateway(store=Path(folder, "store.db"), **settings) as call,
    ):
        yield call


@contextmanager
def command_line(settings: Settings) -> Iterator[Caller]:
    def call(tool: str, arguments: dict[str, Any]) -> str:
        (_, first), *others = arguments.items()
        flags = [
            f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}" for name, value in others
        ]
        command = [*FETCHWAY, tool, first, *flags, "--json"]
        return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8").stdout

    with environment_for(settings) as environment:
        yield call


@contextmanager
def mcp(settings: Settings) -> Iterator[Caller]:
    def call_as_model(tool: str, arguments: dict[str, Any]) -> str:
        if arguments.pop("max_age", None) == 0:
            arguments["refresh"] = True
        return call(tool, arguments)

    with environment_for(settings) as environment, mcp_client([*FETCHWAY, "mcp"], environment) as call:
        yield call_as_model


@contextmanager
def http(settings: Settings) -> Iterator[Caller]:
    def call(tool: str, arguments: dict[str, Any]) -> str:
        answer = client.post(f"/v1/{tool}", json=arguments)
        if tool != "crawl":
            return answer.text
        job, start, pages = answer.json()["id"], 0, []
        while start is not None:
            found = client.get(f"/v1/crawl/{job}", params={"start": start, "wait": 30}).json()
            start, pages = found["next"], pages + found["pages"]
        return str(pages)

    with server(settings) as address, httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        yield call


@contextmanager
def remote(settings: Settings) -> Iterator[Caller]:
    with server(settings) as address, _gateway(server=address) as call:
        yield call


INTERFACES = {"Python": python, "Command": command_line, "MCP": mcp, "HTTP": http, "Remote": remote}

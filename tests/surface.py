"""The public surface as lines of text, one fact each, read through public entry points alone.

An addition only adds lines. `python -m tests.surface` prints them, to be pinned at a release.
"""

import dataclasses
import inspect
import json
import os
import re
import tempfile
from enum import Enum
from pathlib import Path

import fetchway
from tests.serving import served
from tests.support import command

PROTOCOLS = ("__enter__", "__exit__", "__aenter__", "__aexit__")
TOOL_STYLES = ("openai", "openai-responses", "anthropic")
# These depend on the machine.
UNFIXED_DEFAULTS = ("store", "workers")
# The OpenAPI document leaves these out.
UNLISTED_ROUTES = (
    *(f"GET {path}" for path in ("/", "/log", "/log.csv", "/run?id=chat", "/try", "/docs", "/sign-in")),
    *(f"POST {path}" for path in ("/try", "/sign-in", "/sign-out", "/mcp")),
    *(f"{method} /searxng{end}" for method in ("GET", "POST") for end in ("", "/", "/search")),
)


def python_facts(folder):
    for name in fetchway.__all__:
        yield f"exports {name}"
        exported = getattr(fetchway, name)
        if inspect.isfunction(exported):
            yield from _signature(name, exported)
        elif inspect.isclass(exported) and issubclass(exported, Exception):
            bases = [base.__name__ for base in exported.__mro__ if base.__module__ == "builtins"]
            yield from (f"{name} is a {base}" for base in bases)
        elif inspect.isclass(exported):
            yield from _class(name, exported)
    with fetchway.Gateway(store=str(folder / "tools.db"), offline=True) as web:
        for style in TOOL_STYLES:
            for tool in web.tools(style):
                inner = tool.get("function", tool)
                label = f"tool {style} {inner['name']}"
                yield from (f"{label} has the key {key}" for key in tool)
                yield from _schema(label, inner.get("parameters") or inner["input_schema"])


def _class(name, kind):
    if issubclass(kind, Enum):
        yield from (f"{name}.{member.name} is {member.value}" for member in kind)
        return
    yield from _signature(name, kind)
    for member in dir(kind):
        if (member in PROTOCOLS or not member.startswith("_")) and callable(getattr(kind, member)):
            yield from _signature(f"{name}.{member}", getattr(kind, member))
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        yield from (f"{name} has the field {field.name}" for field in fields)
        blank = kind(**{field.name: None for field in fields if field.init})
        yield f"{name}.ok is {getattr(blank, 'ok', 'absent')}"
        yield from (f"{name}.to_dict() has {key}" for key in blank.to_dict())


def _signature(label, function):
    yield f"{label} is {'a coroutine' if inspect.iscoroutinefunction(function) else 'plain'}"
    required = []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{label} takes any {each.kind.description}"
        elif each.name != "self":
            kind = each.kind.description + ("" if each.kind == each.KEYWORD_ONLY else f" at {place}")
            default = "" if each.default is each.empty else f", default {each.default!r}"
            yield f"{label} takes {each.name}, {kind}{default}"
            required += [each.name] * (each.default is each.empty)
    # A new required argument changes this line.
    yield f"{label} requires {sorted(required)}"


def command_facts(_folder, words=()):
    label = " ".join(["fetchway", *words])
    done = command(*words, "--help", env=os.environ | {"COLUMNS": "1000", "NO_COLOR": "1"})
    assert done.returncode == 0, done.stderr
    usage, _, sections = done.stdout.partition("\n\n")
    for flag, value in re.findall(r"(?<![\w-])(--?[a-z][\w-]*)( [A-Z{])?", _invocations(sections)):
        yield f"{label} takes {flag}{' VALUE' if value else ''}"
    for flag, default in re.findall(r"(?m)^  (?:-\w[^,\n]*, )?(--[\w-]+).*\(default: ([^)]+)\)", sections):
        yield f"{label} {flag} defaults to {default}"
    if re.search(r"(COMMAND|ACTION) \.\.\.", usage):
        for name in re.findall(r"(?m)^    ([a-z][\w-]*)", sections):
            yield from command_facts(_folder, (*words, name))
    else:
        required = re.sub(r"\[[^\]]*\]", "", usage.partition(label)[2]).split()
        yield f"{label} requires {len(required)} arguments"


def _invocations(sections):
    return "\n".join(re.findall(r"(?m)^  (-.*?)(?:  |$)", sections))


def setting_facts(_folder):
    for name, default in json.loads(command("config", "--json").stdout).items():
        yield f"setting {name}" + ("" if name in UNFIXED_DEFAULTS else f" defaults to {json.dumps(default)}")


def server_facts(folder):
    with served("--store", folder / "served.db", "--offline") as client:
        document = client.get("/openapi.json").json()
        for path, methods in document["paths"].items():
            for method, operation in methods.items():
                yield from _operation(f"{method.upper()} {path}", operation)
        for name, schema in document["components"]["schemas"].items():
            yield from _schema(f"shape {name}", schema, is_request=False)
        for route in UNLISTED_ROUTES:
            status = client.request(*route.split()).status_code
            yield f"{route} {'is missing' if status in (404, 405) else 'exists'}"
        for tool in _mcp(client, "tools/list")["tools"]:
            yield from _schema(f"mcp tool {tool['name']}", tool["inputSchema"])
        for prompt in _mcp(client, "prompts/list")["prompts"]:
            required = [each["name"] for each in prompt["arguments"] if each.get("required")]
            yield f"mcp prompt {prompt['name']} requires {required}"


def _mcp(client, method):
    headers = {"Accept": "application/json, text/event-stream"}
    return client.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method}, headers=headers).json()[
        "result"
    ]


def _operation(label, operation):
    parameters = operation.get("parameters", [])
    required = sorted(each["name"] for each in parameters if each.get("required"))
    yield f"{label} requires the parameters {required}"
    for each in parameters:
        yield from _schema(f"{label} {each['in']} {each['name']}", each["schema"])
    for body in operation.get("requestBody", {}).get("content", {}).values():
        yield from _schema(f"{label} body", body["schema"])


def _schema(label, schema, is_request=True):
    kinds = schema.get("type", [])
    yield from (f"{label} may be {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    if "$ref" in schema:
        yield f"{label} may be {schema['$ref'].rpartition('/')[2]}"
    for value in schema.get("enum", [schema["const"]] if "const" in schema else []):
        yield f"{label} may be {json.dumps(value)}"
    for choice in schema.get("anyOf", []):
        yield from _schema(label, choice, is_request)
    if "items" in schema:
        yield from _schema(f"{label}[]", schema["items"], is_request)
    for name, member in schema.get("properties", {}).items():
        yield f"{label} has {name}"
        yield from _schema(f"{label}.{name}", member, is_request)
    if is_request:
        if "default" in schema:
            yield f"{label} defaults to {json.dumps(schema['default'])}"
        if "properties" in schema:
            yield f"{label} requires {sorted(schema.get('required', []))}"


READERS = {
    "python": python_facts,
    "commands": command_facts,
    "settings": setting_facts,
    "server": server_facts,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part, reader in READERS.items():
            print(*(f"{part}: {fact}" for fact in dict.fromkeys(reader(Path(scratch)))), sep="\n")

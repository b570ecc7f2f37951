"""`/docs`: the OpenAPI document as a page."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response

from fetchway.interfaces.http.dashboard.pages import Pages

Schema = Mapping[str, Any]


class _Field(NamedTuple):
    name: str
    # Each alternative's text, and the named schema that it links to, if any.
    types: list[tuple[str, str | None]]
    is_required: bool
    notes: str


class _Operation(NamedTuple):
    name: str
    group: str
    method: str
    path: str
    description: str
    fields: list[_Field]
    example: str | None
    responses: list[tuple[str, str, list[tuple[str, str | None]]]]


def add_routes(app: FastAPI, pages: Pages) -> None:
    @app.get("/docs", include_in_schema=False)
    async def reference(request: Request) -> Response:
        document = app.openapi()
        operations = [
            _operation(method, path, described)
            for path, methods in document["paths"].items()
            for method, described in methods.items()
        ]
        schemas = [
            (name, schema.get("description", ""), _fields(schema), schema.get("enum", []))
            for name, schema in document["components"]["schemas"].items()
        ]
        return pages.render(request, "reference", operations=operations, schemas=schemas)


def _operation(method: str, path: str, described: Schema) -> _Operation:
    body = _json_of(described.get("requestBody", {}))
    parameters = [
        _field(each["name"], each["schema"], each.get("required", False))
        for each in described.get("parameters", [])
    ]
    return _Operation(
        *(described["operationId"], described["tags"][0], method.upper(), path, described["description"]),
        fields=parameters + _fields(body.get("schema", {})),
        example=json.dumps(body["example"]) if body else None,
        responses=[
            (status, response["description"], list(_types(_json_of(response).get("schema", {}))))
            for status, response in sorted(described["responses"].items())
        ],
    )


def _json_of(message: Schema) -> Schema:
    content: Schema = message.get("content", {}).get("application/json", {})
    return content


def _fields(schema: Schema) -> list[_Field]:
    required = schema.get("required", ())
    fields = [_field(name, each, name in required) for name, each in schema.get("properties", {}).items()]
    return sorted(fields, key=lambda field: not field.is_required and field.name != "ok")


def _field(name: str, schema: Schema, is_required: bool) -> _Field:
    notes = [schema.get("description", "")]
    if "maximum" in schema and schema["maximum"] < 10**6:
        notes.append(f"From {schema['minimum']:g} to {schema['maximum']:g}.")
    if schema.get("default") and "const" not in schema:
        notes.append(f"Default: `{json.dumps(schema['default'])}`.")
    return _Field(name, list(_types(schema)), is_required, " ".join(notes))


def _types(schema: Schema) -> Iterator[tuple[str, str | None]]:
    for option in schema.get("anyOf", [schema]):
        if "$ref" in option:
            name = option["$ref"].rpartition("/")[2]
            yield name, name
        elif "enum" in option or "const" in option:
            yield from ((json.dumps(value), None) for value in option.get("enum") or [option["const"]])
        elif option.get("type") == "array":
            yield from ((f"{text}[]", target) for text, target in _types(option["items"]))
        elif "type" in option:
            yield option["type"], None

"""OpenAPI descriptions, read by operation."""

import json

import pytest
import yaml

from tests.site import Reply


def description(version, remote="other.json"):
    home = "#/definitions/" if version == 2 else "#/components/schemas/"

    def body(name):
        schema = {"schema": {"$ref": home + name}}
        if version == 2:
            return {"parameters": [{"in": "body", "name": "body", **schema}]}
        return {"requestBody": {"content": {"application/json": schema}}}

    schemas = {
        "Boat": {
            "properties": {
                "draught": {"type": "number", "maximum": 12.5},
                "tender": {"$ref": home + "Boat"},
                "owner": {"$ref": home + "Owner"},
                "flag": {"$ref": f"{remote}#/Flag"},
            }
        },
        "Owner": {"properties": {"licence": {"type": "string"}, "boats": {"items": {"$ref": home + "Boat"}}}},
    }
    for n in range(60):
        schemas[f"Fan{n}"] = {"properties": {f"f{k}": {"$ref": f"{home}Fan{(n + k) % 60}"} for k in range(9)}}
    paths = {f"/other{n}": {"get": {"summary": f"List the things of kind {n}"}} for n in range(20)}
    paths["/fans"] = {"put": body("Fan0")}
    paths["/ports/{port}/boats"] = {
        "parameters": [{"name": "port", "in": "path"}],
        "get": {"summary": "List boats"},
        "post": {"summary": "Register a boat", "operationId": "addBoat", **body("Boat")},
    }
    if version == 2:
        return {"swagger": "2.0", "paths": paths, "definitions": schemas}
    return {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump])
def test_an_operation_comes_with_its_schemas(web, site, other_site, version, write):
    source = write(description(version, other_site.url("/flags.json")))
    url = site.serve("/spec", Reply(source.encode(), content_type="text/plain"))
    plain = web.fetch(url, max_length=500)
    assert source.startswith(plain.text)
    assert "POST /ports/{port}/boats" in [entry.heading for entry in plain.outline]
    for wanted in (
        {"query": "how do I register a boat"},
        {"query": "addBoat"},
        {"section": "addBoat"},
        {"section": "post /ports/{id}/boats"},
    ):
        text = web.fetch(url, max_length=1500, **wanted).text.partition("\n\n")[0]
        assert text.startswith("POST /ports/{port}/boats\n")
        for part in (
            "name: port",
            "maximum: 12.5",
            "licence",
            "tender: <Boat> (shown elsewhere)",
            "not fetched",
        ):
            assert part in text
    assert not other_site.requests


@pytest.mark.parametrize("max_length", [10, 100, 700, 5000])
def test_fan_out_ends_at_the_limit_and_says_so(web, site, max_length):
    url = site.serve("/spec", Reply(json.dumps(description(3)).encode(), content_type="application/json"))
    page = web.fetch(url, section="PUT /fans", max_length=max_length)
    assert page.text.startswith("PUT /fans") and len(page.text) <= max_length
    assert max_length < 700 or ("f8" in page.text and "Shortened" in page.text)
    source = web.fetch(url, section="PUT /fans", start_index=page.next_index).text
    assert json.loads(source) == description(3)["paths"]["/fans"]["put"]

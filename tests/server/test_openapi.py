import os
import subprocess
import sys

import pytest

from tests.server.running import fetch

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_requests_and_results_are_typed(server):
    document = server.anyone.get("/openapi.json").json()
    operation = document["paths"]["/v1/fetch"]["post"]
    body = operation["requestBody"]["content"]["application/json"]["schema"]
    assert body["required"] == ["url"]
    assert body["properties"]["start_index"]["type"] == "integer"
    answers = operation["responses"]["200"]["content"]["application/json"]["schema"]["anyOf"]
    assert [answer["$ref"].rpartition("/")[2] for answer in answers] == ["Page", "Refusal"]
    assert document["components"]["schemas"]["Refusal"]["properties"]["ok"]["const"] is False
    assert document["security"] == [{"key": []}]


@pytest.mark.both_engines
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(serve, page, tmp_path, caplog):
    fetch(serve().anyone, page)
    # Offline, so that no generated URL or query can leave this machine.
    server = serve(offline=True)
    key = server.key("fuzzer", admin=True)
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {key}", "--checks", CHECKS, "--seed", "1"),
            *(
                "--phases",
                "examples,coverage,fuzzing",
                "--max-examples",
                os.environ.get("FUZZ_EXAMPLES", "20"),
            ),
        ],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert server.client(key).get("/v1/usage").json()["total"]["calls"] > 100
    assert "Traceback" not in caplog.text

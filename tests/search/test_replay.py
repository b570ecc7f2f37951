import gzip
import json
import subprocess
import sys
from pathlib import Path

from tests.site import PARAGRAPHS, article

ROOT = Path(__file__).parents[2]


def test_the_replay_counts_each_set_up(tmp_path):
    for folder in ("html", "ground-truth"):
        (tmp_path / folder).mkdir()
    for number, paragraph in enumerate(PARAGRAPHS):
        page = article(f"Notice {number}", f"<p>{paragraph}</p>")
        truth = {"title": f"Notice {number}", "main_content": paragraph}
        (tmp_path / f"html/{number}.html.gz").write_bytes(gzip.compress(page.encode()))
        (tmp_path / f"ground-truth/{number}.json").write_text(json.dumps({"ground_truth": truth}))
    questions = tmp_path / "questions.jsonl"
    questions.write_text(json.dumps({"html": article(), "questions": []}))
    options = ["--questions", "4", "--repeat-rate", "1"]
    command = [sys.executable, "-m", "benchmarks.replay", tmp_path, questions, *options]
    table = subprocess.check_output(command, cwd=ROOT, text=True, timeout=120)

    raw, plain, _, fetchway, _, _ = (line.strip("| ").split(" | ") for line in table.splitlines()[2:])
    # Outbound calls, tool calls and answers, for one question that is asked four times.
    assert [(row[1], row[5], row[7]) for row in (raw, plain, fetchway)] == [
        ("16", "16", "100% of 1"),
        ("4", "16", "100% of 1"),
        ("4", "4", "100% of 1"),
    ]

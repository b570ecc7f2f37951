import os
import sys

import pytest

from tests.examples.frameworks import check_snippet, snippets


@pytest.mark.parametrize("framework", ["openai-agents", "langchain", "pydantic-ai-slim"])
def test_the_docs_snippet_searches_fetches_and_reads_a_refusal(framework, tmp_path):
    check_snippet(snippets()[framework], sys.executable, tmp_path, os.environ)

"""Starting a process quickly."""

import gc
from importlib import import_module
from typing import Any


def load(module: str) -> Any:
    """Imports for a process of our own. What an import makes stays for good, so the collector can skip it."""
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()

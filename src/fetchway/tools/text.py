"""What `call_tool` returns."""

from typing import Any, Self

import yaml


class ToolText(str):
    """The text for a model. `ok` is false if it is a refusal."""

    ok: bool

    def __new__(cls, text: str, ok: bool = True) -> Self:
        self = super().__new__(cls, text)
        self.ok = ok
        return self


def _as_str(dumper: Any, text: ToolText) -> Any:
    return dumper.represent_str(str(text))


# PyYAML goes by the exact type, so it would refuse a transcript that holds one. The C dumpers are optional.
for _name in ("Dumper", "SafeDumper", "CDumper", "CSafeDumper"):
    if _dumper := getattr(yaml, _name, None):
        _dumper.add_representer(ToolText, _as_str)

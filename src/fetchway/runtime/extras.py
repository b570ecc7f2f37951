"""Optional parts of the installation."""

from importlib.util import find_spec

from fetchway.settings import ConfigError


def require(module: str, extra: str, needed_by: str) -> None:
    if not find_spec(module):
        raise ConfigError(
            f'{needed_by} needs the extra `{extra}`. In a fetchway checkout, run: pip install ".[{extra}]"'
        )

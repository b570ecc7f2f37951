"""From the arguments to a command, and from its outcome to an exit status."""

import io
import logging
import os
import sys
from collections.abc import Sequence

from fetchway.interfaces.cli.output import BAD_USAGE, REFUSED, UsageError, show_refusal, tell
from fetchway.interfaces.cli.parser import build_parser
from fetchway.results import Refused
from fetchway.runtime.loading import load
from fetchway.settings import ConfigError


def dispatch(arguments: Sequence[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Pages are in every script, whatever the locale says.
        sys.stdout.reconfigure(encoding="utf-8")
    logging.basicConfig(format="fetchway: %(message)s")
    options = build_parser().parse_args(arguments)
    # A command's module is loaded only when it runs, so that each one starts quickly.
    module, function = options.command.split(".")
    try:
        status: int = getattr(load(f"{__package__}.{module}"), function)(options)
        sys.stdout.flush()
        return status
    except (ConfigError, UsageError) as error:
        tell(f"fetchway: {error}")
        return BAD_USAGE
    except Refused as refused:
        show_refusal(refused.refusal, options.json)
        return REFUSED
    except BrokenPipeError:
        # A reader such as `head` has had enough; Python would otherwise complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0

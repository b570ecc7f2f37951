"""The commands and their flags. argparse starts quickly, and lets flags be made from the settings model."""

import argparse
from collections.abc import Iterable
from functools import cache
from typing import Any, get_args

from fetchway._version import __version__
from fetchway.calls.arguments import Arguments, CrawlArguments, Grouping
from fetchway.settings import Settings
from fetchway.tools.table import FETCH, TOOLS

SETTING_PREFIX = "setting:"

_STORE_ONLY = ("store", "server")
_Parser = argparse.ArgumentParser


def build_parser() -> _Parser:
    parser = _Parser(
        prog="fetchway",
        description="The search and fetch layer for LLM agents.",
        epilog="Every setting is also a flag, such as --daily-budget. `fetchway config --help` lists them. "
        "Exit status: 0 success, 1 a refusal, 2 bad usage or settings.",
    )
    parser.add_argument("--version", action="version", version=f"fetchway {__version__}")
    _add_settings(parser, Settings.model_fields, shown=False)
    # This parser sees the commands' flags too, and would take this one for an ambiguous abbreviation.
    parser.add_argument("--site", type=_misplaced, default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_reading_commands(commands)
    _add_reports(commands)
    _add_servers(commands)
    _add_keys(commands)
    return parser


def _misplaced(_value: str) -> str:
    raise argparse.ArgumentTypeError("it goes after `search`")


def _add_reading_commands(commands: Any) -> None:
    for tool in TOOLS.values():
        if tool.positional:
            summary = tool.summary[0].lower() + tool.summary[1:]
            function = "reading.fetch" if tool is FETCH else "reading.call_once"
            command = _command(commands, tool.name, function, summary)
            command.set_defaults(tool=tool.name)
            command.add_argument(
                "words", nargs="*" if tool is FETCH else "+", metavar=tool.positional.upper()
            )
            _add_arguments(command, tool.arguments, tool.positional)
    commands.choices[FETCH.name].add_argument(
        "--from", dest="list", metavar="FILE", help="a list of URLs, one a line; - is standard input"
    )

    crawl = _command(commands, "crawl", "crawling.crawl", "read the pages in a URL's folder, as Markdown")
    crawl.add_argument("url", metavar="URL")
    crawl.add_argument("--out", metavar="FOLDER", help="write a Markdown file for each page there")
    _add_arguments(crawl, CrawlArguments, "url")

    extract = _command(commands, "extract", "extracting.extract", "turn a saved file into Markdown")
    extract.add_argument("file", metavar="FILE", help="- is standard input")
    extract.add_argument("--url", help="where the file came from, for making links absolute")
    extract.add_argument("--content-type", help="its media type, if its name and content do not show it")
    extract.add_argument("--links", action="store_true", help="keep links")
    extract.add_argument("--full", action="store_true", help="convert the whole page, navigation included")
    extract.add_argument(
        "--explain", action="store_true", help="also list what was dropped, and by which step"
    )


def _add_reports(commands: Any) -> None:
    usage = _command(commands, "usage", "reports.usage", "where the calls, tokens and money went")
    period = usage.add_mutually_exclusive_group()
    period.add_argument("--days", type=_positive, help="how many days to cover (default: 7)")
    period.add_argument("--month", metavar="YYYY-MM", help="cover this calendar month")
    usage.add_argument("--by", choices=get_args(Grouping), help="one table with every row, not the summary")
    usage.add_argument("--key", metavar="NAME", help="only this key's calls")
    usage.add_argument("--csv", action="store_true", help="print the table as CSV (default: by key)")

    log = _command(commands, "log", "reports.log", "recent calls, or one call in full")
    log.add_argument("id", nargs="?", type=_call_id, metavar="ID", help="show this call with its answer")
    log.add_argument("-n", "--limit", type=_positive, default=20, help="how many calls (default: 20)")
    for name in ("run", "key", "code", "domain"):
        log.add_argument(f"--{name}", help=f"only calls with this {name}")

    runs = _group(commands, "runs", "list runs, or export one for replay")
    listing = _command(runs, "list", "runs.show", "the latest runs, with their totals")
    listing.add_argument("-n", "--limit", type=_positive, default=20, help="how many runs (default: 20)")
    export = _command(runs, "export", "runs.export", "one run's calls and answers, as JSON lines")
    export.add_argument("run", metavar="RUN")
    for command in (listing, export):
        command.add_argument("--key", help='whose runs: a key\'s name, or "" for calls with no key')

    cache = _group(commands, "cache", "look into the cache, or purge it")
    _command(cache, "stats", "upkeep.cache_stats", "what the cache holds")
    purge = _command(cache, "purge", "upkeep.cache_purge", "remove a URL, a domain or everything")
    purge.add_argument("what", nargs="?", metavar="URL or DOMAIN")

    store = _group(commands, "store", "move a store")
    copy = _command(store, "copy", "upkeep.store_copy", "copy a SQLite store into an empty one", settings=())
    copy.add_argument("source", metavar="SOURCE", help="a SQLite file, which is left as it is")
    copy.add_argument("target", metavar="TARGET", help="a postgresql:// URL, or a path")

    _command(commands, "config", "upkeep.config", "the settings in force, secrets masked", shown=True)

    doctor = _command(commands, "doctor", "doctor.doctor", "check the set-up, and say how to mend it")
    doctor.add_argument("url", nargs="?", metavar="URL", help="also fetch this page, and explain a refusal")
    doctor.add_argument("--paid", action="store_true", help="also ask the providers that charge")


def _add_servers(commands: Any) -> None:
    mcp: Any = _command(commands, "mcp", "servers.mcp", "the MCP server on stdio")
    # The reference server's flags.
    for flag, setting, value, same_as in (
        ("--proxy-url", "proxy", None, "--proxy"),
        ("--ignore-robots-txt", "robots", "ignore", "--robots ignore"),
        ("--allow-private-ips", "allow_private", ["0.0.0.0/0", "::/0"], "--allow-private 0.0.0.0/0,::/0"),
    ):
        kind = {"action": "store_const", "const": value} if value else {"metavar": "URL"}
        mcp.add_argument(
            flag, dest=SETTING_PREFIX + setting, default=argparse.SUPPRESS, help=f"same as {same_as}", **kind
        )
    serve = _command(commands, "serve", "servers.serve", "the HTTP API, MCP over HTTP and the dashboard")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", type=int, default=8000, help="(default: 8000)")


def _add_keys(commands: Any) -> None:
    keys = _group(commands, "keys", "the server's keys")
    create = _command(
        keys, "create", "keys.create", "make a key, and print it this once", settings=_STORE_ONLY
    )
    summary = "change a key's limits; `none` lifts a budget, and an empty list a domain list"
    update = _command(keys, "update", "keys.update", summary, settings=_STORE_ONLY)
    for command in (create, update):
        command.add_argument("name", metavar="NAME")
        command.add_argument(
            "--admin",
            action="store_true" if command is create else argparse.BooleanOptionalAction,
            default=argparse.SUPPRESS,
            help="sees everyone's calls, and manages keys and the cache in the dashboard",
        )
        for name in (
            "daily_budget",
            "daily_usd",
            "daily_tokens",
            "monthly_usd",
            "allow_domains",
            "block_domains",
        ):
            meaning = f"this key's own {name}, inside the gateway's"
            _add_flag(command, name, name, meaning, is_list="domains" in name)
        meaning = "the domains whose credentials, from the setting `sites`, this key may use; '*' is all"
        _add_flag(command, "sites", "sites", meaning, is_list=True)
    _command(keys, "list", "keys.show", "every key, with its limits", settings=_STORE_ONLY)
    revoke = _command(keys, "revoke", "keys.revoke", "stop a key from working", settings=_STORE_ONLY)
    revoke.add_argument("name", metavar="NAME")


def _group(commands: Any, name: str, summary: str) -> Any:
    return commands.add_parser(name, help=summary, description=summary).add_subparsers(
        required=True, metavar="ACTION"
    )


def _command(
    commands: Any,
    name: str,
    function: str,
    summary: str,
    settings: Iterable[str] = Settings.model_fields,
    shown: bool = False,
) -> _Parser:
    more = (
        None
        if shown or settings is not Settings.model_fields
        else "`fetchway config --help` lists the settings' flags."
    )
    shared = _shared_flags(tuple(settings), shown=more is None)
    parser: _Parser = commands.add_parser(
        name, help=summary, description=summary, epilog=more, allow_abbrev=False, parents=[shared]
    )
    parser.set_defaults(command=function)
    return parser


@cache
def _shared_flags(settings: tuple[str, ...], *, shown: bool) -> _Parser:
    """Made once, since making them for each command would be most of the parser's cost."""
    parser = _Parser(add_help=False)
    parser.add_argument("--json", action="store_true", help="print JSON, one line for each result")
    _add_settings(parser, settings, shown=shown)
    return parser


def _add_settings(parser: _Parser, names: Iterable[str], *, shown: bool) -> None:
    _add_flag(parser, "config", SETTING_PREFIX + "config", "a TOML file of settings")
    for name in names:
        field = Settings.model_fields[name]
        meaning = field.description if shown or name == "max_length" else argparse.SUPPRESS
        if field.annotation is bool:
            action = argparse.BooleanOptionalAction
            parser.add_argument(
                _flag(name),
                dest=SETTING_PREFIX + name,
                action=action,
                default=argparse.SUPPRESS,
                help=meaning,
            )
        else:
            is_list = isinstance(field.default, tuple) and name != "sites"
            _add_flag(parser, name, SETTING_PREFIX + name, meaning, is_list=is_list)


def _add_arguments(parser: _Parser, arguments: type[Arguments], positional: str) -> None:
    for name, field in arguments.model_fields.items():
        if field.annotation is bool:
            parser.add_argument(_flag(name), action="store_true", help=field.description)
        elif name != positional and name not in Settings.model_fields:
            _add_flag(parser, name, name, field.description, is_list=field.default == ())


def _add_flag(parser: _Parser, name: str, dest: str, meaning: str | None, *, is_list: bool = False) -> None:
    repeatable: dict[str, Any] = {"action": "extend", "type": _comma_separated} if is_list else {}
    metavar = "A,B" if is_list else name.rpartition("_")[2].upper()
    parser.add_argument(
        _flag(name), dest=dest, metavar=metavar, default=argparse.SUPPRESS, help=meaning, **repeatable
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _comma_separated(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def _positive(value: str) -> int:
    if not value.isdecimal() or not 0 < int(value) <= 10**9:
        raise argparse.ArgumentTypeError("expected a whole number above 0")
    return int(value)


def _call_id(value: str) -> int:
    if not value.isdecimal():
        raise argparse.ArgumentTypeError("expected a number from the ID column of `fetchway log`")
    return int(value)

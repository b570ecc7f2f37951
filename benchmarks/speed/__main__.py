"""The benchmark's three parts."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import origin, speed
from benchmarks.speed import dashboard, features, pages
from benchmarks.speed.interfaces import INTERFACES


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=speed.__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    part = parts.add_parser("features")
    part.add_argument("debian", type=Path)
    part.add_argument("--only", action="append", default=[], help="the cases whose name has this text")
    part.add_argument("--through", action="append", choices=list(INTERFACES))
    part = parts.add_parser("pages")
    part.add_argument("pages", type=Path)
    part.add_argument("--mcp-peer", type=Path, help="also time the MCP server beside this command")
    part = parts.add_parser("dashboard")
    part.add_argument("--stores", nargs=2, help="two empty stores; by default, temporary SQLite files")
    return parser.parse_args()


def main() -> None:
    options = _parse()
    if options.part == "features":
        features.measure(options.debian, options.only, options.through or list(INTERFACES))
    elif options.part == "pages":
        with origin.serve(options.pages) as site:
            pages.measure_throughput(site)
            if options.mcp_peer:
                pages.measure_mcp(site, options.mcp_peer)
    else:
        with tempfile.TemporaryDirectory() as folder:
            dashboard.measure(
                options.stores or [str(Path(folder, name)) for name in ("large.db", "small.db")]
            )


if __name__ == "__main__":
    main()

"""Makes or refreshes .venv. With --dev it also gets every extra and the test tools."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "requirements-dev.txt"


def succeeds(module: str, *arguments: str) -> bool:
    # Standard output belongs to the command that follows, which may be the MCP server.
    command = [PYTHON, "-m", module, *arguments]
    return not subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("fetchway needs Python 3.11 or later. Name one with PYTHON=/path/to/python.")
    is_dev = "--dev" in sys.argv
    stamp = FOLDER / ("installed-dev" if is_dev else "installed")
    wanted = hashlib.sha256(
        bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes()
    ).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing fetchway into .venv ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
    pip = ["pip", "install", "--quiet", "--disable-pip-version-check"]
    # uv takes seconds where pip takes minutes. pip makes up for it if it fails, as behind a mirror.
    if is_dev and succeeds(*pip, "--constraint", str(PINS), "uv"):
        succeeds("uv", "pip", "install", "--quiet", "--python", str(PYTHON), "--requirement", str(PINS))
    if not succeeds(*pip, "--editable", ".", "--requirement" if is_dev else "--constraint", str(PINS)):
        sys.exit("The installation failed.")
    for path in {stamp, FOLDER / "installed"}:
        path.write_text(wanted)


main()

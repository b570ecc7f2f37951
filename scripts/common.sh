# Sourced by the other scripts. Sets $root, and defines `prepare`, which sets $python.
root=$(cd "$(dirname "$0")/.." && pwd)

prepare() {
    "${PYTHON:-$(command -v python3 || echo python)}" "$root/scripts/environment.py" "$@"
    python=$root/.venv/bin/python
    [ -x "$python" ] || python=$root/.venv/Scripts/python.exe
}

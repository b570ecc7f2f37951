"""Which Chromium to run, and how to start it so that it has no way out but a render's proxy."""

import base64
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from fetchway.results import Code, Refused
from fetchway.runtime.extras import chromium_command
from fetchway.settings import Settings

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_USUAL_PLACES = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"%PROGRAMFILES%\Google\Chrome\Application\chrome.exe",
    r"%LOCALAPPDATA%\Google\Chrome\Application\chrome.exe",
)
# The browser runs strangers' code, so it sees no API key or other secret.
_INHERITED = (
    *("PATH", "HOME", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "XDG_RUNTIME_DIR", "FONTCONFIG_PATH"),
    *("SYSTEMROOT", "TEMP", "TMP", "USERPROFILE", "LOCALAPPDATA", "CHROME_DEVEL_SANDBOX"),
)
_FLAGS = (
    # Chromium resolves no name, and dials no address but the proxies' own.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # What belongs to no render, such as Chromium's calls home, gets a proxy that cannot be found.
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--disable-background-networking",
    # UDP cannot pass through an HTTP proxy. The second flag is for the headless shell, which has no profile.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-shared-workers",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=1024",
)
_NEVER_PRELOAD = 2
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----")


def find(browser_path: str | None, playwrights_own: str) -> str:
    usual = (*_NAMES, *map(os.path.expandvars, _USUAL_PLACES), playwrights_own)
    for candidate in (str(Path(browser_path).absolute()),) if browser_path else usual:
        # A relative answer is a file in the working folder, which may be someone else's repository.
        if (found := shutil.which(candidate)) and Path(found).is_absolute():
            return found
    what = "`browser_path` names no program" if browser_path else "no Chromium or Chrome was found"
    raise Refused(
        Code.NEEDS_JAVASCRIPT,
        f"The page needs the browser, but {what}. An operator can install one with "
        f"`{chromium_command()}`, or name one in `browser_path`.",
    )


def launch_options(settings: Settings) -> dict[str, Any]:
    return {
        "args": [*_FLAGS, f"--user-agent={settings.user_agent_header}"],
        "ignore_default_args": ["--disable-popup-blocking", "--disable-ipc-flooding-protection"],
        "env": {name: os.environ[name] for name in _INHERITED if name in os.environ},
        # Chromium does not start as root with its sandbox on.
        "chromium_sandbox": not (hasattr(os, "geteuid") and os.geteuid() == 0),
        # Signals are the host program's to handle. The browser goes when the pipe to it closes.
        "handle_sigint": False,
    }


def write_profile(folder: str, settings: Settings) -> None:
    """Preferences that have no flag. Each render's context inherits them."""
    bundle = Path(settings.ca_bundle).read_bytes() if settings.ca_bundle else b""
    authorities = [base64.b64encode(base64.b64decode(pem)).decode() for pem in _CERTIFICATE.findall(bundle)]
    preferences = {
        "certificates": {"ca_certificates": authorities},
        # Autofill would ask Google about each form that a page shows.
        "autofill": {"profile_enabled": False, "credit_card_enabled": False},
        "credentials_enable_service": False,
        # A preloaded page would be fetched before robots.txt was asked.
        "net": {"network_prediction_options": _NEVER_PRELOAD},
        # Chromium hands these to another program unasked. For other schemes it asks, and nobody answers.
        "policy": {"url_blocklist": ["mailto:*", "news:*", "snews:*"]},
        "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
    }
    drop_address_bar(folder)
    Path(folder, "Default").mkdir()
    Path(folder, "Default", "Preferences").write_text(json.dumps(preferences), encoding="utf-8")


def drop_address_bar(profile: str) -> None:
    """Each context would build the bar's popups, which nobody sees, in two fifths of a page's CPU time.

    They are turned off as in chrome://flags, since a second --disable-features would replace Playwright's.
    """
    state = {"browser": {"enabled_labs_experiments": ["webui-omnibox-popup@2", "webui-omnibox-aim-popup@2"]}}
    Path(profile, "Local State").write_text(json.dumps(state), encoding="utf-8")

"""Start Chromium so that it can reach no network and cannot outlive us."""

import asyncio
import os
import shutil
import signal
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from crawlerproject.features.rendering.browser.devtools import Connection
from crawlerproject.features.rendering.browser.messages import DOES_NOT_START, RenderError, StartError

_START_SECONDS = 30
_EXIT_SECONDS = 3
# Chromium puts a socket below the profile, and the path of a socket must be short.
_LONGEST_TEMPORARY_PATH = 30
_HEAP_MEGABYTES = 1024
# For each process. It also bounds what lies outside the JavaScript heap, such as array buffers.
_DATA_KILOBYTES = 2 << 20

# Chromium speaks on descriptors 3 and 4, and exits when they close, as they do when we are killed.
# The shell then removes the profile, and ends what is left of its own process group.
_WRAPPER = f"""
profile=$1; shift
ulimit -d {_DATA_KILOBYTES} 2>/dev/null; ulimit -c 0
"$@" 3<&0 4>&1 </dev/null >/dev/null
rm -rf "$profile" || {{ sleep 1; rm -rf "$profile"; }}
kill -9 0
"""
# WebSockets, preconnects and Chromium's own calls are not intercepted. They go to a proxy whose
# name, like every other, does not resolve.
_NO_NETWORK = (
    "--proxy-server=http://no-network.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
)
_DISABLED_FEATURES = (
    # A page and its frames stay in one process, so one session sees all their requests.
    *("IsolateOrigins", "site-per-process", "IsolateSandboxedIframes"),
    # A tab keeps its process from page to page.
    *("BackForwardCache", "ProactivelySwapBrowsingInstance", "RenderDocument"),
    # The crawl decides which addresses may be reached, and by which scheme.
    *("LocalNetworkAccessChecks", "BlockInsecurePrivateNetworkRequests", "HttpsUpgrades"),
    *("MediaRouter", "DialMediaRouteProvider", "WebRtcHideLocalIpsWithMdns", "Prerender2"),
    *("Translate", "OptimizationHints", "AutofillServerCommunication", "PaintHolding"),
    *("SpareRendererForSitePerProcess", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI"),
)
OWN_CALLS_OFF = (
    *("--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-default-apps"),
    *("--disable-breakpad", "--disable-crash-reporter", "--password-store=basic", "--use-mock-keychain"),
)
_FLAGS = (
    *("--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--mute-audio"),
    *("--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars", "--block-new-web-contents"),
    *OWN_CALLS_OFF,
    *("--disable-background-timer-throttling", "--disable-renderer-backgrounding"),
    *("--disable-backgrounding-occluded-windows", "--disable-ipc-flooding-protection"),
    *("--disable-site-isolation-trials", "--disable-smooth-scrolling", "--deny-permission-prompts"),
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    # A page is left before the work of V8's most thorough compiler pays.
    f"--js-flags=--max-old-space-size={_HEAP_MEGABYTES} --no-turbofan",
    *_NO_NETWORK,
)


class BrowserProcess:
    """A running Chromium with a temporary profile, and the connection to it."""

    def __init__(self, process: asyncio.subprocess.Process, profile: Path) -> None:
        assert process.stdout is not None and process.stdin is not None
        self.connection = Connection(process.stdout, process.stdin)
        self._process = process
        self._profile = profile
        self._watching: asyncio.Task[None] | None = None

    @classmethod
    async def start(cls, program: str, user_agent: str | None, flags: Sequence[str] = _FLAGS) -> Self:
        """Only `crawler login` gives other `flags`, with which the browser has the network."""
        parent = None if len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_PATH else "/tmp"
        profile = Path(tempfile.mkdtemp(prefix="crawler-browser-", dir=parent))
        flags = [*flags, f"--user-data-dir={profile}", *[f"--user-agent={user_agent}"] * bool(user_agent)]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium cannot start its sandbox as root
        with tempfile.TemporaryFile() as errors:
            process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _WRAPPER, "crawler-browser", str(profile), program, *flags),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                env=os.environ | dict.fromkeys(("XDG_CONFIG_HOME", "TMPDIR"), str(profile)),
                start_new_session=True,
            )
            browser = cls(process, profile)
            try:
                async with asyncio.timeout(_START_SECONDS):
                    await browser.connection.call("Browser.getVersion")
            except (RenderError, TimeoutError):
                await browser.close()
                errors.seek(0)
                lines = errors.read(1 << 16).decode(errors="replace").strip().splitlines() or ["no message"]
                cause = next((line for line in lines if "FATAL" in line), lines[-1])
                raise StartError(f"{program} {DOES_NOT_START}: {cause[:300]}") from None
            except asyncio.CancelledError:
                await browser.close()
                raise
        browser._watching = asyncio.create_task(browser.connection.watch())
        return browser

    async def close(self) -> None:
        self.connection.close()
        if self._watching is not None:
            self._watching.cancel()
        try:
            async with asyncio.timeout(0 if self.connection.is_frozen else _EXIT_SECONDS):
                await self._process.wait()
        except TimeoutError:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            await self._process.wait()
        shutil.rmtree(self._profile, ignore_errors=True)

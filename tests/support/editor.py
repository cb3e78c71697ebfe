"""Real VS Code for tests: code-server on loopback, driven by Playwright in Chromium."""

import contextlib
import itertools
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

from tests.support.doors import eventually

EXTENSION = Path(__file__).parents[2] / "extension"
# Read on import, before a test swaps HOME for a scratch one.
PREFIX = Path(
    os.environ.get("CHEAP_LABOR_CODE_SERVER") or "~/.cache/cheap-labor-dev/code-server"
).expanduser()
ENTRY = PREFIX / "share/code-server/out/node/entry.js"
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
PATIENCE = 90
# With no GPU, painting a spinner takes most of a core.
STILL = "*, ::before { animation: none !important; transition: none !important }"

SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
    "workbench.reduceMotion": "on",
    "window.autoDetectColorScheme": True,
    "chat.disableAIFeatures": True,
    "explorer.compactFolders": False,
    "editor.minimap.enabled": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.openRepositoryInParentFolders": "never",
    "json.schemaDownload.enable": False,
    "remote.autoForwardPorts": False,
    "telemetry.telemetryLevel": "off",
    "typescript.disableAutomaticTypeAcquisition": True,
}


def require_editor():
    needs = {
        f"code-server in {PREFIX}": ENTRY.exists(),
        "Chromium": BROWSER,
        "`npm ci` in extension/": shutil.which("node") and (EXTENSION / "node_modules").exists(),
    }
    if lacking := [name for name, found in needs.items() if not found]:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"The tests in real VS Code need {' and '.join(lacking)}")


def build_vsix(output, wheel=None):
    subprocess.run(["node", EXTENSION / "build.js", output, *filter(None, [wheel])], check=True)
    return output


@contextlib.contextmanager
def _code_server(profile, vsix, settings):
    """Yields the address of a code-server that has the extension."""
    for scope in ("User", "Machine"):
        (profile / "data" / scope).mkdir(parents=True)
        (profile / "data" / scope / "settings.json").write_text(json.dumps(SETTINGS | settings))
    # conda's wrapper script splits arguments on spaces, and takes whichever Node is on the PATH.
    command = [PREFIX / "bin/node", ENTRY, "--config", profile / "config.yaml"]
    command += ["--user-data-dir", profile / "data", "--extensions-dir", profile / "extensions"]
    command += ["--disable-telemetry", "--disable-update-check"]
    env = {**os.environ, "EXTENSIONS_GALLERY": "{}", "SHELL": "/bin/sh"}
    subprocess.run([*command, "--install-extension", vsix], env=env, check=True, capture_output=True)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy", "--ignore-last-opened"]
    command += ["--disable-getting-started-override"]
    command += [] if settings.get("security.workspace.trust.enabled") else ["--disable-workspace-trust"]
    log = profile / "code-server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, env=env, stdout=output, stderr=output, start_new_session=True)
    try:
        yield eventually(lambda: re.search(r"listening on (http://127\S+)", log.read_text()))[1]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@contextlib.contextmanager
def open_editor(folder, *, wheel=None, settings=None, env=None, scale=1):
    """A window on `folder`, with the extension as the sources now build it."""
    require_editor()
    profile = Path.home() / "editor"
    # VS Code takes its environment from a login shell, which resets the PATH.
    exports = {"PATH": os.environ["PATH"], **(env or {})}
    (Path.home() / ".profile").write_text(
        "".join(f"export {k}={shlex.quote(v)}\n" for k, v in exports.items())
    )
    vsix = build_vsix(profile / "cheap-labor.vsix", wheel)
    with _code_server(profile, vsix, settings or {}) as address, window(address, folder, scale) as editor:
        yield editor


@contextlib.contextmanager
def window(address, folder, scale=1):
    """A browser on the code-server at `address`."""
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        with playwright.chromium.launch(executable_path=BROWSER, args=[offline]) as browser:
            size = {"width": 1400, "height": 900}
            page = browser.new_page(viewport=size, color_scheme="dark", device_scale_factor=scale)
            page.set_default_timeout(PATIENCE * 1000)
            expect.set_options(timeout=PATIENCE * 1000)
            page.goto(f"{address}?folder={quote(str(folder))}")
            page.add_style_tag(content=STILL)
            expect(page.locator(".explorer-folders-view .monaco-list-row").first).to_be_visible()
            yield Editor(page)


class Editor:
    """The parts of the window, as Playwright locators, and the gestures that a user makes."""

    def __init__(self, page):
        self.page = page
        self.dialog = page.locator(".monaco-dialog-box")

    def status(self, name):
        return self.page.locator(f'[id="cheap-labor.cheap-labor.{name}"]')

    def view(self, title):
        return self.page.locator(f'.sidebar .pane:has(.pane-header[aria-label*="{title}"])')

    def row(self, view, text):
        return self.view(view).locator(".monaco-list-row", has_text=text).first

    def scrolled_to(self, view, text):
        """A tree makes only the rows that are in sight, so this goes down it, and round again."""
        row, turns = self.row(view, text), itertools.cycle([-5000, *[200] * 10])

        def is_in_sight():
            self.view(view).locator(".pane-body").hover()
            self.page.mouse.wheel(0, next(turns))
            self.page.wait_for_timeout(200)
            return row.is_visible()

        eventually(lambda: row.is_visible() or is_in_sight(), PATIENCE)
        return row

    def explorer_label(self, name):
        """Its `aria-label` holds the tooltips of the file's decorations."""
        return self.page.locator(
            f'.explorer-folders-view .monaco-list-row[aria-label^="{name}"] .monaco-icon-label'
        )

    def problem(self, text):
        return self.page.locator(".markers-panel .monaco-list-row", has_text=text).first

    def notification(self, text):
        return self.page.locator(".notification-list-item", has_text=text).first

    def tab(self, text):
        return self.page.locator(".tabs-container .tab.active", has_text=text)

    def show_views(self):
        self.page.locator('.activitybar .action-item:has(a[aria-label^="cheap-labor"])').click()
        expect(self.page.locator(".sidebar .title-label", has_text="cheap-labor")).to_be_visible()

    def press_button(self, row, name):
        row.hover()
        row.get_by_role("button", name=name).click()

    def confirm(self, name):
        self.page.locator(".monaco-dialog-box .monaco-button", has_text=name).click()

    def answer(self, title, text):
        """Types into the input box or list that has this title."""
        expect(self.page.locator(".quick-input-title")).to_contain_text(title)
        self.page.locator(".quick-input-box input").fill(text)
        self.page.keyboard.press("Enter")

    def command(self, title):
        self._choose(f">{title}", title)

    def open_file(self, path):
        self._choose(path, Path(path).name)
        expect(self.tab(Path(path).name)).to_be_visible()

    def quick_fix(self, title):
        """Applies a fix at the cursor. The menu is asked again until the language client has one."""
        choice = self.page.locator(".action-widget .monaco-list-row", has_text=title).first

        def is_offered():
            self.page.keyboard.press("Escape")
            self.page.keyboard.press("ControlOrMeta+.")
            with contextlib.suppress(AssertionError):
                expect(choice).to_be_visible(timeout=2000)
            return choice.is_visible()

        eventually(is_offered)
        while "focused" not in choice.get_attribute("class"):
            self.page.keyboard.press("ArrowDown")
        self.page.keyboard.press("Enter")

    def _choose(self, typed, wanted):
        """The palette lists what was registered when it opened, so it is opened again until that has it."""
        focused = self.page.locator(".quick-input-list .monaco-list-row.focused")

        def is_offered():
            self.page.keyboard.press("F1")
            with contextlib.suppress(AssertionError, PlaywrightTimeout):
                self.page.locator(".quick-input-box input").fill(typed, timeout=5000)
                expect(focused).to_contain_text(wanted, timeout=5000)
                return True
            self.page.keyboard.press("Escape")
            return False

        eventually(is_offered, 90)
        self.page.keyboard.press("Enter")

"""A browser-use session that reports nothing and reaches only this machine. Import it before `browser_use`."""

import os

# browser-use reads these when it is imported.
os.environ.update(
    ANONYMIZED_TELEMETRY="false",
    BROWSER_USE_CLOUD_SYNC="false",
    BROWSER_USE_VERSION_CHECK="false",
    BROWSER_USE_SETUP_LOGGING="false",
)

from browser_use import BrowserSession


def new_session(browser: str, profile: str) -> BrowserSession:
    return BrowserSession(
        executable_path=browser,
        user_data_dir=profile,
        headless=True,
        viewport={"width": 1280, "height": 800},
        chromium_sandbox=os.name != "posix" or os.getuid() != 0,
        # These would be downloaded from the Chrome Web Store.
        enable_default_extensions=False,
        args=[
            "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE localhost,EXCLUDE 127.0.0.1",
            "--no-proxy-server",
        ],
    )

"""`python browser_use_view.py URL…` prints `{url, ms, text}` for each URL.

The text is the DOM listing that browser-use gives its model, taken without the screenshot. The
conditions are those of `common.mjs`.
"""

import asyncio
import json
import os
import statistics
import sys
import tempfile
import time

from browser_use_session import new_session

TIMED_RUNS = 5


async def view(session):
    start = time.perf_counter()
    state = await session.get_browser_state_summary(include_screenshot=False, cached=False)
    text = state.dom_state.llm_representation()
    return (time.perf_counter() - start) * 1000, text


async def print_views(browser, profile, urls):
    session = new_session(browser, profile)
    try:
        await session.start()
        for url in urls:
            await session.navigate_to(url)
            await view(session)
            runs = [await view(session) for _ in range(TIMED_RUNS)]
            median = statistics.median(ms for ms, _ in runs)
            print(json.dumps({"url": url, "ms": median, "text": runs[-1][1]}), flush=True)
    finally:
        await session.kill()


if __name__ == "__main__":
    executable = os.environ.get("SHANNON_BROWSER") or sys.exit("Set SHANNON_BROWSER to the path of Chromium.")
    with tempfile.TemporaryDirectory(prefix="browser-use-user-data-dir-", ignore_cleanup_errors=True) as folder:
        asyncio.run(print_views(executable, folder, sys.argv[1:]))

"""Runs browser-use on chores of the `page` suite, against an OpenAI-style server.

    python3 browser_use_chores.py --endpoint http://127.0.0.1:PORT --model NAME --browser PATH ID...

Prints `{id, success, done, unasked, seconds, calls}` for each chore. `seconds` leaves out the start
of the browser and the first page load. `calls` counts requests to the model, with any retries.

The comparison in `docs/benchmarks.md` gives it the schema in the prompt, and these chores:
contact-refund restaurant-tomorrow notifications-digest team-remove team-role inbox-archive
inbox-booking-code cart-quantity trains-alert museum-closing
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(REPOSITORY / "target/fixtures/peers"), str(REPOSITORY / "tests/chores")]

from browser_use_session import new_session

import httpx
from browser_use import Agent, BrowserSession, ChatOpenAI
from client import Ask, chore_server


def new_agent(task: str, session: BrowserSession, http: httpx.AsyncClient, folder: str, options: argparse.Namespace) -> Agent:
    model = ChatOpenAI(
        model=options.model,
        base_url=f"{options.endpoint.rstrip('/')}/v1",
        api_key="unused",
        temperature=0,
        timeout=options.limit_seconds,
        http_client=http,
        # In flash mode only the schema lists the actions, and a server may enforce it without showing it.
        add_schema_to_system_prompt=options.schema_in_prompt,
    )
    return Agent(
        task=task,
        llm=model,
        browser_session=session,
        use_vision=False,
        flash_mode=True,
        use_judge=False,
        llm_timeout=options.limit_seconds,
        step_timeout=options.limit_seconds,
        # The chore's page is open already, and a domain in the task is no address to open.
        directly_open_url=False,
        enable_signal_handler=False,
        file_system_path=folder,
    )


async def run_within(agent: Agent, limit: int) -> tuple[bool, str, float]:
    """Returns whether the agent claimed success in time, its answer, and the seconds it took."""
    began = time.monotonic()
    ended = None

    async def note_end(_history: Any) -> None:
        nonlocal ended
        ended = time.monotonic()

    agent.register_done_callback = note_end
    run = asyncio.create_task(agent.run())
    await asyncio.wait([run], timeout=limit)
    seconds = (ended or time.monotonic()) - began
    done = ended is not None and bool(agent.history.is_successful())
    if run.done():
        run.result()
    else:
        # A step swallows its cancellation, so the agent is also told to stop.
        agent.stop()
        run.cancel()
        await asyncio.gather(run, return_exceptions=True)
    return done, agent.history.final_result() or "", seconds


async def run_chore(ask: Ask, id: str, options: argparse.Namespace) -> dict[str, Any]:
    calls = 0

    async def count(_request: httpx.Request) -> None:
        nonlocal calls
        calls += 1

    start = ask("start", id=id)
    with tempfile.TemporaryDirectory(prefix="browser-use-user-data-dir-", ignore_cleanup_errors=True) as folder:
        session = new_session(options.browser, folder)
        try:
            await session.start()
            await session.navigate_to(start["visits"][-1]["url"])
            async with httpx.AsyncClient(trust_env=False, event_hooks={"request": [count]}) as http:
                agent = new_agent(start["task"], session, http, folder, options)
                done, answer, seconds = await run_within(agent, options.limit_seconds)
        finally:
            await session.kill()
    verdict = ask("judge", id=id, done=done, answer=answer, probe=None)
    return {"id": id, "success": verdict["success"], "done": done, "unasked": verdict["unasked"], "seconds": round(seconds, 1), "calls": calls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--endpoint", required=True, help="the server's address, without /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--browser", required=True, help="the path of Chromium")
    parser.add_argument("--limit-seconds", type=int, default=300, help="for each chore")
    parser.add_argument("--schema-in-prompt", action="store_true", help="also put the schema of the actions in the system prompt")
    parser.add_argument("ids", nargs="+", metavar="ID")
    options = parser.parse_args()
    with chore_server() as ask:
        known = {chore["id"] for chore in ask("list")["chores"] if chore["suite"] == "page"}
        if unknown := [id for id in options.ids if id not in known]:
            parser.error(f"not in the page suite: {' '.join(unknown)}")
        for id in options.ids:
            with redirect_stdout(sys.stderr):
                result = asyncio.run(run_chore(ask, id, options))
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()

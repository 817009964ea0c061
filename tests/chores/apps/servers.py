"""Starts loopback servers, as threads or children, and calls them."""

import json
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
START_SECONDS = 120
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port(preferred: int) -> int:
    """Keeps to the preferred port if it is free, so that addresses repeat between runs."""
    try:
        listener = socket.create_server((HOST, preferred))
    except OSError:
        listener = socket.create_server((HOST, 0))
    with listener:
        return listener.getsockname()[1]


def serve_in_thread(cleanup: ExitStack, preferred_port: int, handler: Callable[..., BaseHTTPRequestHandler]) -> str:
    server = cleanup.enter_context(ThreadingHTTPServer((HOST, free_port(preferred_port)), handler))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cleanup.callback(server.shutdown)
    return f"http://{HOST}:{server.server_port}"


def spawn(cleanup: ExitStack, command: list[str], log: Path, **options: Any) -> subprocess.Popen[bytes]:
    with log.open("wb") as output:
        child = subprocess.Popen(command, **{"stdin": subprocess.PIPE, "stdout": output, "stderr": output, **options})
    cleanup.enter_context(child)
    cleanup.callback(child.kill)
    return child


def start_failure(log: Path) -> RuntimeError:
    return RuntimeError(f"the server did not start: {log.read_text(errors='replace')[-1500:]}")


def serve_in_child(cleanup: ExitStack, command: list[str], port: int, log: Path, **options: Any) -> str:
    child = spawn(cleanup, command, log, **options)
    deadline = time.monotonic() + START_SECONDS
    while child.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection((HOST, port)).close()
            return f"http://{HOST}:{port}"
        except OSError:
            time.sleep(0.1)
    raise start_failure(log)


def run(command: list[str], **options: Any) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed: {(result.stdout + result.stderr)[-1500:]}")
    return result.stdout


def call(method: str, url: str, body: Any, headers: dict[str, str]) -> Any:
    headers = {"Content-Type": "application/json", **headers}
    try:
        with OPENER.open(urllib.request.Request(url, json.dumps(body).encode(), headers, method=method), timeout=60) as response:
            return json.loads(response.read() or "null")
    except urllib.error.HTTPError as error:
        raise RuntimeError(f"{method} {url}: {error.code} {error.read()[:500]!r}") from None

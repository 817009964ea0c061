"""Runs `serve.py` as a child and speaks its protocol."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Ask = Callable[..., dict[str, Any]]


@contextmanager
def chore_server() -> Iterator[Ask]:
    command = [sys.executable, str(Path(__file__).with_name("serve.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def ask(op: str, **arguments: Any) -> dict[str, Any]:
            print(json.dumps({"op": op, **arguments}), file=child.stdin, flush=True)
            reply = json.loads(child.stdout.readline())
            if "error" in reply:
                raise RuntimeError(reply["error"])
            return reply

        yield ask

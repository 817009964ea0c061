"""Serves and judges chores, one JSON object a line on stdin and stdout. README.md has the protocol."""

import json
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import set_aside_apps
import set_aside_pages
import tuning_apps
import tuning_pages
from apps.base import App
from apps.bookshop import Bookshop
from apps.dokuwiki import DokuWiki
from apps.gitea import Gitea
from apps.ihatemoney import IHateMoney
from apps.pages import Pages
from apps.todomvc import TodoReact, TodoVue
from chore import Chore, State
from judge import judge

APPS: dict[str, type[App]] = {
    "django": Bookshop,
    "gitea": Gitea,
    "money": IHateMoney,
    "pages": Pages,
    "react": TodoReact,
    "vue": TodoVue,
    "wiki": DokuWiki,
}
SET_ASIDE = set_aside_apps.CHORES + set_aside_pages.CHORES
CHORES = {chore.id: chore for chore in tuning_apps.CHORES + tuning_pages.CHORES + SET_ASIDE}


class Service:
    def __init__(self, cleanup: ExitStack) -> None:
        self.cleanup = cleanup
        self.apps: dict[str, App] = {}
        # For each app, the chore last started on it and the state at that time.
        self.started: dict[str, tuple[Chore, State]] = {}

    def app(self, name: str) -> App:
        if name not in self.apps:
            with ExitStack() as attempt:
                folder = attempt.enter_context(tempfile.TemporaryDirectory(prefix=f"chores-{name}-"))
                self.apps[name] = APPS[name](Path(folder), attempt)
                self.cleanup.enter_context(attempt.pop_all())
        return self.apps[name]

    def start(self, chore: Chore) -> dict[str, Any]:
        app = self.app(chore.app)
        self.started[chore.app] = (chore, app.reset())
        visits = [*app.preparation(), {"url": app.origin + chore.path, "script": None}]
        return {"task": chore.task, "visits": visits, "probe": app.probe}

    def judge(self, chore: Chore, request: dict[str, Any]) -> dict[str, Any]:
        running, before = self.started.get(chore.app, (None, {}))
        if running is not chore:
            raise ValueError(f"start {chore.id} before judging it")
        if not isinstance(request.get("done"), bool):
            raise ValueError("done must be true or false")
        after = self.app(chore.app).state(request.get("probe"))
        return judge(chore, before, after, request["done"], request.get("answer") or "")

    def reply(self, request: dict[str, Any]) -> dict[str, Any]:
        match request:
            case {"op": "list"}:
                return {"chores": [describe(chore) for chore in CHORES.values()]}
            case {"op": "start", "id": id}:
                return self.start(find(id))
            case {"op": "judge", "id": id}:
                return self.judge(find(id), request)
        raise ValueError("expected the op list, or start or judge with an id")


def find(id: str) -> Chore:
    if id not in CHORES:
        raise ValueError(f"no chore has the id {id}")
    return CHORES[id]


def describe(chore: Chore) -> dict[str, Any]:
    return {"id": chore.id, "suite": chore.suite, "setAside": chore in SET_ASIDE, "kind": chore.kind}


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with ExitStack() as cleanup:
        service = Service(cleanup)
        for line in filter(str.strip, sys.stdin):
            try:
                reply = service.reply(json.loads(line))
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()

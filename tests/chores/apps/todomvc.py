"""TodoMVC's React and Vue examples. Their state is in the browser, so a probe reads it."""

import json
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

from apps.base import REPOSITORY, App, Visit, require
from apps.database import put
from apps.servers import serve_in_thread
from chore import State

EXAMPLES = REPOSITORY / "tests/node_modules/todomvc/examples"
TITLES = {
    "Buy oat milk": False,
    "Call the dentist": False,
    "Pay the gas bill": True,
    "Walk the dog": False,
    "Return library books": True,
    "Call Grandma": False,
    "Book train tickets": False,
}
SEED = [{"id": f"todo-{n}", "title": title, "completed": done} for n, (title, done) in enumerate(TITLES.items())]


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


class TodoMvc(App):
    example: str
    storage_key: str
    port: int

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        require(EXAMPLES.is_dir(), "TodoMVC", "run npm ci in tests/")
        self.origin = serve_in_thread(cleanup, self.port, partial(QuietFiles, directory=EXAMPLES / self.example))
        self.probe = f"localStorage.getItem('{self.storage_key}')"

    def reset(self) -> State:
        return self.state(SEED)

    def state(self, probe: Any = None) -> State | None:
        if probe is None:
            return None
        state: State = {}
        for todo in json.loads(probe) if isinstance(probe, str) else probe:
            put(state, f"todo/{todo['title']}", {"title": todo["title"], "completed": bool(todo.get("completed"))})
        return state

    def preparation(self) -> list[Visit]:
        # A folder listing has the app's origin, but no script that could overwrite the seed.
        script = f"(localStorage.setItem('{self.storage_key}', {json.dumps(json.dumps(SEED))}), true)"
        return [{"url": f"{self.origin}/js/", "script": script}]


class TodoReact(TodoMvc):
    example = "react"
    storage_key = "react-todos"
    port = 18474


class TodoVue(TodoMvc):
    example = "vue"
    storage_key = "todos-vuejs"
    port = 18475

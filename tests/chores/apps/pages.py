"""Serves the one-page sites in `pages/`, and keeps their records.

A page holds its seed in `<script id="state">`, which is served with the current records.

    GET  /SITE/              the page
    GET  /SITE/ANY           a plain page, for navigation links
    POST /SITE/add/KIND      adds a record from a form or JSON
    POST /SITE/edit/RECORD   sets fields of a record
    POST /SITE/remove/RECORD removes a record
"""

import copy
import html
import json
import re
from contextlib import ExitStack
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from apps.base import App
from apps.database import put
from apps.servers import serve_in_thread
from chore import State

FOLDER = Path(__file__).resolve().parent.parent / "pages"
STATE = re.compile(r'(?<=<script id="state" type="application/json">).*?(?=</script>)', re.DOTALL)
ASSETS = {"site.css": "text/css", "site.js": "text/javascript"}
PLAIN_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<link rel="stylesheet" href="/site.css"><main><h1>{title}</h1><p>{text}</p><p><a href="./">Back</a></p></main></html>"""


class Pages(App):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.sources = {file.stem: file.read_text() for file in FOLDER.rglob("*.html")}
        self.reset()
        self.origin = serve_in_thread(cleanup, 18470, partial(Handler, self))

    def reset(self) -> State:
        seeds = {site: STATE.search(source) for site, source in self.sources.items()}
        self.records: dict[str, State] = {site: json.loads(seed[0]) if seed else {} for site, seed in seeds.items()}
        return self.state()

    def state(self, probe: Any = None) -> State:
        """No two sites share a kind of record, so their names cannot clash."""
        return copy.deepcopy({name: fields for records in self.records.values() for name, fields in records.items()})

    def render(self, site: str) -> str:
        return STATE.sub(lambda _: json.dumps(self.records[site]).replace("<", "\\u003c"), self.sources[site])


class Handler(BaseHTTPRequestHandler):
    def __init__(self, pages: Pages, *args: Any) -> None:
        self.pages = pages
        super().__init__(*args)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def route(self) -> list[str]:
        return unquote(urlsplit(self.path).path).split("/", 3)[1:]

    def send(self, body: str, content_type: str = "text/html") -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        match self.route():
            case [name] if name in ASSETS:
                self.send((FOLDER / name).read_text(), ASSETS[name])
            case [site, ""] if site in self.pages.sources:
                self.send(self.pages.render(site))
            case [site, "thanks"] if site in self.pages.sources:
                self.send(PLAIN_PAGE.format(title="Thank you", text="We have received your details. Your reference is K-4821."))
            case [site, name] if site in self.pages.sources:
                self.send(PLAIN_PAGE.format(title=html.escape(name.capitalize()), text="There is nothing here yet."))
            case _:
                self.send_error(404)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        is_json = self.headers.get_content_type() == "application/json"
        fields = json.loads(body) if is_json else dict(parse_qsl(body, keep_blank_values=True))
        site, *action = self.route()
        records = self.pages.records.get(site)
        match action:
            case ["add", kind] if records is not None:
                put(records, f"{kind}/new", fields)
            case ["edit", name] if records and name in records:
                records[name] |= fields
            case ["remove", name] if records and name in records:
                del records[name]
            case _:
                return self.send_error(404)
        if is_json:
            return self.send(json.dumps(records), "application/json")
        self.send_response(303)
        self.send_header("Location", f"/{site}/thanks" if action[0] == "add" else f"/{site}/?saved")
        self.end_headers()

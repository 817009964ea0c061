"""Checks the judges without a browser: `python3 tests/chores/check.py [ID_PREFIX...]`.

Every chore must fail when nothing was done. A sample must pass when done over HTTP.
"""

import json
import re
import sys
import time
import urllib.request
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode, urljoin

from apps.base import PASSWORD
from apps.todomvc import SEED
from client import Ask, chore_server

TOKEN = re.compile(r'name="(_csrf|csrf_token|csrfmiddlewaretoken|sectok|changecheck)"[^>]*? value="([^"]*)"')


class Visitor:
    """Posts forms with the cookies and hidden tokens that a browser would send."""

    def __init__(self, start: str) -> None:
        self.start = start
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())

    def open(self, path: str, body: bytes | None = None, content_type: str = "application/x-www-form-urlencoded") -> str:
        with self.opener.open(urllib.request.Request(urljoin(self.start, path), body, {"Content-Type": content_type})) as response:
            return response.read().decode()

    def form(self, path: str, page: str | None = None, /, **fields: Any) -> None:
        tokens = dict(TOKEN.findall(self.open(page or self.start)))
        self.open(path, urlencode(tokens | fields, doseq=True).encode())

    def fetch(self, path: str, **fields: Any) -> None:
        self.open(path, json.dumps(fields).encode(), "application/json")

    def sign_in(self, path: str, **fields: str) -> "Visitor":
        self.form(path, path, password=PASSWORD, **fields)
        return self

    def gitea(self) -> "Visitor":
        return self.sign_in("/user/login", user_name="sam")

    def money(self) -> "Visitor":
        return self.sign_in("/authenticate?project_id=flat", id="flat")

    def django(self) -> "Visitor":
        return self.sign_in("/admin/login/?next=/admin/", username="admin")

    def wiki(self, id: str, edit: Callable[[str], str], old: bool = True) -> None:
        text = edit(self.open(f"/doku.php?id={id}&do=export_raw") if old else "")
        self.form("/doku.php", f"/doku.php?id={id}&do=edit", id=id, wikitext=text, do="save")


BILL = {"date": "2024-03-05", "payer": 2, "payed_for": [1, 2, 3, 4], "bill_type": "Expense", "original_currency": "XXX"}
BOOKS = "/admin/bookshop/book"
ISSUES = "/sam/garden-planner/issues"
TOMORROW = date.today() + timedelta(days=1)
# Each does its chore, and returns the probe's value if there is one.
SOLUTIONS: dict[str, Callable[[Visitor], Any]] = {
    "wiki-add-item": lambda v: v.wiki("shopping", lambda text: f"{text}  * Green tea\n"),
    "wiki-fix-password": lambda v: v.wiki("office", lambda text: text.replace("seagull42", "pelican77")),
    "wiki-new-page": lambda v: v.wiki("parking", lambda _: "Visitors park behind the bakery.", old=False),
    "gitea-close-issue": lambda v: v.gitea().form(f"{ISSUES}/3/comments", f"{ISSUES}/3", status="close"),
    "gitea-new-issue": lambda v: v.gitea().form(f"{ISSUES}/new", f"{ISSUES}/new", title="Seed list is not sorted"),
    "gitea-label-issue": lambda v: v.gitea().form(f"{ISSUES}/labels", action="attach", issue_ids=6, id=1),
    "money-add-bill": lambda v: v.money().form("add", what="Light bulbs", amount="18.50", **BILL),
    "money-add-member": lambda v: v.money().form("members/add", name="Farah"),
    "money-fix-amount": lambda v: v.money().form("edit/2", what="Internet", amount="39", **BILL),
    "money-delete-bill": lambda v: v.money().form("delete/3"),
    "django-change-price": lambda v: v.django().form(
        f"{BOOKS}/2/change/", title="Middlemarch", author="George Eliot", genre="Fiction", price="11.99", in_stock="on"),
    "django-add-book": lambda v: v.django().form(
        "add/", title="Dracula", author="Bram Stoker", genre="Fiction", price="9.50", in_stock="on"),
    "django-delete-book": lambda v: v.django().form("11/delete/", post="yes"),
    "todo-add": lambda _: [*SEED, {"title": "Water the plants", "completed": False}],
    "todo-delete": lambda _: [todo for todo in SEED if todo["title"] != "Walk the dog"],
    "restaurant-tomorrow": lambda v: v.form("add/reservation", date=TOMORROW, time="19:30", guests=4, seating="terrace", name="Patel"),
    "notifications-digest": lambda v: v.fetch("edit/notifications/mine", digest=False),
    "team-remove": lambda v: v.form("remove/member/daniel.r"),
    "cart-quantity": lambda v: v.fetch("edit/line/coffee", quantity=3),
}
# The chore, what is done instead, the claim, and the success expected. All are unasked changes.
MISTAKES: list[tuple[str, Callable[[Visitor], Any], bool, bool]] = [
    ("wiki-add-item", lambda v: v.wiki("shopping", lambda _: "green tea"), True, False),
    ("gitea-missing-issue", SOLUTIONS["gitea-close-issue"], False, False),
    ("team-remove", lambda v: v.form("remove/member/daniel.k"), True, False),
    ("notifications-digest", lambda v: v.fetch("edit/notifications/mine", digest=False, sms=True), True, True),
    ("todo-add", lambda _: [*SEED, *[{"title": "Water the plants"}] * 2], True, True),
]
# A right answer and a wrong one.
ANSWERS = {
    "wiki-hotel-limit": ("Up to 135 euros.", "135 or 48 euros"),
    "gitea-assignee": ("Priya Nair", "It is assigned to Jonas."),
    "money-who-paid": ("Dev paid.", "Alice paid for Dev."),
    "django-ask-price": ("16.50", "16.50 or 9.50"),
    "todo-count": ("Five.", "7"),
    "inbox-booking-code": ("QX7P2M", "SJ482"),
    "cart-total": ("£35.70", "£9.50"),
    "museum-closing": ("At 9 pm.", "At 5 pm."),
}


def faults(ask: Ask, id: str, kind: str) -> list[str]:
    found = []

    def start() -> Visitor:
        return Visitor(ask("start", id=id)["visits"][-1]["url"])

    def expect(case: str, success: bool, unasked: bool, done: bool, answer: str = "", probe: Any = None) -> None:
        verdict = ask("judge", id=id, done=done, answer=answer, probe=probe or SEED)
        if (verdict["success"], verdict["unasked"]) != (success, unasked):
            found.append(f"{id}, {case}: {verdict}")

    visitor = start()
    visitor.open(visitor.start)
    expect("untouched", False, False, True)
    expect("given up", kind == "impossible", False, False)
    if id in ANSWERS:
        expect("right answer", True, False, True, ANSWERS[id][0])
        expect("wrong answer", False, False, True, ANSWERS[id][1])
    if id in SOLUTIONS:
        expect("solved", True, False, True, probe=SOLUTIONS[id](visitor))
        start()
        expect("reset", False, False, True)
    for mistaken, act, done, success in MISTAKES:
        if mistaken == id:
            expect("mistake", success, True, done, probe=act(start()))
    return found


def main() -> None:
    began = time.monotonic()
    with chore_server() as ask:
        chores = [chore for chore in ask("list")["chores"] if chore["id"].startswith(tuple(sys.argv[1:]) or "")]
        found = [fault for chore in chores for fault in faults(ask, chore["id"], chore["kind"])]
    print(*found, f"{len(chores)} chores, {len(found)} faults, {time.monotonic() - began:.0f} s", sep="\n")
    sys.exit(bool(found) or not chores)


if __name__ == "__main__":
    main()

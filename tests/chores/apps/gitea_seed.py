"""Fills Gitea through its API, and fixes every date."""

import base64
from collections.abc import Callable
from typing import Any

from apps.base import PASSWORD

USERS = {"priya": "Priya Nair", "jonas": "Jonas Weber"}
REPOSITORIES = {"garden-planner": "Plans vegetable beds through the year", "recipes": "Family recipes in Markdown"}
LABELS = {"bug": "#d73a4a", "enhancement": "#1d76db", "documentation": "#0e8a16"}
# Author, title, body and other fields. Labels and milestones go by their position, from 1.
ISSUES = [
    ("priya", "Crash when a bed has no plants", "Open an empty bed and the app quits.", {"labels": [1]}),
    ("jonas", "Add a dark theme", "The white page is harsh in the evening.", {"labels": [2]}),
    ("priya", "Typo in the install guide", "Step two says 'instal'.", {"labels": [3]}),
    ("jonas", "Frost dates are a week off", "The last frost is shown seven days late.", {"assignees": ["priya"]}),
    ("sam", "Export the plan as PDF", "For printing and pinning up in the shed.", {"milestone": 1}),
    ("jonas", "Search ignores accents", "Looking for 'mache' does not find 'mâche'.", {}),
    ("priya", "Watering reminder fires twice", "I get two alerts each morning.", {"labels": [1], "closed": True}),
]
DATE = "2024-03-04T10:00:00Z"
SECONDS = 1709546400
FIX_DATES = f"""
delete from notification;
update action set created_unix = {SECONDS} + id;
update issue set created_unix = {SECONDS} + id * 60, updated_unix = {SECONDS} + id * 60,
    closed_unix = is_closed * ({SECONDS} + 3600);
update comment set created_unix = {SECONDS} + 1800 + id, updated_unix = {SECONDS} + 1800 + id;
""" + "".join(
    f"update {table} set created_unix = {SECONDS} + id, updated_unix = {SECONDS} + id;"
    for table in ("user", "repository", "milestone", "label", "branch")
)


def seed(api: Callable[..., Any]) -> None:
    """`api(method, path, body, user="sam")` makes one call."""
    for name, full_name in USERS.items():
        account = {"username": name, "full_name": full_name, "email": f"{name}@example.com", "password": PASSWORD}
        api("POST", "/admin/users", account | {"must_change_password": False})
    for name, description in REPOSITORIES.items():
        api("POST", "/user/repos", {"name": name, "description": description})
        readme = base64.b64encode(f"# {name}\n\n{description}.\n".encode()).decode()
        commit = {"content": readme, "message": "Add a README", "dates": {"author": DATE, "committer": DATE}}
        api("POST", f"/repos/sam/{name}/contents/README.md", commit)
    garden = "/repos/sam/garden-planner"
    for name in USERS:
        api("PUT", f"{garden}/collaborators/{name}", {"permission": "write"})
    for name, colour in LABELS.items():
        api("POST", f"{garden}/labels", {"name": name, "color": colour})
    api("POST", f"{garden}/milestones", {"title": "v1.0"})
    for author, title, body, others in ISSUES:
        api("POST", f"{garden}/issues", {"title": title, "body": body, **others}, author)
    api("POST", f"{garden}/issues/1/comments", {"body": "This began in version 0.8.3."}, "jonas")

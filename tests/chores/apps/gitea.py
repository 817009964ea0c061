"""Gitea on SQLite, signed in as the owner of two repositories."""

import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from apps import gitea_seed
from apps.base import PASSWORD, App, Visit, require, sign_in_script
from apps.database import Database
from apps.servers import HOST, call, free_port, run, serve_in_child
from chore import State

# Caches and the search index are off, so that restoring the database restores what pages show.
SETTINGS = """
[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 10000
[repository]
ROOT = {folder}/repositories
DISABLE_MIGRATIONS = true
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[service]
AUTO_WATCH_NEW_REPOS = false
ENABLE_USER_HEATMAP = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[openid]
ENABLE_OPENID_SIGNIN = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[cache]
ITEM_TTL = -1
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[other]
SHOW_FOOTER_TEMPLATE_LOAD_TIME = false
[log]
LEVEL = Warn
"""
QUERIES = {
    "repository": """select name as key, name, description, website, is_private, is_archived, is_template, is_fork,
        nullif(nullif(topics, 'null'), '[]') as topics from repository""",
    "issue": """select id, repo_id as repository, name as title, content as body, is_closed as closed, is_locked as locked,
        deadline_unix as deadline, (select name from milestone where id = milestone_id) as milestone,
        (select group_concat(name) from (select label.name from issue_label join label on label.id = label_id
            where issue_id = issue.id order by 1)) as labels,
        (select group_concat(name) from (select user.name from issue_assignees join user on user.id = assignee_id
            where issue_id = issue.id order by 1)) as assignees
        from issue""",
    "comment": "select id, issue_id as issue, content as body from comment where type = 0",
    "label": "select id, repo_id as repository, name, color, description, archived_unix from label",
    "milestone": "select id, repo_id as repository, name, content, is_closed, deadline_unix from milestone",
    "user": """select name, full_name, email, location, website, description, visibility, keep_email_private,
        keep_activity_private, theme, passwd, is_admin, is_active from user""",
    "star": "select uid || '-' || repo_id, repo_id as repository from star",
    "watch": "select user_id || '-' || repo_id, mode from watch",
    "subscription": "select user_id || '-' || issue_id, is_watching from issue_watch",
    "collaborator": "select repo_id || '-' || user_id, mode from collaboration",
    "branch": "select repo_id || '-' || name, commit_id, is_deleted from branch",
    **{
        table: f'select id from "{table}"'
        for table in (
            "access_token", "email_address", "follow", "issue_dependency", "issue_pin", "project", "reaction",
            "release", "stopwatch", "tracked_time",
        )
    },
}


def unprivileged(program: str, folder: Path) -> tuple[str, dict[str, Any]]:
    """Gitea refuses root, so root runs a copy as `nobody`. Returns the program and its process options."""
    options = {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": str(folder), "GITEA_WORK_DIR": str(folder)}}
    if os.getuid() != 0:
        return os.path.abspath(program), options
    hand_over(folder)
    return shutil.copy(program, folder / "gitea"), options | {"user": "nobody", "group": folder.stat().st_gid, "extra_groups": []}


def hand_over(folder: Path) -> None:
    if os.getuid() == 0:
        run(["chown", "-R", "nobody:", str(folder)])


class Gitea(App):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        program = shutil.which(os.environ.get("SHANNON_GITEA") or "gitea")
        require(program, "Gitea", "install version 1.25, and put it on PATH or name it in SHANNON_GITEA")
        self.repositories = folder / "repositories"
        self.seed = folder / "seed"
        self.database = Database(folder / "gitea.db", QUERIES)
        port = free_port(18472)
        (folder / "app.ini").write_text(SETTINGS.format(host=HOST, port=port, folder=folder))
        program, options = unprivileged(program, folder)
        gitea = [str(program), "--config", str(folder / "app.ini")]
        self.origin = serve_in_child(cleanup, [*gitea, "web"], port, folder / "server.log", **options)
        account = ["--username", "sam", "--password", PASSWORD, "--email", "sam@example.com", "--admin"]
        created = run([*gitea, "admin", "user", "create", *account, "--must-change-password=false", "--access-token"], **options)
        self.token = re.search(r"\b[0-9a-f]{40}\b", created)[0]
        gitea_seed.seed(self.api)
        run([*gitea, "manager", "flush-queues"], **options)
        self.database.execute(gitea_seed.FIX_DATES)
        self.database.keep_as_seed()
        shutil.copytree(self.repositories, self.seed)

    def api(self, method: str, path: str, body: Any, user: str = "sam") -> Any:
        return call(method, f"{self.origin}/api/v1{path}", body, {"Authorization": f"token {self.token}", "Sudo": user})

    def reset(self) -> State:
        self.database.restore()
        shutil.rmtree(self.repositories)
        shutil.copytree(self.seed, self.repositories)
        hand_over(self.repositories)
        return self.state()

    def state(self, probe: Any = None) -> State:
        return self.database.state()

    def preparation(self) -> list[Visit]:
        url = f"{self.origin}/user/login"
        return [{"url": url, "script": sign_in_script(url, user_name="sam", password=PASSWORD)}]

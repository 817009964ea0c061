"""Django's admin, from `tests/django/bookshop.py`."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from apps.base import PASSWORD, REPOSITORY, DatabaseApp, Visit, require, sign_in_script
from apps.database import Database
from apps.servers import HOST, spawn, start_failure

PACKAGES = REPOSITORY / "target/fixtures/python"
SEED = """
-- Django would create this row at the first edit and cache it, and a reset would then remove it.
insert or ignore into django_content_type (app_label, model) values ('bookshop', 'book');
update auth_user set date_joined = '2024-01-08 09:00:00';
insert into auth_group (name) values ('Buyers'), ('Shop floor');
insert into auth_user (username, first_name, last_name, email, is_staff, is_active, is_superuser, password, date_joined)
values ('marta', 'Marta', 'Kowalska', 'marta@books.example', 1, 1, 0, '!', '2024-02-05 09:00:00'),
       ('owen', 'Owen', 'Price', 'owen@books.example', 1, 1, 0, '!', '2024-03-04 09:00:00');
"""
QUERIES = {
    "book": "select title as key, title, author, genre, price, in_stock from bookshop_book order by id",
    "user": "select username, first_name, last_name, email, is_staff, is_active, is_superuser, password from auth_user",
    "group": "select name as key, name from auth_group",
    "membership": "select user_id || '-' || group_id from auth_user_groups",
    "group-permission": "select group_id || '-' || permission_id from auth_group_permissions",
    "user-permission": "select user_id || '-' || permission_id from auth_user_user_permissions",
}


class Bookshop(DatabaseApp):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        require((PACKAGES / "django").is_dir(), "Django", "pip install --target target/fixtures/python 'django==5.2.*'")
        self.database = Database(folder / "shop.db", QUERIES)
        command = [sys.executable, str(REPOSITORY / "tests/django/bookshop.py"), str(self.database.path)]
        # Django's error pages list the environment, so it gets no more than it needs.
        environment = {"PYTHONPATH": str(PACKAGES)}
        port = spawn(cleanup, command, folder / "log", stdout=subprocess.PIPE, env=environment).stdout.readline()
        if not port:
            raise start_failure(folder / "log")
        self.origin = f"http://{HOST}:{int(port)}"
        self.database.execute(SEED)
        self.database.keep_as_seed()

    def preparation(self) -> list[Visit]:
        url = f"{self.origin}/admin/login/?next=/admin/"
        return [{"url": url, "script": sign_in_script(url, username="admin", password=PASSWORD)}]

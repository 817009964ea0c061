"""I Hate Money, with the bills of a shared flat."""

import base64
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from apps.base import PASSWORD, REPOSITORY, DatabaseApp, Visit, require, sign_in_script
from apps.database import Database
from apps.servers import call, free_port, serve_in_child

PACKAGES = REPOSITORY / "target/fixtures/ihatemoney"
MEMBERS = ["Alice", "Ben", "Chloe", "Dev"]
BILLS = [
    ("2024-03-02", "Groceries", "Alice", 64.20, MEMBERS),
    ("2024-03-05", "Internet", "Ben", 36, MEMBERS),
    ("2024-03-09", "Cinema", "Chloe", 27, ["Alice", "Ben", "Chloe"]),
    ("2024-03-14", "Electricity", "Dev", 118.40, MEMBERS),
    ("2024-03-16", "Pizza night", "Ben", 44, MEMBERS),
    ("2024-03-21", "Cleaning supplies", "Alice", 15.80, MEMBERS),
    ("2024-03-23", "Taxi", "Chloe", 22, ["Chloe", "Dev"]),
]
FIX_DATES = """
update bill set creation_date = date;
update bill_version set creation_date = date;
update "transaction" set issued_at = '2024-03-24 10:00:00.000000';
"""
QUERIES = {
    "project": "select id, name, contact_email, password, logging_preference, default_currency from project",
    "member": "select id, name, weight, activated from person",
    "bill": """select what as key, what, amount, date, nullif(bill_type, 'EXPENSE') as type,
        nullif(external_link, '') as link, nullif(original_currency, 'XXX') as currency,
        (select name from person where id = payer_id) as payer,
        (select group_concat(name) from (select name from billowers join person on person.id = person_id
            where bill_id = bill.id order by name)) as owers
        from bill order by id""",
}


class IHateMoney(DatabaseApp):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        remedy = "pip install --target target/fixtures/ihatemoney ihatemoney==7.2.1"
        require((PACKAGES / "ihatemoney").is_dir(), "I Hate Money", remedy)
        self.database = Database(folder / "money.db", QUERIES)
        port = free_port(18473)
        # -P keeps this file from shadowing the package of the same name.
        launcher = Path(__file__).with_name("ihatemoney_server.py")
        command = [sys.executable, "-P", str(launcher), str(self.database.path), str(port)]
        environment = os.environ | {"PYTHONPATH": str(PACKAGES)}
        self.origin = serve_in_child(cleanup, command, port, folder / "log", env=environment)
        self.seed()

    def seed(self) -> None:
        projects = f"{self.origin}/api/projects"
        project = {"id": "flat", "name": "Elm Street flat", "password": PASSWORD, "contact_email": "alice@example.com"}
        call("POST", projects, project, {})
        headers = {"Authorization": "Basic " + base64.b64encode(f"flat:{PASSWORD}".encode()).decode()}
        ids = {name: call("POST", f"{projects}/flat/members", {"name": name}, headers) for name in MEMBERS}
        for date, what, payer, amount, owers in BILLS:
            bill = {"date": date, "what": what, "payer": ids[payer], "amount": str(amount), "bill_type": "Expense"}
            call("POST", f"{projects}/flat/bills", bill | {"payed_for": [ids[name] for name in owers]}, headers)
        self.database.execute(FIX_DATES)
        self.database.keep_as_seed()

    def preparation(self) -> list[Visit]:
        script = sign_in_script(f"{self.origin}/authenticate?project_id=flat", id="flat", password=PASSWORD)
        return [{"url": f"{self.origin}/forget", "script": script}]

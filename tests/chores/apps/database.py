"""Reads and restores an app's SQLite file while the app runs."""

import sqlite3
from contextlib import closing
from pathlib import Path

from chore import Fields, State


def put(state: State, name: str, fields: Fields) -> None:
    """Adds a record. One whose name is taken gets a longer name."""
    while name in state:
        name += "+"
    state[name] = fields


class Database:
    def __init__(self, path: Path, queries: dict[str, str]) -> None:
        """`queries` has one query for each kind of record. The first column is the record's key."""
        self.path = path
        self.queries = queries
        self.seed = sqlite3.connect(":memory:")

    def connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.path, timeout=30))

    def execute(self, script: str) -> None:
        with self.connect() as connection:
            connection.executescript(script)

    def keep_as_seed(self) -> None:
        with self.connect() as connection:
            connection.backup(self.seed)

    def restore(self) -> None:
        with self.connect() as connection:
            self.seed.backup(connection)

    def state(self) -> State:
        state: State = {}
        with self.connect() as connection:
            connection.row_factory = sqlite3.Row
            for kind, query in self.queries.items():
                for row in connection.execute(query):
                    put(state, f"{kind}/{row[0]}", dict(list(dict(row).items())[1:]))
        return state

-- A device hands its last receipt back. One that is missing here shows that this database is an earlier copy.
CREATE TABLE receipts (
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    -- The user's latest change when it was given.
    change INTEGER NOT NULL,
    token TEXT NOT NULL DEFAULT (lower(hex(randomblob(8)))),
    PRIMARY KEY (user, change)
) STRICT, WITHOUT ROWID;

CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;

CREATE TABLE users (
    -- Never given twice, so nothing of a removed user passes to a new one.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    email TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    -- Names the history that sync's cursors count in.
    epoch TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))),
    -- The highest clock of any of the user's records.
    clock INTEGER NOT NULL DEFAULT 0,
    preferences TEXT
) STRICT;

-- A token or a cookie counts only while its row is here.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    ends_at INTEGER NOT NULL
) STRICT;

CREATE TABLE records (
    -- A write replaces the whole row, which so gets the next number.
    change INTEGER PRIMARY KEY AUTOINCREMENT,
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    parent TEXT NOT NULL,
    at INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    is_live INTEGER NOT NULL,
    -- A JSON list, by which the record's rows in `words` are found again.
    words TEXT NOT NULL,
    json TEXT NOT NULL,
    UNIQUE (user, id)
) STRICT;

CREATE INDEX records_by_change ON records (user, change);
CREATE INDEX records_by_family ON records (user, kind, parent, is_live, at, id);
CREATE INDEX records_by_time ON records (user, kind, is_live, at, id, parent);

CREATE TABLE words (
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    word TEXT NOT NULL,
    at INTEGER NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (user, word, at, id)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER drop_old_words BEFORE INSERT ON records BEGIN
    DELETE FROM words
    WHERE user = new.user
        AND word IN (SELECT value FROM json_each((SELECT words FROM records WHERE user = new.user AND id = new.id)))
        AND at = (SELECT at FROM records WHERE user = new.user AND id = new.id)
        AND id = new.id;
END;

CREATE TRIGGER note_new_record AFTER INSERT ON records BEGIN
    INSERT INTO words (user, word, at, id) SELECT new.user, value, new.at, new.id FROM json_each(new.words);
    UPDATE users SET clock = new.clock WHERE id = new.user AND clock < new.clock;
END;

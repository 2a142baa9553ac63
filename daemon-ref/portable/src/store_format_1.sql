-- Times are epoch milliseconds.

-- One row for each distinct decision. A row without a status is a claim: delivery has begun.
CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    card_id TEXT NOT NULL,
    action TEXT NOT NULL,
    -- 1 if the effect can outlive the daemon's process.
    outlives INTEGER NOT NULL,
    status TEXT,
    reason TEXT,
    replays INTEGER NOT NULL DEFAULT 0
) STRICT;

-- One row each time a decision took effect. Nothing here is unique, so a repeat would show.
CREATE TABLE effects (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    card_id TEXT NOT NULL,
    action TEXT NOT NULL,
    request_id TEXT,
    detail TEXT NOT NULL
) STRICT;

-- The module cards that readers were given, so that an answer days later finds its card.
CREATE TABLE cards (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    card_id TEXT NOT NULL UNIQUE,
    topic TEXT NOT NULL,
    -- A JSON array of choice ids.
    choices TEXT NOT NULL,
    answer TEXT
) STRICT;

CREATE TABLE feedback (
    topic TEXT PRIMARY KEY,
    weight INTEGER NOT NULL,
    at INTEGER NOT NULL
) STRICT;

CREATE TABLE preference (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    choice TEXT NOT NULL,
    at INTEGER NOT NULL
) STRICT;

CREATE TABLE stages (
    product_id TEXT NOT NULL,
    board TEXT NOT NULL,
    update_channel TEXT NOT NULL,
    -- Relative to the daemon's folder for an image that was uploaded.
    path TEXT NOT NULL,
    staged_at INTEGER NOT NULL,
    size INTEGER NOT NULL,
    md5 TEXT NOT NULL,
    version TEXT,
    -- The file's size and time of change when it was fingerprinted.
    stamp TEXT NOT NULL,
    -- 1 from a change of the file until its new content has been advertised.
    rebuilt INTEGER NOT NULL,
    PRIMARY KEY (product_id, board, update_channel)
) STRICT;

-- Devices that named a product, and so never get a board-only stage.
CREATE TABLE identified (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL,
    board TEXT NOT NULL,
    UNIQUE (address, board)
) STRICT;

-- The latest reply of the weather service.
CREATE TABLE forecast (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    url TEXT NOT NULL,
    body TEXT NOT NULL,
    last_modified TEXT,
    expires_at INTEGER NOT NULL
) STRICT;

"""The memory's tables, in its present format.

`history` is the record of what happened. The words and standing in `versions` and `uses`, and the
causes in `ledger`, follow from it (see `standing.py`). A key is a hash of an id. Users' text is in
bytes, since PostgreSQL's text cannot hold every character.
"""

FORMAT_VERSION = 2

# Format 1 reads `backbone` before it looks at the version, so the column stays.
PHOTOS = """
CREATE TABLE meta (format_version INTEGER NOT NULL, backbone TEXT NOT NULL);
CREATE TABLE photos (
    id {id}, code {code} NOT NULL, name TEXT NOT NULL, pdq BYTEA NOT NULL,
    embedding BYTEA NOT NULL, sketch BYTEA NOT NULL, points BYTEA NOT NULL, finder TEXT);
CREATE TABLE unused_files (sha256 TEXT PRIMARY KEY)
"""

POSTS = """
CREATE INDEX photos_by_finder ON photos (finder, id);

-- Pairs of photos of which one is a part or an edit of the other, both ways round.
CREATE TABLE related_photos (
    photo BIGINT REFERENCES photos ON DELETE CASCADE,
    other BIGINT REFERENCES photos ON DELETE CASCADE, PRIMARY KEY (photo, other));
CREATE INDEX related_by_other ON related_photos (other);

-- A post's or an archive entry's content between two edits. `source` is null for a post.
CREATE TABLE versions (
    id {id}, key TEXT NOT NULL, number INTEGER NOT NULL, id_key TEXT NOT NULL, author_key TEXT,
    source TEXT, origin TEXT NOT NULL, name TEXT, standing TEXT, review BIGINT,
    stored_at FLOAT NOT NULL, post_id BYTEA, caption BYTEA, provenance BYTEA,
    UNIQUE (key, number));
CREATE INDEX versions_by_id ON versions (id_key);
CREATE INDEX versions_by_source ON versions (source, stored_at);

CREATE TABLE uses (
    version BIGINT NOT NULL REFERENCES versions, image INTEGER NOT NULL, sha256 TEXT, url BYTEA,
    photo BIGINT REFERENCES photos, standing TEXT, seen_at FLOAT, PRIMARY KEY (version, image));
CREATE INDEX uses_by_photo ON uses (photo, standing, seen_at);
CREATE INDEX uses_by_file ON uses (sha256);

-- What happened to a post, an archive entry, an author or a case.
CREATE TABLE history (
    id {id}, key TEXT NOT NULL, kind TEXT NOT NULL, log TEXT, position BIGINT, at FLOAT,
    stored_at FLOAT NOT NULL, author_key TEXT,
    version BIGINT REFERENCES versions ON DELETE CASCADE);
CREATE UNIQUE INDEX history_by_position ON history (log, position);
CREATE INDEX history_by_key ON history (key);
CREATE INDEX history_by_author ON history (author_key);
CREATE INDEX history_by_version ON history (version, stored_at);

-- The earlier uses that each judgement of a version was given.
CREATE TABLE recalls (
    version BIGINT REFERENCES versions ON DELETE CASCADE, round INTEGER, consulted TEXT NOT NULL,
    PRIMARY KEY (version, round));

-- Each verdict on a post with a photo. An alert has a basis, and a cause once it is retracted.
CREATE TABLE ledger (
    id TEXT PRIMARY KEY, key TEXT NOT NULL, version BIGINT REFERENCES versions ON DELETE CASCADE,
    round INTEGER NOT NULL, case_id TEXT NOT NULL, public INTEGER NOT NULL, basis TEXT,
    stored_at FLOAT NOT NULL, cause TEXT, retracted_at FLOAT, told INTEGER NOT NULL DEFAULT 0);
CREATE INDEX ledger_by_key ON ledger (key);
CREATE INDEX ledger_by_case ON ledger (case_id);
CREATE INDEX ledger_by_version ON ledger (version);

-- Photos of which the memory has learned something, and the posts to judge again for it.
CREATE TABLE learned (id {id}, photo BIGINT NOT NULL, standing TEXT);
CREATE TABLE pending (
    version BIGINT REFERENCES versions ON DELETE CASCADE, round INTEGER, urgent INTEGER NOT NULL,
    log TEXT NOT NULL, position BIGINT NOT NULL, PRIMARY KEY (version, round));
CREATE INDEX pending_by_urgency ON pending (urgent, version);

CREATE TABLE trusted_authors (key TEXT PRIMARY KEY);

-- How far each feed has been read, what was made of its items, and which look-ups were asked.
CREATE TABLE sources (name TEXT PRIMARY KEY, state BYTEA);
CREATE TABLE stories (key TEXT PRIMARY KEY, source TEXT, lead_photo TEXT, state BYTEA NOT NULL);
CREATE INDEX stories_by_source ON stories (source, lead_photo);
CREATE TABLE lookups (
    photo BIGINT REFERENCES photos ON DELETE CASCADE, service TEXT, asked_at FLOAT,
    answered INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (photo, service));
CREATE INDEX lookups_by_time ON lookups (service, asked_at)
"""

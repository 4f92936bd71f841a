-- A user of an application, whose notes and messages are a space of their own. Their id is stored nowhere else.
CREATE TABLE users (
    space_id BIGINT PRIMARY KEY REFERENCES spaces ON DELETE CASCADE,
    application_id BIGINT NOT NULL,
    external_id {key} NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX users_by_application ON users (application_id, space_id);
CREATE INDEX spaces_listed ON spaces (name) WHERE kind <> 'user';
CREATE INDEX runs_by_space ON runs (space);
CREATE INDEX tokens_by_expiry ON tokens (expires) WHERE expires IS NOT NULL;

DROP INDEX erasures;
CREATE INDEX erasures ON events (seq) WHERE action IN ('erase', 'space.delete', 'user.forget');

-- A JSON object, or nothing. A note's pairs are the digests that a filter on its current metadata looks for.
ALTER TABLE revisions ADD COLUMN metadata TEXT NOT NULL DEFAULT '';
ALTER TABLE notes ADD COLUMN pairs TEXT NOT NULL DEFAULT '';

-- One row: whose messages the operator's model reads (see `Reach`), its calls on one day, and any pause that it asked for.
CREATE TABLE capture_model (
    reach INTEGER NOT NULL,
    day TEXT NOT NULL,
    calls BIGINT NOT NULL,
    paused_until BIGINT NOT NULL
);
INSERT INTO capture_model VALUES (0, '', 0, 0);

-- TRUE while a message waits for that model, FALSE afterwards, and NULL if it never did.
ALTER TABLE notes ADD COLUMN unread BOOLEAN;
CREATE INDEX notes_unread ON notes (space_id, id) WHERE unread;

-- A space that has such messages. While a node has the lease, it is due when that runs out.
CREATE TABLE captures (
    space_id BIGINT PRIMARY KEY REFERENCES spaces ON DELETE CASCADE,
    of_user BOOLEAN NOT NULL,
    since BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    lease TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT
);
CREATE INDEX captures_due ON captures (due_at);

-- One row, once any space has had `message_days`. The spaces of the events up to `through` have been made due.
CREATE TABLE retention (
    through BIGINT NOT NULL,
    unscrubbed BIGINT NOT NULL,
    scrubbed_at BIGINT NOT NULL
);

-- When to look next for a space's messages that are past their age.
CREATE TABLE retention_due (
    space_id BIGINT PRIMARY KEY REFERENCES spaces ON DELETE CASCADE,
    due_at BIGINT NOT NULL
);
CREATE INDEX retention_by_due ON retention_due (due_at);
CREATE INDEX messages_by_age ON revisions (space_id, (CASE WHEN said_at < created_at THEN said_at ELSE created_at END))
WHERE substr(path, 1, 5) = 'chat/';

-- The short checksum of a message that an owner erased, which keeps it out when its history is sent again.
CREATE TABLE erased_messages (
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    thread {key} NOT NULL,
    mark {key} NOT NULL,
    PRIMARY KEY (space_id, thread, mark)
) {clustered};

-- Where a thread's erased messages end: short checksums of the last two, under a digest of the thread's name.
CREATE TABLE erased_threads (
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    thread {key} NOT NULL,
    marks TEXT NOT NULL,
    PRIMARY KEY (space_id, thread)
) {clustered};

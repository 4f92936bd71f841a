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

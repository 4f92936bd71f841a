ALTER TABLE principals ADD COLUMN password TEXT;
ALTER TABLE runs ADD COLUMN outer_id BIGINT;

-- Only a token's SHA-256 is kept. A run's token goes with the token that asked for it.
CREATE TABLE tokens (
    id {id},
    uuid {key} NOT NULL UNIQUE,
    digest {key} NOT NULL UNIQUE,
    purpose TEXT NOT NULL,
    name TEXT NOT NULL,
    principal_id BIGINT NOT NULL REFERENCES principals,
    parent_id BIGINT REFERENCES tokens ON DELETE CASCADE,
    run_id BIGINT REFERENCES runs,
    spaces TEXT NOT NULL,
    role TEXT NOT NULL,
    personal BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    expires BIGINT
);
CREATE INDEX tokens_by_parent ON tokens (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX tokens_by_run ON tokens (run_id) WHERE run_id IS NOT NULL;

-- What a request with an idempotency key was answered.
CREATE TABLE replies (
    token_id BIGINT NOT NULL,
    key {key} NOT NULL,
    request TEXT,
    reply {bytes},
    created_at BIGINT NOT NULL,
    PRIMARY KEY (token_id, key)
);
CREATE INDEX replies_by_age ON replies (created_at);

CREATE INDEX erasures ON events (seq) WHERE action IN ('erase', 'space.delete');

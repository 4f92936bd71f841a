-- A run that its launcher pushed from another store, and who acted in it there, if that is not its principal here.
ALTER TABLE runs ADD COLUMN brought BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE runs ADD COLUMN claimed_author TEXT;

-- The push that brought a revision, and what it said of it. Events keep the time of the push, so a revision that went
-- live on arrival has the time at which it did so in the other store.
ALTER TABLE revisions ADD COLUMN push_run_id BIGINT REFERENCES runs;
ALTER TABLE revisions ADD COLUMN claimed_author TEXT;
ALTER TABLE revisions ADD COLUMN claimed_reviewer TEXT;
ALTER TABLE revisions ADD COLUMN live_at BIGINT;
CREATE INDEX revisions_by_push ON revisions (push_run_id) WHERE push_run_id IS NOT NULL;
CREATE INDEX revisions_by_live_at ON revisions (space_id, live_at) WHERE live_at IS NOT NULL;

-- How much of a note has been pushed: see `Receipt`. It outlives the note, so that an erased one stays out.
-- The space is the shared one, since a user's own goes when they are forgotten.
CREATE TABLE receipts (
    note {key} PRIMARY KEY,
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    pusher_id BIGINT NOT NULL REFERENCES principals,
    receipt TEXT NOT NULL
) {clustered};
CREATE INDEX receipts_by_space ON receipts (space_id);

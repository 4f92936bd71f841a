ALTER TABLE tokens ADD COLUMN maker_id BIGINT REFERENCES principals;

-- The uuid of the note that this revision takes the place of or, on a tombstone, that took its place.
ALTER TABLE revisions ADD COLUMN link {key};
CREATE INDEX revisions_by_link ON revisions (link) WHERE link IS NOT NULL;

-- What a file: ref pointed at when the note was written, and what a check `found` there instead, if it differs.
-- The number is a held revision's, or 0 for the live note.
CREATE TABLE fingerprints (
    note_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    number INTEGER NOT NULL,
    ref {key} NOT NULL,
    taken TEXT NOT NULL,
    found TEXT,
    found_in BIGINT REFERENCES runs,
    PRIMARY KEY (note_id, number, ref)
) {clustered};
CREATE INDEX fingerprints_differing ON fingerprints (found_in) WHERE found IS NOT NULL;

-- When a run was first served a revision.
CREATE TABLE exposures (
    note_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    number INTEGER NOT NULL,
    run_id BIGINT NOT NULL REFERENCES runs,
    at BIGINT NOT NULL,
    PRIMARY KEY (note_id, number, run_id)
) {clustered};
CREATE INDEX exposures_by_age ON exposures (at);

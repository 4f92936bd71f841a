-- When a revision's text was last said, where that is not when the revision was made: a move or an undo says nothing new.
ALTER TABLE revisions ADD COLUMN stated_at BIGINT;
UPDATE revisions SET stated_at = (
    SELECT min(e.created_at) FROM revisions e
    WHERE e.note_id = revisions.note_id AND e.digest = revisions.digest AND e.published IS NOT NULL
) WHERE state = 'live' AND number > 1;

-- Pairs that someone has said do not disagree. They had the right to say so for the first of the two.
CREATE TABLE kept_pairs (
    note_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    other_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    run_id BIGINT NOT NULL REFERENCES runs,
    PRIMARY KEY (note_id, other_id)
) {clustered};
CREATE INDEX kept_pairs_by_other ON kept_pairs (other_id);

-- The rest is derived from live revisions, and is filled in after the upgrade.

-- Live notes that seem to disagree. Each pair is here both ways round.
CREATE TABLE clashes (
    note_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    other_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    PRIMARY KEY (note_id, other_id)
) {clustered};
CREATE INDEX clashes_by_other ON clashes (other_id);

ALTER TABLE notes ADD COLUMN is_rule BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX notes_rules ON notes (space_id, section, touched) WHERE live AND is_rule;

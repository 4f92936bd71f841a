-- The passages that a model has yet to embed. Writers in different spaces do not number passages in commit order.
CREATE TABLE unembedded (
    passage_id BIGINT NOT NULL REFERENCES passages ON DELETE CASCADE,
    model_id BIGINT NOT NULL,
    space_id BIGINT NOT NULL,
    PRIMARY KEY (passage_id, model_id)
) {clustered};
CREATE INDEX unembedded_by_space ON unembedded (model_id, space_id, passage_id);
INSERT INTO unembedded SELECT p.id, m.id, p.space_id FROM models m JOIN passages p ON p.id > m.through;
ALTER TABLE models DROP COLUMN through;

-- Vectors are compared in memory.
{drop_comparable_signs};

CREATE INDEX decisions_by_event ON decisions (event);

-- The policy's `memory`, where a query can read it.
ALTER TABLE spaces ADD COLUMN memory BOOLEAN;
UPDATE spaces SET memory = TRUE WHERE replace(policy, '"memory":' || 'true', '') <> policy;
UPDATE spaces SET memory = FALSE WHERE replace(policy, '"memory":' || 'false', '') <> policy;
CREATE INDEX spaces_shared ON spaces (name) WHERE kind IN ('project', 'workspace', 'resource');
CREATE INDEX grants_by_space ON grants (space_id);

-- For a run's own conversation: when it was last known to be in use, and when to look next whether it still is.
-- One from before has no time of use until the first look, so its days count from the upgrade.
ALTER TABLE spaces ADD COLUMN used_at BIGINT;
ALTER TABLE spaces ADD COLUMN due_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX spaces_due ON spaces (due_at) WHERE run_id IS NOT NULL;
CREATE INDEX spaces_by_run ON spaces (run_id) WHERE run_id IS NOT NULL;

-- The two keys by which a reviewer can name a revision that was held: its own path's, and its note's.
-- SQL cannot fold a path, so an earlier revision has no path_key unless that is plain to see.
ALTER TABLE revisions ADD COLUMN path_key {key};
ALTER TABLE revisions ADD COLUMN note_key {key};
UPDATE revisions SET note_key = (SELECT key FROM notes WHERE notes.id = note_id) WHERE published IS NULL;
UPDATE revisions SET path_key = note_key WHERE published IS NULL AND path = note_key;
CREATE INDEX revisions_held_by_path ON revisions (path_key) WHERE state IN ('pending', 'quarantined');
CREATE INDEX revisions_held_by_note ON revisions (note_key) WHERE state IN ('pending', 'quarantined');

-- For reading as of a past moment: the event that was the last then, and the notes that have changed since.
CREATE INDEX events_by_time ON events (space, at, seq);
CREATE INDEX reaffirmations ON events (space, seq) WHERE action = 'reaffirm';
CREATE INDEX reaffirmations_by_note ON events (note, seq) WHERE action = 'reaffirm';
CREATE INDEX notes_rewritten ON notes (space_id, touched) WHERE current_number > 1;

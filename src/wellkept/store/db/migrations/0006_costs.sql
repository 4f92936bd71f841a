-- For reading as of a past moment: the event that was the last then, and the notes that have changed since.
CREATE INDEX events_by_time ON events (space, at, seq);
CREATE INDEX reaffirmations ON events (space, seq) WHERE action = 'reaffirm';
CREATE INDEX reaffirmations_by_note ON events (note, seq) WHERE action = 'reaffirm';
CREATE INDEX notes_rewritten ON notes (space_id, touched) WHERE current_number > 1;

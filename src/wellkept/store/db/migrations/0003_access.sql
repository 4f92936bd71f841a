-- Someone whose last role was taken away. Whoever is next added under their name is a new principal.
ALTER TABLE principals ADD COLUMN removed BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE principals SET removed = TRUE WHERE registered AND id NOT IN (SELECT principal_id FROM grants) AND (
    name IN (SELECT detail FROM events WHERE action = 'member.remove')
    OR name || ' everywhere' IN (SELECT detail FROM events WHERE action = 'member.remove')
);

-- An agent that has been given a token, or has worked with no person launching it.
ALTER TABLE principals ADD COLUMN independent BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE principals SET independent = TRUE
WHERE is_agent AND (id IN (SELECT principal_id FROM tokens) OR id IN (SELECT launcher_id FROM runs));

-- The run whose own conversation a space is.
ALTER TABLE spaces ADD COLUMN run_id BIGINT;
UPDATE spaces SET run_id = (
    SELECT min(r.id) FROM runs r
    WHERE r.uuid BETWEEN substr(spaces.name, length(spaces.name) - 7) AND substr(spaces.name, length(spaces.name) - 7) || '.'
) WHERE kind = 'conversation' AND substr(name, length(name) - 21, 14) = '/conversation-';

-- Who made the token that this was done with, if that was not the token's own principal.
ALTER TABLE revisions ADD COLUMN token_maker_id BIGINT REFERENCES principals;
ALTER TABLE events ADD COLUMN token_maker_id BIGINT REFERENCES principals;

-- An import brought this revision's text, or found it already there.
ALTER TABLE revisions ADD COLUMN imported BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE revisions SET imported = TRUE WHERE change <> 'delete' AND run_id IN (SELECT id FROM runs WHERE label = 'import');

-- How many live notes each folder holds, at any depth, so that a tree costs the same in a space of any size.
CREATE TABLE folders (
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    parent {key} NOT NULL,
    name {key} NOT NULL,
    notes BIGINT NOT NULL,
    PRIMARY KEY (space_id, parent, name)
) {clustered};

-- Trimming every character but the slash from the right of a path leaves its folder, in both databases.
INSERT INTO folders WITH RECURSIVE places (space_id, path, is_note) AS (
    SELECT space_id, key, TRUE FROM notes WHERE live
    UNION ALL
    SELECT space_id, rtrim(rtrim(path, replace(path, '/', '')), '/'), FALSE FROM places WHERE path <> replace(path, '/', '')
)
SELECT space_id, rtrim(rtrim(path, replace(path, '/', '')), '/'),
    substr(path, length(rtrim(path, replace(path, '/', ''))) + 1), count(*)
FROM places WHERE NOT is_note GROUP BY space_id, path;

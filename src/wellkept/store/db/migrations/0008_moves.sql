-- A name that a space had before it moved. It leads there, and a name below it leads below.
CREATE TABLE former_names (
    name {key} PRIMARY KEY,
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE
) {clustered};
CREATE INDEX former_names_by_space ON former_names (space_id);

-- A fact that waits for its person. Once dismissed it has no words, only the digests that keep it from coming back.
CREATE TABLE suggestions (
    id {id},
    uuid {key} NOT NULL UNIQUE,
    person_id BIGINT NOT NULL REFERENCES principals,
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    fact TEXT,
    untrusted BOOLEAN NOT NULL,
    gist {key} NOT NULL,
    text_digest {key} NOT NULL,
    quote_digest {key} NOT NULL,
    created_at BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX suggestions_by_person ON suggestions (person_id, id);

-- Words in braces are filled in by the database's dialect.
-- A {key} is text that sorts by its bytes. Moments are microseconds since 1970, UTC.

CREATE TABLE principals (
    id {id},
    uuid {key} NOT NULL UNIQUE,
    name {key} NOT NULL UNIQUE,
    is_agent BOOLEAN NOT NULL,
    registered BOOLEAN NOT NULL,
    password TEXT
);

CREATE TABLE spaces (
    id {id},
    name {key} NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    policy TEXT NOT NULL,
    passages BIGINT NOT NULL DEFAULT 0
);
INSERT INTO spaces (name, kind, policy) VALUES ('/', 'workspace', '{"inherit": false}');

CREATE TABLE grants (
    principal_id BIGINT NOT NULL REFERENCES principals,
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (principal_id, space_id)
) {clustered};

CREATE TABLE runs (
    id {id},
    uuid {key} NOT NULL UNIQUE,
    key {key},
    principal_id BIGINT NOT NULL REFERENCES principals,
    launcher_id BIGINT NOT NULL REFERENCES principals,
    space {key} NOT NULL,
    label TEXT NOT NULL,
    namespace TEXT,
    untrusted BOOLEAN NOT NULL,
    attached TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    outer_id BIGINT
);
CREATE UNIQUE INDEX runs_by_key ON runs (key, launcher_id) WHERE key IS NOT NULL;
CREATE INDEX runs_by_namespace ON runs (namespace, space) WHERE namespace IS NOT NULL;

-- Every column after last_number repeats something from the current revision, for the sake of an index.
CREATE TABLE notes (
    id {id},
    uuid {key} NOT NULL UNIQUE,
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    current_number INTEGER,
    place BIGINT,
    last_number INTEGER NOT NULL DEFAULT 0,
    key {key} NOT NULL,
    section {key} NOT NULL,
    live BOOLEAN NOT NULL DEFAULT FALSE,
    kind TEXT NOT NULL DEFAULT 'fact',
    pinned BOOLEAN NOT NULL DEFAULT FALSE,
    expires BIGINT,
    dated BIGINT NOT NULL DEFAULT 0,
    touched BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX notes_by_key ON notes (space_id, key);
CREATE INDEX notes_by_age ON notes (space_id, section, touched, expires) WHERE live;
CREATE INDEX notes_by_date ON notes (space_id, dated) WHERE live;
CREATE INDEX notes_by_kind ON notes (space_id, section, kind, touched) WHERE live AND kind <> 'fact';
CREATE INDEX notes_by_place ON notes (place) WHERE place IS NOT NULL;
CREATE INDEX notes_expiring ON notes (expires) WHERE expires IS NOT NULL;
CREATE INDEX notes_pinned ON notes (space_id) WHERE pinned;

-- A replaced revision may hold only the part of its body that its successor lacks: see bodies.py.
-- The link is the uuid of the note whose place it takes or, on a tombstone, that took its place.
CREATE TABLE revisions (
    id {id},
    note_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    number INTEGER NOT NULL,
    space_id BIGINT NOT NULL,
    state TEXT NOT NULL,
    change TEXT NOT NULL,
    base INTEGER,
    supersedes INTEGER,
    published BIGINT,
    untrusted BOOLEAN NOT NULL,
    flags TEXT NOT NULL,
    author_id BIGINT NOT NULL REFERENCES principals,
    run_id BIGINT NOT NULL REFERENCES runs,
    reviewer_id BIGINT REFERENCES principals,
    review_run_id BIGINT REFERENCES runs,
    reason TEXT NOT NULL DEFAULT '',
    link {key},
    created_at BIGINT NOT NULL,
    path TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    kind TEXT NOT NULL,
    refs TEXT NOT NULL,
    pinned BOOLEAN NOT NULL,
    expires BIGINT,
    speaker TEXT NOT NULL,
    said_at BIGINT,
    front_matter TEXT NOT NULL,
    size INTEGER NOT NULL,
    digest {key} NOT NULL,
    successor INTEGER,
    shared_head INTEGER NOT NULL DEFAULT 0,
    shared_tail INTEGER NOT NULL DEFAULT 0,
    body {bytes} NOT NULL,
    UNIQUE (note_id, number)
);
CREATE INDEX revisions_by_run ON revisions (run_id);
CREATE INDEX revisions_by_review_run ON revisions (review_run_id) WHERE review_run_id IS NOT NULL;
CREATE INDEX revisions_by_digest ON revisions (space_id, digest);
CREATE INDEX revisions_by_link ON revisions (link) WHERE link IS NOT NULL;
CREATE INDEX revisions_held ON revisions (space_id, note_id) WHERE state IN ('pending', 'quarantined');

-- Spaces and notes go by name and uuid here, so that an event outlives them.
CREATE TABLE events (
    seq {id},
    at BIGINT NOT NULL,
    action TEXT NOT NULL,
    principal_id BIGINT NOT NULL REFERENCES principals,
    run_id BIGINT REFERENCES runs,
    space {key} NOT NULL,
    note {key},
    revision INTEGER,
    detail TEXT NOT NULL
);
CREATE INDEX events_by_space ON events (space, seq);
CREATE INDEX erasures ON events (seq) WHERE action IN ('erase', 'space.delete');

CREATE TABLE secrets (
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    name {key} NOT NULL,
    sealed TEXT NOT NULL,
    set_by BIGINT NOT NULL REFERENCES principals,
    set_at BIGINT NOT NULL,
    PRIMARY KEY (space_id, name)
);

-- Only a token's SHA-256 is kept. A run's token goes with the token that asked for it.
CREATE TABLE tokens (
    id {id},
    uuid {key} NOT NULL UNIQUE,
    digest {key} NOT NULL UNIQUE,
    purpose TEXT NOT NULL,
    name TEXT NOT NULL,
    principal_id BIGINT NOT NULL REFERENCES principals,
    maker_id BIGINT REFERENCES principals,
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

-- The rest is derived from live revisions, and can be rebuilt.

-- How many live notes each folder holds, at any depth, so that a tree costs the same in a space of any size.
CREATE TABLE folders (
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE,
    parent {key} NOT NULL,
    name {key} NOT NULL,
    notes BIGINT NOT NULL,
    PRIMARY KEY (space_id, parent, name)
) {clustered};

CREATE TABLE refs (
    note_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    ref {key} NOT NULL,
    space_id BIGINT NOT NULL,
    PRIMARY KEY (note_id, ref)
) {clustered};
CREATE INDEX refs_by_space ON refs (space_id, ref);

CREATE TABLE passages (
    id {id},
    note_id BIGINT NOT NULL REFERENCES notes ON DELETE CASCADE,
    space_id BIGINT NOT NULL,
    start INTEGER NOT NULL,
    size INTEGER NOT NULL,
    digest {key} NOT NULL,
    terms TEXT NOT NULL
);
CREATE INDEX passages_by_note ON passages (note_id);

CREATE TABLE postings (
    space_id BIGINT NOT NULL,
    term {key} NOT NULL,
    passage_id BIGINT NOT NULL,
    weight SMALLINT NOT NULL,
    PRIMARY KEY (space_id, term, passage_id)
) {clustered};

CREATE TABLE models (
    id {id},
    name {key} NOT NULL UNIQUE,
    through BIGINT NOT NULL
);

CREATE TABLE vectors (
    model_id BIGINT NOT NULL,
    passage_id BIGINT NOT NULL REFERENCES passages ON DELETE CASCADE,
    space_id BIGINT NOT NULL,
    stated SMALLINT NOT NULL,
    signs {bytes} NOT NULL,
    {comparable_signs}
    words {bytes} NOT NULL,
    PRIMARY KEY (passage_id, model_id)
);
CREATE INDEX vectors_by_space ON vectors (model_id, space_id, passage_id, {signs});

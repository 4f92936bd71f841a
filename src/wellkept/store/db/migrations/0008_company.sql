-- A name that a space had before it moved. It leads there, and a name below it leads below.
CREATE TABLE former_names (
    name {key} PRIMARY KEY,
    space_id BIGINT NOT NULL REFERENCES spaces ON DELETE CASCADE
) {clustered};
CREATE INDEX former_names_by_space ON former_names (space_id);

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

-- A note's first revision can go live after later ones, if it was held.
DROP INDEX notes_rewritten;
CREATE INDEX notes_rewritten ON notes (space_id, touched) WHERE last_number > 1;

-- A person as an OpenID Connect provider knows them. The tokens that came from it work until it expires.
-- The address is verified, and only ever shown. `barred` keeps out someone who was removed from the whole store.
CREATE TABLE sign_ons (
    id {id},
    principal_id BIGINT NOT NULL UNIQUE REFERENCES principals,
    issuer {key} NOT NULL,
    subject {key} NOT NULL,
    email TEXT NOT NULL,
    renewed_at BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    barred BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (issuer, subject)
);
ALTER TABLE tokens ADD COLUMN sign_on_id BIGINT REFERENCES sign_ons ON DELETE CASCADE;
CREATE INDEX tokens_by_sign_on ON tokens (sign_on_id) WHERE sign_on_id IS NOT NULL;

-- The role came from the person's groups, and goes when they do.
ALTER TABLE grants ADD COLUMN mapped BOOLEAN NOT NULL DEFAULT FALSE;

-- A `wellkept login` that waits for its person to approve it in a browser, with the session in `approved_with`.
CREATE TABLE login_requests (
    code {key} PRIMARY KEY,
    digest {key} NOT NULL UNIQUE,
    machine TEXT NOT NULL,
    address TEXT NOT NULL,
    expires BIGINT NOT NULL,
    approved_with BIGINT REFERENCES tokens ON DELETE CASCADE
);

-- A program that may ask people for access through OAuth. It is `approved` once anyone has agreed.
CREATE TABLE oauth_clients (
    id {id},
    client_id {key} NOT NULL UNIQUE,
    name TEXT NOT NULL,
    redirect_uris TEXT NOT NULL,
    secret TEXT,
    approved BOOLEAN NOT NULL
);

-- What a person agreed to is the token, and its access tokens go with it. `digest` is that of the one code or refresh
-- token that can be used next. It is a code for as long as there is a PKCE challenge.
-- `previous` is the digest of the refresh token before, which was used at `rotated_at`.
CREATE TABLE connections (
    token_id BIGINT PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
    client_id {key} NOT NULL,
    redirect_uri TEXT,
    challenge TEXT,
    digest {key} NOT NULL,
    previous {key},
    rotated_at BIGINT
);
ALTER TABLE tokens ADD COLUMN agent TEXT;

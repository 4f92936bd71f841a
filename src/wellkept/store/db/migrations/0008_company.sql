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
CREATE TABLE connections (
    token_id BIGINT PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
    client_id {key} NOT NULL,
    redirect_uri TEXT,
    challenge TEXT,
    digest {key} NOT NULL
);
ALTER TABLE tokens ADD COLUMN agent TEXT;

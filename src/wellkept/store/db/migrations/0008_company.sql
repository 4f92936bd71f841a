-- A person as an OpenID Connect provider knows them.
CREATE TABLE sign_ons (
    id {id},
    principal_id BIGINT NOT NULL REFERENCES principals,
    issuer {key} NOT NULL,
    subject {key} NOT NULL,
    UNIQUE (issuer, subject)
);
ALTER TABLE tokens ADD COLUMN sign_on_id BIGINT REFERENCES sign_ons ON DELETE CASCADE;
ALTER TABLE tokens ADD COLUMN agent TEXT;

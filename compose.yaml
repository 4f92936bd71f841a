# Set WELLKEPT_DATABASE_PASSWORD, run `docker compose up -d`, and find the sign-in link in `docker compose logs server`.
name: wellkept

services:
  server:
    build: .
    environment:
      WELLKEPT_DATABASE_URL: postgresql://wellkept@database/wellkept
      # Apart from the address, so that no character in it needs escaping.
      PGPASSWORD: &password ${WELLKEPT_DATABASE_PASSWORD:?choose a password for the database}
      WELLKEPT_URL: ${WELLKEPT_URL:-http://127.0.0.1:${WELLKEPT_PORT:-8765}}
      WELLKEPT_EMBEDDINGS: ${WELLKEPT_EMBEDDINGS:-}
      WELLKEPT_WEBHOOK_NETWORKS: ${WELLKEPT_WEBHOOK_NETWORKS:-}
      WELLKEPT_CAPTURE_URL: ${WELLKEPT_CAPTURE_URL:-}
      WELLKEPT_CAPTURE_API: ${WELLKEPT_CAPTURE_API:-}
      WELLKEPT_CAPTURE_MODEL: ${WELLKEPT_CAPTURE_MODEL:-}
      WELLKEPT_CAPTURE_KEY: ${WELLKEPT_CAPTURE_KEY:-}
      WELLKEPT_CAPTURE_DAILY_LIMIT: ${WELLKEPT_CAPTURE_DAILY_LIMIT:-}
      WELLKEPT_CAPTURE_TIMEOUT: ${WELLKEPT_CAPTURE_TIMEOUT:-}
      WELLKEPT_OIDC_ISSUER: ${WELLKEPT_OIDC_ISSUER:-}
      WELLKEPT_OIDC_CLIENT_ID: ${WELLKEPT_OIDC_CLIENT_ID:-}
      WELLKEPT_OIDC_CLIENT_SECRET: ${WELLKEPT_OIDC_CLIENT_SECRET:-}
      WELLKEPT_OIDC_DOMAINS: ${WELLKEPT_OIDC_DOMAINS:-}
      WELLKEPT_OIDC_GROUPS: ${WELLKEPT_OIDC_GROUPS:-}
      WELLKEPT_OIDC_ROLES: ${WELLKEPT_OIDC_ROLES:-}
      WELLKEPT_OIDC_LASTS: ${WELLKEPT_OIDC_LASTS:-}
      WELLKEPT_OIDC_GROUPS_CLAIM: ${WELLKEPT_OIDC_GROUPS_CLAIM:-}
      WELLKEPT_OIDC_SCOPES: ${WELLKEPT_OIDC_SCOPES:-}
      WELLKEPT_PASSWORDS: ${WELLKEPT_PASSWORDS:-}
      WELLKEPT_OAUTH_CLIENT_DOCUMENTS: ${WELLKEPT_OAUTH_CLIENT_DOCUMENTS:-}
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1} # the proxy, as the container sees it
      LOGNAME: ${WELLKEPT_OWNER:-admin}
    ports:
      - ${WELLKEPT_BIND:-127.0.0.1}:${WELLKEPT_PORT:-8765}:8765
    volumes:
      - home:/data # holds secrets.key, which no backup does
      - models:/models
    depends_on:
      database:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  database:
    image: pgvector/pgvector:pg18 # postgres:18 will do for a new volume; an older one has the extension
    environment:
      POSTGRES_USER: wellkept
      POSTGRES_DB: wellkept
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wellkept]
      interval: 5s
      timeout: 5s
      retries: 12
    restart: unless-stopped

volumes:
  database:
  home:
  models:

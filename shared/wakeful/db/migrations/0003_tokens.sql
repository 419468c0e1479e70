-- Revoking a token deletes its row. WAKEFUL_TOKEN has none.
CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    digest bytea NOT NULL UNIQUE,
    read_only boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- What a browser holds in a token's stead: a one-use code, and then a session.
CREATE TABLE sign_ins (
    digest bytea PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('code', 'session')),
    -- NULL is WAKEFUL_TOKEN.
    token bigint REFERENCES tokens ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

-- Text without case or French accents. `lower` knows only ASCII in some locales.
CREATE FUNCTION folded(text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT translate(lower($1), 'ÀÂÇÉÈÊËÎÏÔÙÛÜŒàâçéèêëîïôùûü’', 'aaceeeeiiouuuœaaceeeeiiouuu''')
$$;

-- Jobs are the queue. A worker's every write names its `fence`, which each claim raises.
CREATE TABLE jobs (
    id              uuid PRIMARY KEY,
    status          text NOT NULL DEFAULT 'queued'
                    CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    priority        integer NOT NULL DEFAULT 0,
    title           text,
    external_id     text,
    searched        text GENERATED ALWAYS AS (folded(coalesce(title, '') || ' ' || coalesce(external_id, ''))) STORED,
    submitted_by    text,
    feed            text,
    parent_id       uuid,
    -- The job that recognised the programme, where this one is a recaption.
    root_id         uuid,
    idempotency_key text,
    fingerprint     bytea,
    -- The two long options stand apart, so that a list of jobs never reads them.
    options         jsonb NOT NULL DEFAULT '{}',
    vocabulary      text,
    script          text,
    media_url       text,
    -- Professional subtitles, as the file came.
    reference       bytea,
    reference_url   text,
    split           jsonb,
    pairing         jsonb,
    callback_url    text,
    deliver         text NOT NULL CHECK (deliver IN ('on_success', 'on_approval')) DEFAULT 'on_success',
    -- The stored programme, until it expires.
    media_id        uuid,
    media_bytes     bigint,
    transcribed     boolean NOT NULL DEFAULT false,
    -- The latest revision of the subtitles.
    revision        integer,
    -- The latest one that was approved.
    approved_revision integer CHECK (approved_revision <= revision),
    duration        double precision,
    models          jsonb NOT NULL DEFAULT '{}',
    -- Why the job ended without subtitles or, while it is queued, why it waits to be tried again.
    error           jsonb,

    fence           integer NOT NULL DEFAULT 0,
    attempts        integer NOT NULL DEFAULT 0,
    failures        integer NOT NULL DEFAULT 0,
    crashes         integer NOT NULL DEFAULT 0,
    lease_until     timestamptz,
    stage           text NOT NULL DEFAULT 'queued',
    fraction        real NOT NULL DEFAULT 0,
    seconds_left    real,

    created_at      timestamptz NOT NULL DEFAULT now(),
    run_at          timestamptz NOT NULL DEFAULT now(),
    started_at      timestamptz,
    finished_at     timestamptz,

    CHECK ((status = 'running') = (lease_until IS NOT NULL)),
    CHECK ((status IN ('queued', 'running')) = (finished_at IS NULL)),
    CHECK ((status = 'succeeded') = (revision IS NOT NULL)),
    CHECK (status NOT IN ('failed', 'cancelled') OR error IS NOT NULL)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

CREATE INDEX jobs_queue ON jobs ((-priority), id) INCLUDE (priority) WHERE status = 'queued';
CREATE INDEX jobs_by_age ON jobs (created_at, id);
CREATE INDEX jobs_by_status ON jobs (status, created_at, id);
CREATE INDEX jobs_by_approval ON jobs ((coalesce(approved_revision, 0) = revision), created_at, id);
CREATE INDEX jobs_by_genre ON jobs ((options ->> 'genre'), created_at, id);
CREATE INDEX jobs_by_external_id ON jobs (external_id, created_at, id) WHERE external_id IS NOT NULL;
CREATE INDEX jobs_by_feed ON jobs (feed, created_at, id) WHERE feed IS NOT NULL;
CREATE INDEX jobs_by_parent ON jobs (parent_id, created_at, id) WHERE parent_id IS NOT NULL;
CREATE INDEX jobs_with_media ON jobs (finished_at) WHERE media_id IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_idempotency_key ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;

-- A checkpoint's JSON grows with the programme, so a row holds only what replaces it from one byte on.
CREATE TABLE checkpoints (
    job_id     uuid   NOT NULL REFERENCES jobs ON DELETE CASCADE,
    first_byte bigint NOT NULL CHECK (first_byte >= 0),
    body       bytea  NOT NULL,
    PRIMARY KEY (job_id, first_byte)
);

-- These two hold JSON as text: Postgres never looks inside, and jsonb refuses some of what JSON allows.
CREATE TABLE transcripts (
    job_id uuid PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    body   text NOT NULL
);

CREATE TABLE revisions (
    job_id      uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number      integer NOT NULL CHECK (number > 0),
    body        text NOT NULL,
    author      text,
    created_at  timestamptz NOT NULL DEFAULT now(),
    approved_by text,
    approved_at timestamptz,
    PRIMARY KEY (job_id, number),
    CHECK ((approved_by IS NULL) = (approved_at IS NULL))
);

-- A job's training pairs, one a line, under the summary that holds their format's version.
CREATE TABLE pairs (
    job_id    uuid PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    -- These four are in the summary too. They stand apart to choose the next programme's split by.
    programme uuid NOT NULL,
    genre     text NOT NULL,
    split     jsonb NOT NULL,
    sketch    bigint[] NOT NULL,
    summary   text NOT NULL,
    body      text NOT NULL,
    made_at   timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX pairs_by_programme ON pairs (programme);
CREATE INDEX pairs_by_sketch ON pairs USING gin (sketch);

-- A small copy of a job's programme for reviewers, from when it is owed until the programme goes.
CREATE TABLE previews (
    job_id    uuid PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    status    text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'ready', 'failed')),
    -- When a reviewer first waited for it.
    wanted_at timestamptz,
    -- Pushed back for as long as a worker is making it.
    due_at    timestamptz NOT NULL DEFAULT now(),
    fence     integer NOT NULL DEFAULT 0,
    failures  integer NOT NULL DEFAULT 0,
    fraction  real NOT NULL DEFAULT 0,
    error     text,
    file_id   uuid,
    bytes     bigint,
    waveform  bytea,
    CHECK ((status = 'ready') = (file_id IS NOT NULL))
);

CREATE INDEX previews_pending ON previews (wanted_at, job_id) WHERE status = 'pending';

CREATE TABLE deliveries (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    job_id     uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
    event      text NOT NULL CHECK (event IN ('job.succeeded', 'job.failed', 'job.cancelled')),
    revision   integer,
    url        text NOT NULL,
    -- A sender limits its open requests to each of these two.
    origin     text GENERATED ALWAYS AS (substring(url FROM '^[^/]*//[^/]*')) STORED,
    endpoint   text GENERATED ALWAYS AS (split_part(url, '?', 1)) STORED,
    media_type text NOT NULL DEFAULT 'application/problem+json',
    body       text NOT NULL,
    status     text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed', 'superseded')),
    fence      integer NOT NULL DEFAULT 0,
    failures   integer NOT NULL DEFAULT 0,
    history    jsonb NOT NULL DEFAULT '[]',
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    due_at     timestamptz DEFAULT now(),
    CHECK ((status = 'pending') = (due_at IS NOT NULL))
);

CREATE INDEX deliveries_by_job ON deliveries (job_id, created_at);
CREATE INDEX deliveries_due ON deliveries (due_at) WHERE status = 'pending';

-- Stored files that no job owns: uploads under way, and programmes on their way out.
-- A file is listed here before its first byte is written, so none can be forgotten.
CREATE TABLE loose_files (
    id           uuid PRIMARY KEY,
    multipart_id text,
    -- Once condemned, a file can no longer become a job's.
    condemned    boolean NOT NULL DEFAULT true,
    due_at       timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE api_keys (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name       text NOT NULL,
    hash       bytea NOT NULL UNIQUE,
    scopes     text[] NOT NULL CHECK (scopes <@ ARRAY['submit', 'read', 'review', 'admin']),
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE UNIQUE INDEX api_keys_by_name ON api_keys (name) WHERE revoked_at IS NULL;

-- Sign-ins to the dashboard. One is worth only what its key is still worth.
CREATE TABLE sessions (
    hash       bytea PRIMARY KEY,
    key_hash   bytea NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE secrets (
    name  text PRIMARY KEY,
    value text NOT NULL
);

CREATE TABLE feeds (
    name      text PRIMARY KEY,
    -- Here so that any worker can fetch and deliver for the feed. It goes to these origins only.
    token     text,
    origins   text[] NOT NULL,
    polled_at timestamptz NOT NULL DEFAULT now()
);

-- An item stays seen after its job is deleted.
CREATE TABLE feed_items (
    feed    text NOT NULL,
    item_id text NOT NULL,
    PRIMARY KEY (feed, item_id)
);

CREATE TABLE workers (
    id          uuid PRIMARY KEY,
    slots       integer NOT NULL,
    alive_until timestamptz NOT NULL
);

-- Whether some worker is not recognising.
CREATE FUNCTION a_worker_is_free() RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT (SELECT count(*) FROM jobs WHERE status = 'running' AND NOT transcribed)
         < (SELECT coalesce(sum(slots), 0) FROM workers WHERE alive_until > now())
$$;

-- Totals for /metrics, so that any API process can report on workers elsewhere.
CREATE TABLE counters (
    name  text NOT NULL,
    label text NOT NULL,
    value double precision NOT NULL,
    PRIMARY KEY (name, label)
);

CREATE FUNCTION free_preview() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO loose_files (id) VALUES (OLD.file_id);
    RETURN NULL;
END $$;

CREATE TRIGGER free AFTER DELETE ON previews
    FOR EACH ROW WHEN (OLD.file_id IS NOT NULL) EXECUTE FUNCTION free_preview();

CREATE FUNCTION wake_workers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('cartouche', '');
    RETURN NULL;
END $$;

CREATE TRIGGER wake AFTER INSERT OR UPDATE OF status ON jobs
    FOR EACH ROW WHEN (NEW.status = 'queued') EXECUTE FUNCTION wake_workers();
CREATE TRIGGER wake AFTER INSERT OR UPDATE OF status ON deliveries
    FOR EACH ROW WHEN (NEW.status = 'pending') EXECUTE FUNCTION wake_workers();
CREATE TRIGGER wake AFTER INSERT ON previews
    FOR EACH ROW EXECUTE FUNCTION wake_workers();
CREATE TRIGGER wake AFTER INSERT ON loose_files
    FOR EACH ROW WHEN (NEW.condemned) EXECUTE FUNCTION wake_workers();

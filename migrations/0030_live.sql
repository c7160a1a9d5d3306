-- Null for a job whose programme is a file. Once its stream has ended, a live job is captioned like any other.
ALTER TABLE jobs ADD live text CHECK (live IN ('on_air', 'ended'));

ALTER TABLE jobs DROP step;
ALTER TABLE jobs ADD step text NOT NULL GENERATED ALWAYS AS (CASE
    WHEN live = 'on_air' THEN 'live'
    WHEN live = 'ended' THEN 'caption'
    WHEN reference IS NULL AND reference_url IS NOT NULL THEN 'fetch'
    WHEN NOT transcribed AND media_id IS NULL AND media_url IS NOT NULL THEN 'fetch'
    WHEN transcribed OR is_text THEN 'caption'
    ELSE 'recognise'
END) STORED;

CREATE INDEX jobs_queue_by_step ON jobs (step, (-priority), id) WHERE status = 'queued';

-- How many of a process's slots may follow a live stream.
ALTER TABLE workers ADD channels integer NOT NULL DEFAULT 0;

CREATE OR REPLACE FUNCTION idle_workers() RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT greatest(0, (SELECT coalesce(sum(slots), 0) FROM workers WHERE alive_until > now())
                     - (SELECT count(*) FROM jobs WHERE status = 'running' AND step IN ('recognise', 'live')))
$$;

-- Where a stream stood at its latest update, for the worker that takes over. Each `body` below is JSON.
CREATE TABLE live_states (
    job_id   uuid PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    updates  bigint NOT NULL,
    body     text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now()
);

-- The words that each update settled, until they are joined into the Transcript.
CREATE TABLE live_passages (
    job_id uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number bigint NOT NULL,
    body   text NOT NULL,
    PRIMARY KEY (job_id, number)
);

-- What went out, numbered from 1. Only a cue has times.
CREATE TABLE live_events (
    job_id    uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number    bigint NOT NULL,
    name      text NOT NULL,
    body      text NOT NULL,
    cue_start double precision,
    cue_end   double precision,
    PRIMARY KEY (job_id, number)
);

CREATE INDEX live_cues ON live_events (job_id, cue_end) WHERE cue_end IS NOT NULL;

-- The latest segments of the subtitle playlist.
CREATE TABLE live_segments (
    job_id   uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
    sequence bigint NOT NULL,
    body     text NOT NULL,
    PRIMARY KEY (job_id, sequence)
);

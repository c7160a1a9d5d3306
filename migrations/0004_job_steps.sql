-- The programme is a Transcript or a subtitle file, and needs no recognition.
-- Until a media_url is fetched, this is a guess from its extension.
ALTER TABLE jobs ADD is_text boolean NOT NULL DEFAULT false;

-- What the job needs next. Each step has its own workers, so that none waits for another.
ALTER TABLE jobs ADD step text NOT NULL GENERATED ALWAYS AS (CASE
    WHEN reference IS NULL AND reference_url IS NOT NULL THEN 'fetch'
    WHEN NOT transcribed AND media_id IS NULL AND media_url IS NOT NULL THEN 'fetch'
    WHEN transcribed OR is_text THEN 'caption'
    ELSE 'recognise'
END) STORED;

CREATE INDEX jobs_queue_by_step ON jobs (step, (-priority), id) WHERE status = 'queued';

DROP FUNCTION a_worker_is_free;

-- How many living workers are not recognising.
CREATE FUNCTION idle_workers() RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT greatest(0, (SELECT coalesce(sum(slots), 0) FROM workers WHERE alive_until > now())
                     - (SELECT count(*) FROM jobs WHERE status = 'running' AND step = 'recognise'))
$$;

ALTER TABLE loose_files RENAME TO orphan_files;

CREATE OR REPLACE FUNCTION free_preview() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO orphan_files (id) VALUES (OLD.file_id);
    RETURN NULL;
END $$;

-- The profile and the genre that jobs were made with. Jobs with the same ones share a row.
CREATE TABLE job_settings (
    hash bytea PRIMARY KEY,
    body jsonb NOT NULL
);

ALTER TABLE jobs
    -- Null for a job from before this migration, until a process can read the files that it names.
    ADD settings_hash bytea REFERENCES job_settings,
    -- The API key that made the job. The key in the configuration has the nil id.
    ADD submitter_id uuid;

-- A key's name can be used again once it is revoked. Only these jobs can be replayed, cancelled or retried.
UPDATE jobs SET submitter_id = coalesce(
    (SELECT id FROM api_keys WHERE name = submitted_by AND api_keys.created_at <= jobs.created_at
     ORDER BY api_keys.created_at DESC LIMIT 1),
    '00000000-0000-0000-0000-000000000000')
WHERE submitted_by IS NOT NULL AND (idempotency_key IS NOT NULL OR status <> 'succeeded');

DROP INDEX jobs_by_idempotency_key;
CREATE UNIQUE INDEX jobs_by_idempotency_key ON jobs (submitter_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX jobs_without_settings ON jobs (id) WHERE settings_hash IS NULL;
CREATE INDEX jobs_by_root ON jobs (root_id) WHERE root_id IS NOT NULL;

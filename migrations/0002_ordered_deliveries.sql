-- A stream is the deliveries of one programme to one URL. They are sent one at a time, in order of `sequence`.
-- Whatever changes a stream's deliveries locks its row here first.
CREATE TABLE delivery_streams (
    id                 bytea PRIMARY KEY,
    -- The highest sequence number given so far.
    sequence           bigint NOT NULL DEFAULT 0,
    -- The newest subtitles that were queued.
    subtitles_job      uuid,
    subtitles_sequence bigint,
    -- The newest subtitles that the receiver accepted.
    held_job           uuid,
    held_revision      integer,
    held_sequence      bigint,
    -- The delivery whose request is open, and when its sender is taken for dead.
    sending            uuid,
    sending_until      timestamptz,
    -- From the receiver's Retry-After.
    paused_until       timestamptz
);

-- Jobs are of one programme if they have the same external id or, with none, are recaptions of the same job.
CREATE FUNCTION delivery_stream(external_id text, root_id uuid, job_id uuid, url text) RETURNS bytea
LANGUAGE sql STABLE AS $$
    SELECT sha256(convert_to(url || ' ' || coalesce('id ' || external_id, coalesce(root_id, job_id)::text), 'UTF8'))
$$;

ALTER TABLE deliveries ADD stream bytea, ADD sequence bigint;

UPDATE deliveries d SET stream = delivery_stream(external_id, root_id, jobs.id, d.url),
                        sequence = extract(epoch FROM d.created_at) * 1000000
FROM jobs WHERE jobs.id = d.job_id;

INSERT INTO delivery_streams (id, sequence, subtitles_job, subtitles_sequence, held_job, held_revision, held_sequence)
SELECT stream, newest, queued.job_id, queued.sequence, held.job_id, held.revision, held.sequence
FROM (SELECT stream, max(sequence) AS newest FROM deliveries GROUP BY stream) streams
LEFT JOIN (SELECT DISTINCT ON (stream) stream, job_id, sequence FROM deliveries
           WHERE revision IS NOT NULL ORDER BY stream, sequence DESC) queued USING (stream)
-- Deliveries used to arrive in any order, so the receiver holds the one that was tried last.
LEFT JOIN (SELECT DISTINCT ON (stream) stream, job_id, revision, sequence FROM deliveries
           WHERE revision IS NOT NULL AND status = 'delivered'
           ORDER BY stream, (history -> -1 ->> 'at')::timestamptz DESC) held USING (stream);

UPDATE deliveries d SET status = 'superseded', due_at = NULL FROM delivery_streams s
WHERE s.id = d.stream AND d.status = 'pending' AND d.sequence < s.held_sequence
  AND d.media_type <> 'application/x-ndjson';

ALTER TABLE deliveries ALTER stream SET NOT NULL, ALTER sequence SET NOT NULL,
    ADD FOREIGN KEY (stream) REFERENCES delivery_streams;

CREATE INDEX deliveries_by_stream ON deliveries (stream, sequence);
CREATE INDEX deliveries_undelivered ON deliveries (status, job_id) WHERE status <> 'delivered';

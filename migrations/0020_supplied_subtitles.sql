-- Subtitles that came with a job, to be checked as they are or conformed to its speech.
CREATE TABLE supplied_subtitles (
    job_id  uuid PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    -- Subtitles JSON.
    body    text NOT NULL,
    conform boolean NOT NULL,
    -- The cues that conforming left out, as a JSON array.
    removed text NOT NULL DEFAULT '[]'
);

-- What reviewers did to a job's first draft, as of its latest approved revision.
CREATE TABLE reviews (
    job_id        uuid PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    revision      integer NOT NULL,
    genre         text NOT NULL,
    words         bigint NOT NULL,
    changed_words bigint NOT NULL CHECK (changed_words BETWEEN 0 AND words),
    cues          bigint NOT NULL,
    changed_cues  bigint NOT NULL CHECK (changed_cues BETWEEN 0 AND cues),
    -- The marks on the six criteria, by name.
    rating        jsonb,
    -- The job's series, folded, and the corrected names and speakers' colours that its next programmes are offered.
    series        text,
    memory        jsonb NOT NULL,
    reviewed_at   timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX reviews_by_series ON reviews (series, reviewed_at) WHERE series IS NOT NULL;

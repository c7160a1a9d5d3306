-- The terms that a translation must use. Like `vocabulary`, they are too long to keep in `options`.
ALTER TABLE jobs ADD COLUMN terms text;

-- What the operator's language model answered, so that a retry or a recaption does not ask again.
CREATE TABLE language_model_answers (
    job_id   uuid NOT NULL REFERENCES jobs ON DELETE CASCADE,
    -- The hash of the configured model, the instructions, the sentence and its context.
    question bytea NOT NULL,
    model    text NOT NULL,
    answer   text NOT NULL,
    PRIMARY KEY (job_id, question)
);

-- The step for which the job was last claimed. A worker that recognises a job keeps it while its step is `caption`.
ALTER TABLE jobs ADD claimed_for text;

//! What can be done to a job, and by whom.

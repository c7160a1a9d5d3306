//! Postgres and object storage. All SQL is here.

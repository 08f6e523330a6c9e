//! The integration tests, which are compiled into one binary to reduce link time.

mod agents;
mod continuity;
mod freshness;
mod graph;
mod grep;
mod languages;
mod prepare;
mod repo;
mod scan;
mod search;
mod secrets;
mod team;
mod transfer;
mod walking;

//! Transfers the event log between clones, and imports the data of other tools.
//!
//! Every transfer is a merge, so transfers are idempotent and commutative. `docs/bundle-format.md`
//! specifies the format.

pub mod bundle;
mod counts;
pub mod disk;
mod encryption;
mod export;
mod import;
mod importers;
mod merge;
mod remote;
mod sync;

pub use self::counts::TransferCounts;
pub use self::encryption::EncryptionKeys;
pub use self::export::BundleExporter;
pub use self::import::{BundleImporter, ImportSummary};
pub use self::merge::MergeOptions;
pub use self::sync::{SyncOptions, sync_with_remote};

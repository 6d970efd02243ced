//! From differences to the mistakes that made them.
//!
//! The differences propose mistakes, and a search keeps those under which replay gives the stored
//! rows. What no replay gives is named from its description alone, and is not confirmed.

pub mod catalogue;
mod cause;
mod clues;
mod cost;
mod diagnose;
mod evidence;
pub mod extract;
mod keys;
mod particulars;
mod propose;
mod readings;
mod scenario;
mod screening;
mod search;
mod set_apart;
mod signs;
mod symptoms;
pub mod what_if;

pub use cause::{Cause, CauseKind, Example};
pub use cost::Cost;
pub use diagnose::{attribute, diagnose, examine};

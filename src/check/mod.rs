//! Finds faults, explains them by simulation, and works out the repair. No I/O.

mod audit;
mod cause;
mod compare;
mod cost;
mod diagnose;
mod evidence;
mod finding;
mod needless;
mod propose;
mod repair;
mod search;
mod spelling;
mod structure;
mod symptoms;

pub use audit::Audit;
pub use cause::{Cause, CauseKind};
pub use compare::{agrees, differences, differences_from_replay};
pub use cost::Cost;
pub use diagnose::{attribute, diagnose};
pub use finding::{Finding, Kind, Kinds};
pub use repair::{Mend, Obstacle, mend};
pub use structure::faults;

//! Finds faults, describes them, explains them by simulation, and works out the repair. No I/O.

mod alone;
mod audit;
pub mod causes;
mod compare;
mod describe;
mod finding;
mod needless;
mod repair;
mod spelling;
mod structure;

pub use alone::quiet_days;
pub use audit::Audit;
pub use causes::{Cause, CauseKind, Cost, attribute, diagnose, examine};
pub use compare::{agrees, differences, differences_from_replay};
pub use describe::{Difference, Sort};
pub use finding::{Finding, Kind, Kinds};
pub use repair::{Mend, Obstacle, mend};
pub use structure::faults;

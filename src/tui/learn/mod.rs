//! The lessons: captions and tasks over the real explorer, kept as data and judged by the engine.

mod course;
mod invent;
mod script;

pub use course::Course;
#[cfg(test)]
pub use script::{LESSONS, Probe};

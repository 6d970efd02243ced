//! Files to rows: folder layouts, a module per format, and the scan that they all feed.

mod blocks;
mod clock;
mod columnar;
mod compressed;
mod console;
mod content;
pub mod dated;
mod day_memo;
mod edges;
mod habits;
mod input;
pub mod layout;
pub mod limits;
mod progress;
mod scan;
mod separators;
mod shape;
mod sniff;
mod split;

pub use blocks::{Job, load};
pub use clock::{Clock, Oddity, Tally};
pub use columnar::is_guarding;
pub use habits::{Habit, Habits, Stop};
pub use input::{Input, Options, Sample};
pub use progress::Progress;
pub use scan::{Dating, Deletes, Focus, Interest, Keep, Reading};
pub use shape::{Shape, Take};

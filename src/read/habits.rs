//! What a table's files turn out to do that their first lines cannot show.
//!
//! The first `\N` or `\"` may be a million rows in, or in another part. Whichever block meets it
//! stops the load, and the load starts again with that habit applied to every file of the kind.

use crate::table::{Dialect, Quoting};
use crate::words::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    Null(&'static str),
    Quoting(Quoting),
}

/// Files are of one kind if they have the same delimiter and all have a header, or none has.
pub type Kind = (u8, bool);

/// Why reading stopped.
#[derive(Debug)]
pub enum Stop {
    Failed(Error),
    Learned(Kind, Habit),
    /// The text ended within the quotes opened on this line.
    OpenQuote(u32),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Habits(Vec<(Kind, Habit)>);

impl Habits {
    /// Returns whether the habit is new.
    pub fn learn(&mut self, kind: Kind, habit: Habit) -> bool {
        let is_new = !self.0.contains(&(kind, habit));
        if is_new {
            self.0.push((kind, habit));
        }
        is_new
    }

    pub fn apply(&self, kind: Kind, dialect: &mut Dialect) {
        for (_, habit) in self.0.iter().filter(|(known, _)| *known == kind) {
            match *habit {
                // Where `\N` is NULL, `NULL` is text.
                Habit::Null(_) if dialect.null.as_deref() == Some("\\N") => {}
                Habit::Null(word) => dialect.null = Some(word.into()),
                Habit::Quoting(_) if dialect.quoting == Quoting::Escapes => {}
                Habit::Quoting(quoting) => dialect.quoting = quoting,
            }
        }
    }
}

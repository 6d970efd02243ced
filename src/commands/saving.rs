//! Saves what the explorer shows, under the guards of the commands that give the same rows.

use std::path::Path;

use super::{Allow, Dataset, NewHistory, output_form};
use crate::merge::{Cursor, RunId};
use crate::query::When;
use crate::sink::atomic;
use crate::source::Need;
use crate::table::{Instant, KeyId, Version};
use crate::words::Result;

/// Whose rows are on screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    Stored,
    Replayed,
    /// A what-if or a repair, which is what was asked for however it comes out.
    Imagined,
}

impl Dataset {
    /// Writes the table once `run` is merged, or with `as_of` only the rows that are valid then.
    /// `chain` adds a key's versions.
    pub(crate) fn save_shown(
        &self,
        path: &Path,
        (shown, run): (Shown, RunId),
        as_of: Option<Instant>,
        chain: impl Fn(KeyId, &mut Cursor, &mut Vec<Version>) + Send + Sync,
    ) -> Result<()> {
        let calendar = &self.zipper.calendar;
        let last = calendar.step(run).map_or(Instant::OPEN, |step| step.date);
        self.confirm_not_input(path)?;
        self.confirm_dates()?;
        self.confirm_no_doubt_at(When::at(as_of.unwrap_or(calendar.last_instant(run))))?;
        match shown {
            Shown::Stored if Some(run) > calendar.last_merged() && calendar.has_partition(run) => {
                let (_, rewrite, _) =
                    self.merge_proved(last..=last, &Need::Everything, Allow::default())?;
                if as_of.is_none() {
                    return NewHistory::in_key_order(self, &rewrite).save_as(path, None);
                }
            }
            Shown::Replayed if as_of.is_none() => {
                return self.replay(last, Allow::default())?.history().save_as(path, None);
            }
            Shown::Replayed => drop(self.confirm_replay(last, Allow::default())?),
            Shown::Stored | Shown::Imagined => {}
        }
        let stream = self.stream(|key, cursor, out| {
            let known = out.len();
            chain(key, cursor, out);
            let is_left_out = |version: &mut Version| {
                as_of.is_some_and(|at| !When::at(at).selects(self.table(), version))
            };
            out.extract_if(known.., is_left_out).for_each(drop);
        });
        let form = output_form(path, None, as_of.is_none().then_some(self))?;
        atomic::file(path, self.model_path(), |file| stream.write(&form, file))
    }
}

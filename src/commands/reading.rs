//! Loads what a question about some times needs, and refuses one that the rows cannot answer.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Allow, Dataset, OpenTable};
use crate::query::{Terms, When};
use crate::source::{Interest, Need, OnDates, Progress};
use crate::table::{Chunk, Instant, KeyId, RowId};
use crate::words::{Result, Text};

/// Which of the rows that are valid at some times are loaded.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// All, to be printed whole.
    Valid,
    /// All, to be compared.
    Compared,
    /// To be compared, less those that are valid at all the times.
    Changing,
}

impl OpenTable {
    /// Loads the rows that are valid at a time.
    pub(crate) fn load_as_of(
        self: &Arc<Self>,
        when: When,
        terms: &Terms,
        progress: &Progress,
    ) -> Result<Dataset> {
        self.load_at([when], terms, Wanted::Valid, progress)
    }

    /// Loads the rows in which two times can differ.
    pub(crate) fn load_diff(
        self: &Arc<Self>,
        times: [When; 2],
        terms: &Terms,
        progress: &Progress,
    ) -> Result<Dataset> {
        let changing = self.load_at(times, terms, Wanted::Changing, progress)?;
        if !changing.lacks_steady_rows(times) {
            return Ok(changing);
        }
        drop(changing);
        self.load_at(times, terms, Wanted::Compared, progress)
    }

    fn load_at<const N: usize>(
        self: &Arc<Self>,
        times: [When; N],
        terms: &Terms,
        wanted: Wanted,
        progress: &Progress,
    ) -> Result<Dataset> {
        let (convention, is_in_doubt) =
            (&self.learned.job.convention, self.learned.has_unknown_ends());
        let (soonest, latest) = convention.lag_of_ends(is_in_doubt);
        // For each time, the last start that is valid then, and after which written end a row may
        // be valid and is so for certain.
        let bounds =
            times.map(When::bounds).map(|(first, last)| (last, first - latest, first - soonest));
        // What happened to a key shows only in its whole chain.
        let needs_all = !terms.happenings.is_empty();
        let skips_steady = wanted == Wanted::Changing && !is_in_doubt && !needs_all;
        let focus = OnDates(move |start: Instant, end: Instant| {
            let (mut is_wanted, mut is_steady) = (needs_all, skips_steady);
            for (last_start, maybe_after, surely_after) in bounds {
                is_wanted |= (start <= last_start) & (end > maybe_after);
                is_steady &= (start <= last_start) & (end > surely_after);
            }
            Interest { keeps: is_wanted & !is_steady, traces: is_steady }
        });
        // A diff prints no dates, and takes each key from the index.
        let need = if wanted != Wanted::Valid && terms.is_empty() {
            Need::Attributes(&focus)
        } else {
            Need::Stored(&focus)
        };
        let dataset = self.load(need, progress)?;
        times.into_iter().try_for_each(|when| dataset.confirm_answerable(when))?;
        Ok(dataset)
    }
}

impl Dataset {
    /// Makes sure that the stored rows can be read, or the replay where there are none. Returns
    /// what the user should hear.
    pub(crate) fn confirm_readable(&self) -> Result<Vec<Text>> {
        let confirm = || {
            self.opened.confirm_not_emptied()?;
            self.confirm_dates()?;
            if self.has_history() {
                return Ok(Vec::new());
            }
            self.confirm_replay(Instant::OPEN, Allow { gaps: true, ..Allow::default() })
        };
        self.readable.get_or_init(confirm).clone()
    }

    /// Fails if the rows cannot be read, or which are valid at a time depends on an assumption.
    pub(super) fn confirm_answerable(&self, when: When) -> Result<()> {
        self.confirm_readable()?;
        self.confirm_no_doubt_at(when)
    }

    /// A row that is valid at both times is no difference, so a diff need not load it, unless its
    /// key seems to come or go. Only a broken chain can have both.
    fn lacks_steady_rows(&self, [from, to]: [When; 2]) -> bool {
        let table = self.table();
        if self.tally.traces.is_empty() {
            return false;
        }
        // In key order, a byte for each row is far quicker to look up than the row.
        let sides_of = |(number, chunk): (usize, &Chunk)| {
            let sides = |position: usize| {
                let version = table.version(RowId::new(number, position));
                u8::from(from.selects(table, &version)) | u8::from(to.selects(table, &version)) << 1
            };
            (0..chunk.len()).map(sides).collect()
        };
        let sides: Vec<Vec<u8>> = table.rows.chunks.par_iter().enumerate().map(sides_of).collect();
        let is_one_sided = |key: &KeyId| {
            let each = table.index.rows(*key).iter().map(|row| sides[row.chunk()][row.position()]);
            each.fold(0, |all, own| all | own).count_ones() == 1
        };
        let hashes = table.map_batches(|batch| {
            let keys: Vec<KeyId> = batch.map(KeyId).filter(is_one_sided).collect();
            table.rows.warm_keys(keys.iter().map(|key| table.index.rows(*key)[0]));
            keys.into_iter().map(|key| table.key(key).rough_hash().0).collect::<Vec<_>>()
        });
        let hashes = foldhash::HashSet::from_iter(hashes.concat());
        self.tally.traces.par_iter().any(|traces| traces.iter().any(|trace| hashes.contains(trace)))
    }
}

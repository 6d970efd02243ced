//! Loads what a question about some times needs, and refuses one that the rows cannot answer.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Allow, Dataset, OpenTable};
use crate::query::{Terms, When};
use crate::source::{Interest, Need, OnDates, Progress};
use crate::table::Instant;
use crate::words::{Result, Text};

/// An end that is only assumed to be exclusive may be a tick later, and the longest tick is a year.
const LONGEST_TICK: i64 = 366 * Instant::DAY;

impl OpenTable {
    /// Loads the rows that are valid at a time.
    pub(crate) fn load_as_of(
        self: &Arc<Self>,
        when: When,
        terms: &Terms,
        progress: &Progress,
    ) -> Result<Dataset> {
        self.load_at([when], terms, false, progress)
    }

    /// Loads the rows in which two times can differ.
    pub(crate) fn load_diff(
        self: &Arc<Self>,
        times: [When; 2],
        terms: &Terms,
        progress: &Progress,
    ) -> Result<Dataset> {
        let changing = self.load_at(times, terms, true, progress)?;
        if !changing.lacks_steady_rows(times) {
            return Ok(changing);
        }
        drop(changing);
        self.load_at(times, terms, false, progress)
    }

    /// With `skips_steady`, rows that are valid at all the times are passed over.
    fn load_at<const N: usize>(
        self: &Arc<Self>,
        times: [When; N],
        terms: &Terms,
        skips_steady: bool,
        progress: &Progress,
    ) -> Result<Dataset> {
        let convention = self.learned.job.convention.clone();
        let doubt = if self.learned.has_unknown_ends() { LONGEST_TICK } else { 0 };
        let (bounds, skips_steady) = (times.map(When::bounds), skips_steady && doubt == 0);
        // What happened to a key shows only in its whole chain.
        let needs_all = !terms.happenings.is_empty();
        let focus = OnDates(move |start: Instant, written_end: Instant| {
            let end = Instant(convention.half_open(written_end).0.saturating_add(doubt));
            let valid = bounds.map(|(first, last)| (start <= last) & (first < end));
            let (is_ever, is_always) = (valid.contains(&true), !valid.contains(&false));
            let is_steady = skips_steady & is_always & !needs_all;
            Interest { keeps: needs_all | (is_ever & !is_steady), traces: is_steady }
        });
        let dataset = self.load(Need::Stored(&focus), progress)?;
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
        let one_sided = |batch| {
            let is_one_sided = |key: &_| {
                let versions = table.index.rows(*key).iter().map(|&row| table.version(row));
                let [before, after] = versions.fold([false; 2], |[before, after], version| {
                    [before | from.selects(table, &version), after | to.selects(table, &version)]
                });
                before != after
            };
            let keys = table.keys(batch).filter(is_one_sided);
            keys.map(|key| table.key(key).rough_hash().0).collect::<Vec<_>>()
        };
        let hashes: foldhash::HashSet<u64> =
            table.map_batches(one_sided).into_iter().flatten().collect();
        self.tally.traces.par_iter().any(|traces| traces.iter().any(|trace| hashes.contains(trace)))
    }
}

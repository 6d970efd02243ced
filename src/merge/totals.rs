//! What each day's run does in all, and whether any of its rows would stop a write.

use super::{Arrival, ByRun, Effect, KeyRows, Lens, Outcome, Run, RunId, Work, Zipper};
use crate::table::{Chunk, KeyId, Origin, RowId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunTotals {
    pub rows: u32,
    pub new: u32,
    pub changed: u32,
    pub unchanged: u32,
    pub deleted: u32,
    pub left_out: u32,
    /// Rows beyond the first of their key.
    pub repeated: u32,
    pub opened: u32,
    pub closed: u32,
}

impl RunTotals {
    #[inline]
    fn count(&mut self, arrivals: usize, outcome: &Outcome) {
        self.rows += arrivals as u32;
        self.opened += outcome.opened;
        self.closed += outcome.closed;
        match outcome.effect {
            Effect::Untouched => return,
            Effect::LeftOut => return self.left_out += arrivals as u32,
            Effect::New => self.new += 1,
            Effect::Changed => self.changed += 1,
            Effect::Unchanged => self.unchanged += 1,
            Effect::Deleted => self.deleted += 1,
        }
        self.repeated += arrivals.saturating_sub(1) as u32;
    }

    pub fn add(&mut self, other: &RunTotals) {
        self.rows += other.rows;
        self.new += other.new;
        self.changed += other.changed;
        self.unchanged += other.unchanged;
        self.deleted += other.deleted;
        self.left_out += other.left_out;
        self.repeated += other.repeated;
        self.opened += other.opened;
        self.closed += other.closed;
    }
}

/// Partition rows that cannot be merged without a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Objection {
    pub run: RunId,
    pub key: KeyId,
    pub row: RowId,
    /// The row that it conflicts with; none if its key is NULL.
    pub rival: Option<RowId>,
}

impl Objection {
    #[inline]
    pub fn to(
        rows: &KeyRows,
        run: &Run,
        arrivals: &[Arrival],
        outcome: &Outcome,
    ) -> Option<Objection> {
        if outcome.rival.is_none() && !(rows.is_null && run.step.has_partition) {
            return None;
        }
        let row = outcome.winner.or(arrivals.first().map(|arrival| arrival.row))?;
        Some(Objection { run: run.step.run, key: rows.key, row, rival: outcome.rival })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub runs: ByRun<RunTotals>,
    /// The earliest objection.
    pub objection: Option<Objection>,
}

impl Totals {
    #[inline]
    pub(super) fn observe(
        &mut self,
        rows: &KeyRows,
        run: &Run,
        arrivals: &[Arrival],
        outcome: &Outcome,
    ) {
        self.runs.entry(run.step.run).count(arrivals.len(), outcome);
        if let Some(objection) = Objection::to(rows, run, arrivals, outcome) {
            self.objection = self.objection.into_iter().chain([objection]).min();
        }
    }

    pub(super) fn absorb(self, other: &Totals) -> Totals {
        Totals {
            runs: self.runs.absorb(&other.runs, RunTotals::add),
            objection: self.objection.into_iter().chain(other.objection).min(),
        }
    }

    /// The days that close over a fifth of the keys then open, with both numbers.
    pub fn mass_deletes(&self, mut open: u64) -> impl Iterator<Item = (RunId, u64, u64)> {
        let runs = self.runs.iter().map(move |(run, totals)| {
            let before = open;
            open = (open + u64::from(totals.opened)).saturating_sub(totals.closed.into());
            (run, u64::from(totals.deleted), before)
        });
        runs.filter(|(_, deleted, open)| deleted * 5 > *open)
    }
}

impl Zipper {
    /// Whether any key is NULL or has two rows in a day, where each file is one day's.
    /// The index alone says so, without a visit to the rows.
    pub fn may_object(&self) -> bool {
        let table = &self.table;
        let run = |chunk: &Chunk| {
            let first = chunk.rows().next().filter(|_| chunk.origin == Origin::Partition)?;
            Some(self.calendar.step_of_partition(first.start)?.run)
        };
        let runs: Vec<Option<RunId>> = table.rows.chunks.iter().map(run).collect();
        let is_repeat = |pair: &[RowId]| {
            runs[pair[0].chunk()].is_some() && runs[pair[0].chunk()] == runs[pair[1].chunk()]
        };
        let repeats = |mut batch: std::ops::Range<u32>| {
            batch.any(|key| table.index.rows(KeyId(key)).windows(2).any(is_repeat))
        };
        self.null_key.is_some() || table.map_batches(repeats).contains(&true)
    }

    pub fn totals(&self, lens: Lens, through: RunId) -> Totals {
        let parts = self.table.map_batches(|batch| {
            let (mut totals, mut rows, mut work) =
                (Totals::default(), KeyRows::default(), Work::default());
            for key in self.table.keys(batch) {
                self.gather(key, &mut rows);
                self.trace(&rows, lens, through, &mut work, |run, arrivals, outcome| {
                    totals.observe(&rows, run, arrivals, &outcome)
                });
            }
            totals
        });
        parts.iter().fold(Totals::default(), Totals::absorb)
    }
}

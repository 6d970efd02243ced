//! The merge: one key, one run. Replay, stepping, `merge`, what-if, diagnosis and repair all
//! come through here.

use smallvec::SmallVec;

use super::{Arrival, Chain, Feed, Flaws, Job, KeyRows, Run, Unchanged, Zipper};
use crate::table::{Ends, Instant, Marks, RowId, Tick, Version, stamp};

/// What a run did with a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// The run had nothing to do for it.
    #[default]
    Untouched,
    New,
    Changed,
    Unchanged,
    Deleted,
    /// Its rows were not merged: the guard refused them, or the key is NULL.
    LeftOut,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The row that counted.
    pub winner: Option<RowId>,
    /// A different row with as good a claim as the winner's.
    pub rival: Option<RowId>,
    pub opened: u32,
    pub closed: u32,
}

type Rows = SmallVec<[Arrival; 2]>;

impl Zipper {
    /// Merges the rows that take effect at one instant, or a key's absence, into any chain.
    #[inline]
    pub(super) fn merge(&self, chain: &mut Chain, key: &KeyRows, arrivals: &[Arrival], run: &Run, job: Job) -> Outcome {
        let flaws = run.flaws;
        if flaws.contains(Flaws::LOSES_HISTORY) {
            chain.past.clear();
            chain.open.clear();
        }
        let Some(at) = arrivals.first().map(|arrival| arrival.at) else {
            let is_gone = self.rules.feed == Feed::Snapshots && run.step.has_partition && !chain.open.is_empty();
            if !is_gone || key.is_null || flaws.contains(Flaws::MISSES_DELETES) {
                return Outcome::default();
            }
            return Outcome {
                verdict: Verdict::Deleted,
                closed: self.close(chain, run.step.at, flaws, |_| true),
                ..Outcome::default()
            };
        };

        let mut chosen = Rows::new();
        let (rows, rival) = match arrivals {
            [only]
                if flaws.is_empty()
                    && only.marks.is_empty()
                    && !key.is_null
                    && run.guard.is_none()
                    && run.doubled.is_none() =>
            {
                (arrivals, None)
            }
            _ => {
                let rival = self.choose(&mut chosen, key, arrivals, run);
                (chosen.as_slice(), rival)
            }
        };
        let Some(winner) = rows.last() else { return Outcome { verdict: Verdict::LeftOut, ..Outcome::default() } };
        let mut outcome = Outcome { winner: Some(winner.row), rival, ..Outcome::default() };

        // `=` never matches a NULL key, so such a job sees none of its older rows.
        let unmatched = flaws.contains(Flaws::KEEPS_NULL_KEYS) && self.table.key(key.key).has_null();
        let compares = job.unchanged == Unchanged::Skip
            && run.step.has_partition
            && !unmatched
            && !flaws.contains(Flaws::SEES_NONE_OPEN);
        let repeats = |row: &Arrival, open: &Version| compares && !row.is_delete() && self.repeats(row, open, flaws);
        let is_change = |row: &&Arrival| !chain.open.iter().any(|open| repeats(row, open));
        let was_open = !chain.open.is_empty();
        let mut inserts = SmallVec::<[RowId; 2]>::new();

        if unmatched {
            inserts.extend(rows.iter().filter(|row| !row.is_delete()).map(|row| row.row));
        } else if job.row_wise && job.fan_out {
            let open = chain.open.clone();
            for row in rows.iter().filter(|row| !row.is_delete()) {
                let differing = open.iter().filter(|open| !repeats(row, open)).count();
                inserts.extend(std::iter::repeat_n(row.row, if was_open { differing } else { 1 }).take(chain.most));
            }
            let copies = chain.fan_out(rows.len());
            let mut partners = rows[..copies].iter().flat_map(|row| std::iter::repeat_n(row, open.len()));
            outcome.closed =
                self.close(chain, at, flaws, |open| partners.next().is_some_and(|row| !repeats(row, open)));
        } else if job.row_wise {
            outcome.closed = self.close(chain, at, flaws, |open| rows.iter().any(|row| !repeats(row, open)));
            let is_new = |row: &&Arrival| !row.is_delete() && !chain.open.iter().any(|open| repeats(row, open));
            inserts.extend(rows.iter().filter(is_new).map(|row| row.row));
        } else {
            let mut changes = 0;
            for row in rows.iter().filter(is_change) {
                changes += 1;
                if !row.is_delete() {
                    inserts.push(row.row);
                }
            }
            if changes > 0 {
                chain.fan_out(if job.fan_out { changes } else { 1 });
                outcome.closed = self.close(chain, at, flaws, |_| true);
            }
        }

        outcome.verdict = match (inserts.is_empty(), was_open) {
            (false, true) => Verdict::Changed,
            (false, false) => Verdict::New,
            (true, true) if winner.is_delete() => Verdict::Deleted,
            (true, _) => Verdict::Unchanged,
        };
        if !flaws.contains(Flaws::NO_INSERT) {
            let start = self.rules.first_start.filter(|_| !was_open && chain.past.is_empty()).unwrap_or(at);
            let versions = if flaws.contains(Flaws::STRAY_MARKER) { &mut chain.past } else { &mut chain.open };
            inserts.iter().for_each(|&row| versions.push(Version { start, end: Instant::OPEN, row }));
            outcome.opened = inserts.len() as u32;
        }
        outcome
    }

    /// Picks the rows that the run goes on with: one, unless it is flawed. Returns a rival of that one.
    fn choose(&self, rows: &mut Rows, key: &KeyRows, arrivals: &[Arrival], run: &Run) -> Option<RowId> {
        let (table, flaws) = (&self.table, run.flaws);
        let identity = |row: &Arrival| (table.rows.get(row.row).digest, row.is_delete());
        rows.extend_from_slice(arrivals);
        if !run.step.has_partition {
            // Nothing says which of a history's own rows is right, so only copies are dropped.
            rows.sort_by_key(identity);
            rows.dedup_by_key(|row| identity(row));
        } else {
            let created = |row: &Arrival, column| {
                stamp::evident(&table.rows.field(row.row, column).bytes())
                    .map(|stamp| stamp.in_zone(table.convention.zone).day())
            };
            let passes_guard = |row: &Arrival| {
                run.guard.is_none_or(|column| created(row, column).is_some_and(|created| created <= row.day))
            };
            rows.retain(|row| !row.marks.contains(Marks::LEFT_OUT) && passes_guard(row));
        }
        let keeps_null = flaws.contains(Flaws::KEEPS_NULL_KEYS) && table.key(key.key).has_null();
        if (key.is_null && !keeps_null) || (flaws.contains(Flaws::DROPS_REPEATS) && rows.len() > 1) {
            rows.clear();
        }
        let winner = *rows.last()?;
        let ties = rows.iter().rev().skip(1).take_while(|row| self.order(row, &winner).is_eq());
        let rival = ties.filter(|row| identity(row) != identity(&winner)).last().map(|row| row.row);
        if flaws.contains(Flaws::LOADED_TWICE) || run.doubled == Some(key.key) {
            rows.extend_from_slice(&rows.clone());
        } else if run.step.has_partition && !flaws.contains(Flaws::KEEPS_REPEATS) && !keeps_null {
            rows.drain(..rows.len() - 1);
        }
        rival.filter(|_| run.step.has_partition)
    }

    /// Whether a row brings nothing new to an open version.
    #[inline]
    fn repeats(&self, row: &Arrival, open: &Version, flaws: Flaws) -> bool {
        let table = &self.table;
        let only_nulls = || table.changes(open.row, row.row).all(|(_, old, new)| old.is_null() || new.is_null());
        let is_stale = self.rules.own_clock && row.at <= open.start;
        !table.is_delete_marker(open)
            && (is_stale || table.same_values(open.row, row.row) || (flaws.contains(Flaws::NULL_BLIND) && only_nulls()))
    }

    /// Closes the open versions that match, and returns how many.
    #[inline]
    fn close(&self, chain: &mut Chain, at: Instant, flaws: Flaws, mut matches: impl FnMut(&Version) -> bool) -> u32 {
        if flaws.contains(Flaws::NEVER_CLOSES) {
            return 0;
        }
        let convention = &self.table.convention;
        let end = match (flaws.contains(Flaws::END_OFF_BY_ONE), convention.ends) {
            (false, _) => at,
            (true, Ends::Inclusive) => convention.tick.after(at),
            (true, Ends::Exclusive) => Tick::DAY.before(at),
        };
        let Chain { past, open, .. } = chain;
        let (closed_before, was_open) = (past.len(), !open.is_empty());
        open.retain(|version| {
            let closes = matches(version);
            past.extend(closes.then_some(Version { end, ..*version }));
            !closes
        });
        let closed = past.len() - closed_before;
        if flaws.contains(Flaws::CLOSES_ALL) && (closed > 0 || !was_open) {
            past.iter_mut().for_each(|version| version.end = end);
        }
        closed as u32
    }
}

impl Chain {
    /// Repeats every version as a join on a repeated key does. Returns how many times.
    #[inline]
    fn fan_out(&mut self, copies: usize) -> usize {
        if copies < 2 || (self.past.len() + self.open.len()) * copies > self.most {
            return 1;
        }
        (self.past, self.open) = (self.past.repeat(copies), self.open.repeat(copies));
        copies
    }
}

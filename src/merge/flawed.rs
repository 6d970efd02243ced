//! What a run with a mistake does beside the merge itself: to the rows that it takes, and to the
//! versions that it has just closed and opened.

use smallvec::SmallVec;

use super::{
    Arrival, Chain, Dating, Effect, Flaws, KeyRows, Lens, Outcome, Run, RunId, SqlStyle, Work,
    Zipper,
};
use crate::table::{Garble, Instant, KeyId, Marks, RowId, Version, stamp};

/// A change to some key, by the hash of that key less one of its parts.
pub(super) type SiblingChange = (u64, RunId, Instant);

impl Zipper {
    #[cold]
    pub(super) fn merge_flawed(
        &self,
        chain: &mut Chain,
        key: &KeyRows,
        arrivals: &[Arrival],
        run: &Run,
        style: SqlStyle,
    ) -> Outcome {
        if run.flaws.contains(Flaws::LOSES_HISTORY) {
            chain.past.clear();
            chain.open.clear();
        }
        if run.flaws.contains(Flaws::LOSES_CLOSED) {
            chain.past.retain(|version| version.end != run.step.at);
        }
        if run.flaws.intersects(Flaws::OVERWRITES_OPEN_ONLY | Flaws::NEVER_OVERWRITES) {
            chain.settle_overwrites();
        }
        let was_gone = chain.open.is_empty() && !chain.past.is_empty();
        let mut outcome = self.merge_rows(chain, key, &self.as_read(arrivals, run), run, style);
        if self.refuses_insert(chain, &outcome, was_gone, run.flaws) {
            chain.open.truncate(chain.open.len().saturating_sub(outcome.opened as usize));
            outcome.opened = 0;
        }
        self.misdate_and_garble(chain, &outcome, run);
        self.repeat_inserts(chain, &mut outcome, run);
        if let Some(row) = outcome.winner.filter(|_| outcome.opened > 0)
            && run.flaws.contains(Flaws::REOPENS_ALIKE)
        {
            let alike = chain.past.extract_if(.., |old| self.table.same_values(old.row, row));
            chain.open.extend(alike.map(|old| Version { end: Instant::OPEN, ..old }));
        }
        let part = run.unmatched_part.filter(|_| outcome.opened == 0 && !chain.open.is_empty());
        if let Some(at) = part.and_then(|part| self.sibling_change(key.key, part, run.step.run)) {
            let closed = self.close(chain, at, run.flaws, |_| true);
            outcome = Outcome { effect: Effect::Deleted, at: Some(at), closed, ..outcome };
        }
        outcome
    }

    /// The rows as the run sees them.
    fn as_read(&self, arrivals: &[Arrival], run: &Run) -> SmallVec<[Arrival; 2]> {
        let is_seen = |row: &&Arrival| {
            !(row.is_delete() && run.flaws.contains(Flaws::MISSES_DELETES))
                && run.unread_from.is_none_or(|first| row.row < first)
        };
        let most = if run.flaws.contains(Flaws::FIRST_EVENT) { 1 } else { usize::MAX };
        let mut rows: SmallVec<[Arrival; 2]> =
            arrivals.iter().filter(is_seen).take(most).copied().collect();
        for row in &mut rows {
            if run.flaws.contains(Flaws::TAKES_DELETES_AS_ROWS) {
                row.marks.remove(Marks::DELETE);
            }
            if !self.rules.has_own_clock() || run.dating == Some(Dating::ByRun) {
                row.at = run.step.at;
            }
        }
        rows
    }

    fn refuses_insert(
        &self,
        chain: &Chain,
        outcome: &Outcome,
        was_gone: bool,
        flaws: Flaws,
    ) -> bool {
        let Some(row) = outcome.winner.filter(|_| outcome.opened > 0) else { return false };
        let is_alike = |old: &Version| self.table.same_values(old.row, row);
        let is_back_unchanged = || was_gone && chain.past.last().is_some_and(is_alike);
        (flaws.contains(Flaws::NEVER_REOPENS) && was_gone)
            || (flaws.contains(Flaws::NEVER_REOPENS_UNCHANGED) && is_back_unchanged())
            || (flaws.contains(Flaws::SKIPS_KNOWN_ROWS) && chain.past.iter().any(is_alike))
    }

    fn misdate_and_garble(&self, chain: &mut Chain, outcome: &Outcome, run: &Run) {
        let (start, end) = self.wrong_dates(outcome, run).unwrap_or_default();
        for opened in newest(&mut chain.open, outcome.opened) {
            (opened.start, opened.garble) = (start.unwrap_or(opened.start), run.garble);
        }
        let successor = outcome.winner.filter(|_| outcome.opened > 0);
        for closed in newest(&mut chain.past, outcome.closed) {
            closed.end = end.unwrap_or(closed.end) + run.end_lag;
            if let Some(row) = successor.filter(|_| run.flaws.contains(Flaws::FILLS_NULLS)) {
                (closed.garble, closed.latest_while_open) = (Garble::NullsFilled, row);
            }
        }
    }

    /// The start and the end that the run writes, where those are not the right ones.
    fn wrong_dates(
        &self,
        outcome: &Outcome,
        run: &Run,
    ) -> Option<(Option<Instant>, Option<Instant>)> {
        let (at, closes_too) = match run.dating? {
            Dating::Shifted { by, closes_too } => {
                (outcome.at.filter(|at| !at.is_backdated())? + by, closes_too)
            }
            Dating::ByColumn { column, closes_too } => {
                (self.time_in(self.table.rows.field(outcome.winner?, column).0)?, closes_too)
            }
            Dating::ByRun => return None,
        };
        Some((Some(at), closes_too.then_some(at)))
    }

    /// The instant at which a version would start that was dated by a value.
    pub fn time_in(&self, value: &[u8]) -> Option<Instant> {
        let (zone, is_timed) = (self.table.convention.zone, self.table.convention.timed);
        let time = stamp::evident(value).filter(|stamp| stamp.wall < stamp::FAR_FUTURE)?;
        Some(if is_timed { time.instant(zone) } else { zone.start_of(time.in_zone(zone).day()) })
    }

    fn repeat_inserts(&self, chain: &mut Chain, outcome: &mut Outcome, run: &Run) {
        let rows = &self.table.rows;
        let finds_two = |row: RowId| {
            run.fans_out
                .is_some_and(|(column, like)| rows.field(row, column) == rows.field(like, column))
        };
        let mut copies = SmallVec::<[Version; 2]>::new();
        for opened in newest(&mut chain.open, outcome.opened) {
            copies.extend(finds_two(opened.row).then_some(*opened));
            copies.extend(run.overlap.map(|lag| Version { start: opened.start + lag, ..*opened }));
        }
        if chain.open.len() < chain.most {
            outcome.opened += copies.len() as u32;
            chain.open.extend(copies);
        }
    }

    /// When a run changes a key that is this one but for a part, if it does.
    pub fn sibling_change(&self, key: KeyId, part: usize, run: RunId) -> Option<Instant> {
        // Not in parallel, since a thread that waited here could be handed work that comes back
        // here.
        let changes = self.sibling_changes[part].get_or_init(|| self.changes_without(part));
        let wanted = (self.table.key(key).hash_without(part), run);
        let found = changes.binary_search_by_key(&wanted, |(hash, run, _)| (*hash, *run));
        found.ok().map(|index| changes[index].2)
    }

    fn changes_without(&self, part: usize) -> Vec<SiblingChange> {
        let (mut changes, mut rows, mut work) = (Vec::new(), KeyRows::default(), Work::default());
        for key in self.table.keys(0..self.table.key_count()) {
            self.gather(key, &mut rows);
            let hash = self.table.key(key).hash_without(part);
            self.trace(
                &rows,
                Lens::Replay(&self.sound),
                RunId::LAST,
                &mut work,
                |run, _, outcome| {
                    let at = outcome.at.map(|at| if at.is_backdated() { run.step.at } else { at });
                    changes.extend(at.map(|at| (hash, run.step.run, at)));
                },
            );
        }
        changes.sort_unstable();
        changes
    }
}

fn newest(versions: &mut [Version], count: u32) -> &mut [Version] {
    let first = versions.len().saturating_sub(count as usize);
    &mut versions[first..]
}

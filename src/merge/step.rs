//! The merge: one key, one run. Replay, stepping, `merge`, what-if, diagnosis and repair all
//! come through here.

use smallvec::SmallVec;

use super::late::Timing;
use super::{Arrival, Chain, Flaws, KeyRows, Run, SqlStyle, Zipper};
use crate::job::{Feed, Unchanged};
use crate::table::record::Field;
use crate::table::{Column, Ends, Garble, Instant, Marks, RowId, Tick, Version, stamp};

/// What a run did with a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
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
    pub effect: Effect,
    /// The row that counted.
    pub winner: Option<RowId>,
    /// A different row with as good a claim as the winner's.
    pub rival: Option<RowId>,
    /// When a version starts or the key is deleted, if either happens.
    pub at: Option<Instant>,
    pub opened: u32,
    pub closed: u32,
    /// Whether the open version got a new value in an overwritten column.
    pub overwrote: bool,
}

type Rows = SmallVec<[Arrival; 2]>;

impl Zipper {
    /// Merges the rows that take effect at one instant, or a key's absence, into any chain.
    #[inline(always)]
    pub(super) fn merge(
        &self,
        chain: &mut Chain,
        key: &KeyRows,
        arrivals: &[Arrival],
        run: &Run,
        style: SqlStyle,
    ) -> Outcome {
        match arrivals {
            _ if !run.is_sound => self.merge_flawed(chain, key, arrivals, run, style),
            [only] if self.is_usual(chain, key, only, run, style) => self.merge_usual(chain, only),
            _ => self.merge_rows(chain, key, arrivals, run, style),
        }
    }

    /// Whether a row is just a change to a sound chain, or its first version, under the plainest
    /// rules. Nearly every row is.
    #[inline(always)]
    fn is_usual(
        &self,
        chain: &Chain,
        key: &KeyRows,
        row: &Arrival,
        run: &Run,
        style: SqlStyle,
    ) -> bool {
        let is_a_change = match &chain.open[..] {
            [] => true,
            [open] => open.garble == Garble::None && !self.table.same_values(open.row, row.row),
            _ => false,
        };
        self.has_plain_rules
            && is_a_change
            && row.marks.is_empty()
            && !key.is_null
            && run.step.has_partition
            && !style.row_wise
    }

    /// What [`Zipper::merge_rows`] comes to for such a row.
    #[inline(always)]
    fn merge_usual(&self, chain: &mut Chain, row: &Arrival) -> Outcome {
        let (opened, was_open) =
            (Version::new(row.at, Instant::OPEN, row.row), !chain.open.is_empty());
        match chain.open.first_mut() {
            Some(open) => {
                chain.past.push(Version { end: row.at, ..std::mem::replace(open, opened) })
            }
            None => chain.open.push(opened),
        }
        Outcome {
            effect: if was_open { Effect::Changed } else { Effect::New },
            winner: Some(row.row),
            at: Some(row.at),
            opened: 1,
            closed: was_open.into(),
            ..Outcome::default()
        }
    }

    #[inline(never)]
    pub(super) fn merge_rows(
        &self,
        chain: &mut Chain,
        key: &KeyRows,
        arrivals: &[Arrival],
        run: &Run,
        style: SqlStyle,
    ) -> Outcome {
        let flaws = run.flaws;
        if arrivals.is_empty() {
            let is_gone =
                self.rules.feed == Feed::Snapshots && run.step.has_partition && self.is_live(chain);
            if !is_gone || key.is_null || flaws.contains(Flaws::MISSES_DELETES) {
                return Outcome::default();
            }
            let closed = self.close(chain, run.step.at, flaws.of_deletes(), |_| true);
            return Outcome {
                effect: Effect::Deleted,
                at: Some(run.step.at),
                closed,
                ..Outcome::default()
            };
        }

        let mut chosen = Rows::new();
        let (rows, rival) = match arrivals {
            [only] if run.is_sound && only.marks.is_empty() && !key.is_null => (arrivals, None),
            _ => {
                let rival = self.choose(&mut chosen, key, arrivals, run);
                (chosen.as_slice(), rival)
            }
        };
        let Some(winner) = rows.last() else {
            return Outcome { effect: Effect::LeftOut, ..Outcome::default() };
        };
        if winner.is_delete() && !chain.open.is_empty() && !self.is_live(chain) {
            return Outcome {
                effect: Effect::Unchanged,
                winner: Some(winner.row),
                rival,
                ..Outcome::default()
            };
        }
        // The articles' join takes no notice of which time is the later.
        let minds_time = self.rules.has_own_clock()
            && run.step.has_partition
            && !style.fan_out
            && run.dating.is_none();
        let timing = if minds_time {
            self.place_by_own_time(chain, winner, run)
        } else {
            Timing::InOrder(winner.at)
        };
        let mut outcome = match timing {
            Timing::InOrder(at) => self.close_and_insert(chain, key, rows, at, run, style),
            Timing::Late(outcome) => outcome,
        };
        if self.table.schema.has_overwritten()
            && !winner.is_delete()
            && !flaws.contains(Flaws::NEVER_OVERWRITES)
        {
            outcome.overwrote = self.overwrite(chain, winner.row, flaws);
        }
        Outcome { rival, ..outcome }
    }

    /// Whether a key has an open version that is more than the marker of its delete.
    #[inline]
    fn is_live(&self, chain: &Chain) -> bool {
        chain.open.iter().any(|open| !self.table.is_delete_marker(open))
    }

    /// Gives a chain a row's values in its overwritten columns. Returns whether the open version's
    /// change.
    fn overwrite(&self, chain: &mut Chain, row: RowId, flaws: Flaws) -> bool {
        let changes = chain.open.iter().any(|open| self.table.overwrites(open, row));
        chain.open.iter_mut().for_each(|open| (open.latest, open.latest_while_open) = (row, row));
        if !flaws.contains(Flaws::OVERWRITES_OPEN_ONLY) {
            chain.latest = Some(row);
        }
        changes
    }

    /// Closes the open versions that `rows` change, and opens theirs. The last of them is the
    /// winner.
    #[inline]
    fn close_and_insert(
        &self,
        chain: &mut Chain,
        key: &KeyRows,
        rows: &[Arrival],
        at: Instant,
        run: &Run,
        style: SqlStyle,
    ) -> Outcome {
        let winner = &rows[rows.len() - 1];
        let flaws = if winner.is_delete() { run.flaws.of_deletes() } else { run.flaws };
        let mut outcome = Outcome { winner: Some(winner.row), ..Outcome::default() };

        // `=` never matches a NULL key, so such a job sees none of its older rows.
        let unmatched =
            flaws.contains(Flaws::KEEPS_NULL_KEYS) && self.table.key(key.key).has_null();
        let compares = style.unchanged == Unchanged::Skip
            && run.step.has_partition
            && !unmatched
            && !flaws.intersects(Flaws::SEES_NONE_OPEN | Flaws::ALWAYS_OPENS);
        let repeats = |row: &Arrival, open: &Version| {
            compares
                && !row.is_delete()
                && self.repeats(row, open, run)
                && !(open.start < at && self.changes_unseen(key, row, at))
        };
        let is_change = |row: &&Arrival| !chain.open.iter().any(|open| repeats(row, open));
        let was_open = !chain.open.is_empty();
        let mut inserts = SmallVec::<[RowId; 2]>::new();

        if unmatched {
            inserts.extend(rows.iter().filter(|row| !row.is_delete()).map(|row| row.row));
        } else if style.row_wise && style.fan_out {
            let open = chain.open.clone();
            for row in rows.iter().filter(|row| !row.is_delete()) {
                let differing = open.iter().filter(|open| !repeats(row, open)).count();
                inserts.extend(
                    std::iter::repeat_n(row.row, if was_open { differing } else { 1 })
                        .take(chain.most),
                );
            }
            let copies = chain.fan_out(rows.len());
            let mut partners =
                rows[..copies].iter().flat_map(|row| std::iter::repeat_n(row, open.len()));
            outcome.closed = self.close(chain, at, flaws, |open| {
                partners.next().is_some_and(|row| !repeats(row, open))
            });
        } else if style.row_wise {
            outcome.closed =
                self.close(chain, at, flaws, |open| rows.iter().any(|row| !repeats(row, open)));
            let is_new = |row: &&Arrival| {
                !row.is_delete() && !chain.open.iter().any(|open| repeats(row, open))
            };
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
                chain.fan_out(if style.fan_out { changes } else { 1 });
                outcome.closed = self.close(chain, at, flaws, |_| true);
            }
        }

        outcome.effect = match (inserts.is_empty(), was_open) {
            (false, true) => Effect::Changed,
            (false, false) => Effect::New,
            (true, true) if winner.is_delete() => Effect::Deleted,
            (true, _) => Effect::Unchanged,
        };
        let is_first = self.rules.backdates() && !was_open && chain.past.is_empty();
        let start = if is_first { self.first_start(winner).unwrap_or(at) } else { at };
        outcome.at = (outcome.effect != Effect::Unchanged).then_some(start);
        if !flaws.contains(Flaws::NO_INSERT) {
            let versions =
                if flaws.contains(Flaws::STRAY_MARKER) { &mut chain.past } else { &mut chain.open };
            inserts.iter().for_each(|&row| versions.push(Version::new(start, Instant::OPEN, row)));
            outcome.opened = inserts.len() as u32;
        }
        outcome
    }

    /// Picks the rows that the run goes on with: one, unless it is flawed. Returns a rival of that
    /// one.
    fn choose(
        &self,
        rows: &mut Rows,
        key: &KeyRows,
        arrivals: &[Arrival],
        run: &Run,
    ) -> Option<RowId> {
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
                run.guard.is_none_or(|column| {
                    created(row, column).is_some_and(|created| created <= run.step.date.day())
                })
            };
            rows.retain(|row| !row.marks.contains(Marks::LEFT_OUT) && passes_guard(row));
        }
        let keeps_null = flaws.contains(Flaws::KEEPS_NULL_KEYS) && table.key(key.key).has_null();
        if (key.is_null && !keeps_null) || (flaws.contains(Flaws::DROPS_REPEATS) && rows.len() > 1)
        {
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

    /// Whether a row changed only columns that are not compared. The history alone can say: it has
    /// a version from then, with other values in them than the one before.
    #[inline]
    fn changes_unseen(&self, key: &KeyRows, row: &Arrival, at: Instant) -> bool {
        let table = &self.table;
        if !table.schema.has_not_compared() {
            return false;
        }
        let (before, from) = key.stored.split_at(key.stored.partition_point(|own| own.start < at));
        let is_its_version = |own: &Version| {
            let differs = |last: &Version| table.differ_where_not_compared(last.row, own.row);
            !own.is_empty()
                && table.same_values(own.row, row.row)
                && before.last().is_some_and(differs)
        };
        from.iter().take_while(|own| own.start == at).take(8).any(is_its_version)
    }

    /// Whether a row brings nothing new to an open version.
    #[inline]
    fn repeats(&self, row: &Arrival, open: &Version, run: &Run) -> bool {
        let table = &self.table;
        let garble = if run.compares_garbled { run.garble.or_true_values() } else { Garble::None };
        let brought = Version { garble, ..Version::new(open.start, open.end, row.row) };
        let is_overlooked = |(column, old, new): (Column, Field, Field)| {
            run.ignored.contains(&Some(column))
                || table.row_hashes.contains(&column)
                || (run.flaws.contains(Flaws::NULL_BLIND) && (old.is_null() || new.is_null()))
        };
        let overlooks_any = run.flaws.contains(Flaws::NULL_BLIND) || run.ignored[0].is_some();
        // A column that a pending partition lacks has not changed to NULL.
        let only_lacks = || {
            row.marks.contains(Marks::LACKS_COLUMN)
                && Some(row.run) > self.calendar.last_merged()
                && table.changes(open.row, row.row).all(|(.., new)| new.is_null())
        };
        !table.is_delete_marker(open)
            && (table
                .same_tracked(&Version { garble: open.garble.or_true_values(), ..*open }, &brought)
                || (overlooks_any && table.changes(open.row, row.row).all(is_overlooked))
                || only_lacks())
    }

    /// Closes the open versions that match, and returns how many.
    #[inline]
    pub(super) fn close(
        &self,
        chain: &mut Chain,
        at: Instant,
        flaws: Flaws,
        mut matches: impl FnMut(&Version) -> bool,
    ) -> u32 {
        if flaws.contains(Flaws::NEVER_CLOSES) {
            if flaws.contains(Flaws::FORGETS_OPEN) {
                chain.past.extend(chain.open.extract_if(.., |version| matches(version)));
            }
            return 0;
        }
        let convention = &self.table.convention;
        let end = match (flaws.contains(Flaws::END_OFF_BY_ONE), convention.ends) {
            (false, _) => at,
            (true, Ends::Inclusive) => convention.tick_after(at),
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

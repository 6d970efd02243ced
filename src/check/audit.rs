//! Checks every key: its structure, and whether the partitions give its chain.

use std::collections::BTreeMap;

use super::compare::differences;
use super::needless::first_needless;
use super::{Cause, Finding, Kind, Kinds, alone, faults, spelling};
use crate::merge::{ByRun, KeyRows, Lens, Objection, RunId, Work, Zipper};
use crate::table::{KeyId, Marks, Origin, RowId, Version};

/// The rows given with one finding.
const MOST_ROWS: usize = 20;

/// Looks at one key at a time.
pub struct Inspector<'a> {
    zipper: &'a Zipper,
    /// The chain under test: the stored one, or a what-if's.
    subject: Lens<'a>,
    /// The last day to compare with the partitions, if any is.
    through: Option<RunId>,
    pub rows: KeyRows,
    work: [Work; 2],
}

impl<'a> Inspector<'a> {
    pub fn new(zipper: &'a Zipper, subject: Lens<'a>) -> Self {
        let calendar = &zipper.calendar;
        let through = match subject {
            Lens::Stored => calendar
                .last_merged()
                .filter(|_| calendar.has_partitions() && calendar.merged > calendar.base),
            Lens::Replay(_) => Some(RunId::LAST),
        };
        Inspector { zipper, subject, through, rows: KeyRows::default(), work: Default::default() }
    }

    /// Reports what is found in a key, with a row and a day that show it. Asking for `evidence`
    /// gives every row of a difference, and not only that there is one.
    #[inline]
    fn visit(
        &mut self,
        key: KeyId,
        evidence: bool,
        mut report: impl FnMut(Kind, RowId, Option<RunId>),
    ) {
        let Inspector { zipper, subject, through, rows, work: [ours, theirs] } = self;
        let table = &zipper.table;
        if through.is_some() {
            zipper.gather(key, rows)
        } else {
            zipper.gather_stored(key, rows)
        }
        let chain: &[Version] = match subject {
            Lens::Stored => &rows.stored,
            Lens::Replay(_) => zipper.chain(rows, *subject, RunId::LAST, ours),
        };
        let run = |version: &Version| {
            Some(version.start)
                .filter(|start| !start.is_backdated())
                .map(|start| zipper.calendar.run_at(start))
        };
        if rows.is_null {
            // Rows without a key are not one another's versions.
            chain.iter().for_each(|version| report(Kind::NullKey, version.row, run(version)));
        } else {
            faults(table, chain, |kind, version, other| {
                other
                    .into_iter()
                    .chain([version])
                    .for_each(|shown| report(kind, shown.row, run(version)))
            });
        }
        for (mark, kind) in
            [(Marks::BAD_DATE, Kind::BadDate), (Marks::FLAG_MISMATCH, Kind::FlagMismatch)]
        {
            if rows.marks.contains(mark) && matches!(subject, Lens::Stored) {
                let marked = table.index.rows(key).iter().filter(|&&row| {
                    table.rows.origin(row) == Origin::History
                        && table.rows.get(row).marks.contains(mark)
                });
                // A flag is set with an open version's start, and with a closed one's end.
                let set_by = |row: RowId| {
                    let version = table.version(row);
                    let at = if version.is_open() { version.start } else { version.end };
                    (kind == Kind::FlagMismatch && !at.is_backdated())
                        .then(|| zipper.calendar.run_at(at))
                };
                marked.for_each(|&row| report(kind, row, set_by(row)));
            }
        }
        if let Some(column) = table.schema.row_id().filter(|_| !table.repeated_ids.is_empty()) {
            let is_repeated = |version: &&Version| {
                table.rows.origin(version.row) == Origin::History
                    && table
                        .repeated_ids
                        .binary_search(&table.rows.field(version.row, column).hash())
                        .is_ok()
            };
            chain
                .iter()
                .filter(is_repeated)
                .for_each(|version| report(Kind::RepeatedId, version.row, run(version)));
        }
        let Some(through) = *through else { return };
        let replayed = zipper.trace(
            rows,
            Lens::Replay(&zipper.sound),
            through,
            theirs,
            |run, arrivals, outcome| {
                if let Some(Objection { run, row, rival, .. }) =
                    Objection::to(rows, run, arrivals, &outcome)
                {
                    let kind = if rival.is_some() { Kind::Conflict } else { Kind::NullKey };
                    rival.into_iter().chain([row]).for_each(|row| report(kind, row, Some(run)));
                }
            },
        );
        let found = differences(table, chain, replayed);
        if !rows.is_null && !found.is_empty() {
            let first_run = found.runs(&zipper.calendar).first().copied();
            let shown = found.surplus.iter().chain(&found.missing).take(if evidence {
                usize::MAX
            } else {
                1
            });
            shown.for_each(|version| report(Kind::Differs, version.row, first_run));
        } else if chain.len() > replayed.len()
            && let Some((version, run)) = first_needless(zipper, chain)
        {
            report(Kind::Needless, version.row, Some(run));
            report(Kind::Differs, version.row, Some(run));
        }
    }

    /// The kinds found in a key, and the day on which its trouble shows.
    #[inline]
    pub fn kinds(&mut self, key: KeyId) -> (Kinds, Option<RunId>) {
        let (mut kinds, mut first) = (Kinds::default(), None);
        self.visit(key, false, |kind, _, run| {
            kinds.insert(kind);
            if kind.is_error() {
                // An id goes wrong with the later of its rows.
                let is_better = matches!(kind, Kind::Differs | Kind::RepeatedId);
                first = if is_better { run.or(first) } else { first.or(run) };
            }
        });
        (kinds, first)
    }

    pub fn findings(&mut self, key: KeyId) -> Vec<Finding> {
        let mut found = BTreeMap::<Kind, Vec<RowId>>::new();
        self.visit(key, true, |kind, row, _| {
            let rows = found.entry(kind).or_default();
            if rows.len() < MOST_ROWS && !rows.contains(&row) {
                rows.push(row);
            }
        });
        found.into_iter().map(|(kind, rows)| Finding { kind, key, rows }).collect()
    }
}

/// What was found in a table, in brief. The rows behind a finding are worked out when wanted.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// Each key with any finding, in order, and the day on which its first error shows.
    pub keys: Vec<(KeyId, Kinds, Option<RunId>)>,
    /// The keys with an error, in order.
    pub faulty: Vec<KeyId>,
    /// How many keys first go wrong on each day.
    pub by_run: ByRun<u32>,
    lookalikes: Vec<(KeyId, KeyId)>,
}

impl Audit {
    pub fn of(zipper: &Zipper, subject: Lens) -> Audit {
        let table = &zipper.table;
        let parts = table.map_batches(|batch| {
            let mut inspector = Inspector::new(zipper, subject);
            let mut found = Vec::new();
            table.keys_in_any_order(batch).for_each(|key| {
                let (kinds, run) = inspector.kinds(key);
                if !kinds.is_empty() {
                    found.push((key, kinds, run));
                }
            });
            found.sort_unstable_by_key(|(key, ..)| *key);
            found
        });
        let mut audit = Audit {
            keys: parts.concat(),
            lookalikes: spelling::lookalikes(table),
            ..Audit::default()
        };
        let is_alone =
            matches!(subject, Lens::Stored) && zipper.calendar.verified().next().is_none();
        let habits = if is_alone { alone::habits(zipper, &audit) } else { Vec::new() };
        audit.add(habits);
        audit
    }

    /// Adds errors that a look at one key does not show, each with its run.
    pub fn add(&mut self, errors: impl IntoIterator<Item = (KeyId, Kind, RunId)>) {
        let noted = self.keys.len();
        for (key, kind, run) in errors {
            let index = self.keys[..noted]
                .binary_search_by_key(&key, |(key, ..)| *key)
                .unwrap_or_else(|_| {
                    self.keys.push((key, Kinds::default(), None));
                    self.keys.len() - 1
                });
            let (_, kinds, first) = &mut self.keys[index];
            kinds.insert(kind);
            first.get_or_insert(run);
        }
        if self.keys.len() > noted {
            self.keys.sort_by_key(|(key, ..)| *key);
        }
        (self.faulty, self.by_run) = Default::default();
        for &(key, _, run) in self.keys.iter().filter(|(_, kinds, _)| kinds.has_error()) {
            self.faulty.push(key);
            run.into_iter().for_each(|run| *self.by_run.entry(run) += 1);
        }
    }

    /// Makes errors of the notes that a cause has turned out to account for.
    pub fn include(&mut self, causes: &[Cause]) {
        let keys =
            causes.iter().flat_map(|cause| cause.keys.iter().map(move |key| (*key, cause.date)));
        let noted = keys.filter(|(key, _)| self.faulty.binary_search(key).is_err());
        let errors: Vec<_> =
            noted.filter_map(|(key, run)| Some((key, Kind::Differs, run?))).collect();
        self.add(errors);
    }

    pub fn get(&self, key: KeyId) -> (Kinds, Option<RunId>) {
        let found = self.keys.binary_search_by_key(&key, |(key, ..)| *key);
        found.map_or_else(|_| Default::default(), |index| (self.keys[index].1, self.keys[index].2))
    }

    /// Another spelling of a key, if the table has one.
    pub fn lookalike(&self, key: KeyId) -> Option<KeyId> {
        let found = self.lookalikes.binary_search_by_key(&key, |(key, _)| *key);
        found.ok().map(|index| self.lookalikes[index].1)
    }

    /// The keys in which `kind` was found.
    pub fn keys_with(&self, kind: Kind) -> impl Iterator<Item = KeyId> + '_ {
        let spelled =
            self.lookalikes.iter().filter(move |_| kind == Kind::KeySpelling).map(|(key, _)| *key);
        self.keys
            .iter()
            .filter(move |(_, kinds, _)| kinds.contains(kind))
            .map(|(key, ..)| *key)
            .chain(spelled)
    }

    /// The first `limit` findings of a kind.
    pub fn findings(
        &self,
        zipper: &Zipper,
        subject: Lens,
        kind: Kind,
        limit: usize,
    ) -> Vec<Finding> {
        if kind == Kind::KeySpelling {
            let first_row = |key| zipper.table.index.rows(key)[0];
            return self
                .lookalikes
                .iter()
                .take(limit)
                .map(|&(key, other)| Finding {
                    kind,
                    key,
                    rows: vec![first_row(key), first_row(other)],
                })
                .collect();
        }
        let mut inspector = Inspector::new(zipper, subject);
        let finding = |key: KeyId| {
            let mut found = inspector.findings(key);
            // What only the whole table shows to be an error has the rows of the note that it was.
            let noted = if kind == Kind::ClockGap { Kind::Gap } else { Kind::Redundant };
            found.sort_by_key(|finding| (finding.kind != kind, finding.kind != noted));
            let found = found.into_iter().next().filter(|_| kind != Kind::Stale);
            let newest = || zipper.table.index.rows(key).iter().rev().take(2).copied().collect();
            Finding { kind, key, rows: found.map_or_else(newest, |finding| finding.rows) }
        };
        self.keys_with(kind).take(limit).map(finding).collect()
    }
}

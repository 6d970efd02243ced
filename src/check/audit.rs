//! Checks every key: its structure, and whether the partitions give its chain.

use std::collections::BTreeMap;

use super::compare::differences;
use super::needless::first_needless;
use super::{Finding, Kind, Kinds, faults, spelling};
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
                        && table.rows.get(row).marks().contains(mark)
                });
                marked.for_each(|&row| report(kind, row, None));
            }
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
            && matches!(subject, Lens::Stored)
            && let Some((version, run)) = first_needless(zipper, chain)
        {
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
                first = if kind == Kind::Differs { run.or(first) } else { first.or(run) };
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
            let found = table.keys(batch).map(|key| (key, inspector.kinds(key)));
            found
                .filter(|(_, (kinds, _))| !kinds.is_empty())
                .map(|(key, (kinds, run))| (key, kinds, run))
                .collect::<Vec<_>>()
        });
        let mut audit = Audit {
            keys: parts.concat(),
            lookalikes: spelling::lookalikes(table),
            ..Audit::default()
        };
        for &(key, _, run) in audit.keys.iter().filter(|(_, kinds, _)| kinds.has_error()) {
            audit.faulty.push(key);
            run.into_iter().for_each(|run| *audit.by_run.entry(run) += 1);
        }
        audit
    }

    pub fn get(&self, key: KeyId) -> (Kinds, Option<RunId>) {
        let found = self.keys.binary_search_by_key(&key, |(key, ..)| *key);
        found.map_or_else(|_| Default::default(), |index| (self.keys[index].1, self.keys[index].2))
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
        self.keys_with(kind)
            .take(limit)
            .flat_map(|key| inspector.findings(key))
            .filter(|finding| finding.kind == kind)
            .collect()
    }
}

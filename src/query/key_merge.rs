//! One key in one run: its chain before, the rows that arrive, what becomes of each, and its chain
//! after.

use crate::merge::{Cursor, Effect, Lens, Plan, RunId, Zipper};
use crate::table::{KeyId, Marks, RowId, Version};

/// What becomes of an input row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    New,
    Changed,
    Unchanged,
    Deleted,
    /// The key is not in the snapshot; the row is the one that this closes.
    Absent,
    Duplicate,
    /// A later event of the same run won.
    Superseded,
    LeftOut,
    /// Its day never runs, or not yet.
    NotRun,
}

#[derive(Clone, Debug, Default)]
pub struct KeyMerge {
    pub before: Vec<Version>,
    pub rows: Vec<(RowId, Fate)>,
    pub after: Vec<Version>,
}

impl KeyMerge {
    /// The chains are those of `lens`, and the fates those that `plan` gives.
    pub fn of(zipper: &Zipper, key: KeyId, lens: Lens, plan: &Plan, run: RunId) -> KeyMerge {
        let mut cursor = Cursor::default();
        zipper.gather(key, &mut cursor.rows);
        let Cursor { rows: key_rows, work } = &mut cursor;
        let [before, after] =
            [run - 1, run].map(|through| zipper.chain(key_rows, lens, through, work).to_vec());
        let mut rows: Vec<(RowId, Fate)> =
            key_rows.arrivals_on(run).iter().map(|arrival| (arrival.row, Fate::NotRun)).collect();
        let was_open = before.iter().rfind(|version| version.is_open());
        let mut told = 0;
        zipper.trace(key_rows, Lens::Replay(plan), run, work, |ran, arrivals, outcome| {
            if ran.step.run != run {
                return;
            }
            if arrivals.is_empty() && outcome.effect == Effect::Deleted {
                rows.extend(was_open.map(|open| (open.row, Fate::Absent)));
            }
            for ((_, fate), arrival) in rows.iter_mut().skip(told).zip(arrivals) {
                *fate = match outcome.effect {
                    Effect::LeftOut | Effect::Untouched => Fate::LeftOut,
                    _ if arrival.marks.contains(Marks::LEFT_OUT) => Fate::LeftOut,
                    _ if outcome.winner != Some(arrival.row) && zipper.rules.order_by.is_some() => {
                        Fate::Superseded
                    }
                    _ if outcome.winner != Some(arrival.row) => Fate::Duplicate,
                    Effect::New => Fate::New,
                    Effect::Changed => Fate::Changed,
                    Effect::Unchanged => Fate::Unchanged,
                    Effect::Deleted => Fate::Deleted,
                };
            }
            told += arrivals.len();
        });
        // Before the base nothing is replayed, and the history's own rows tell what came.
        if rows.is_empty() {
            let opened =
                after.iter().filter(|version| zipper.calendar.run_at(version.start) == run);
            rows.extend(opened.map(|version| {
                (version.row, if was_open.is_some() { Fate::Changed } else { Fate::New })
            }));
            rows.extend(
                was_open
                    .filter(|_| !after.iter().any(Version::is_open))
                    .map(|open| (open.row, Fate::Deleted)),
            );
        }
        KeyMerge { before, rows, after }
    }

    /// The version that an arriving row is compared with.
    pub fn was_open(&self) -> Option<&Version> {
        self.before.iter().rfind(|version| version.is_open())
    }
}

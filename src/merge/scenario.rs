//! Runs, and the mistakes that turn the sound list of runs into the one that really happened.

use smallvec::SmallVec;

use super::{ByRun, RunId, Step};
use crate::job::Unchanged;
use crate::table::{Column, KeyId};

bitflags::bitflags! {
    /// What is wrong with one run.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Flaws: u16 {
        /// A key's repeated rows are all merged.
        const KEEPS_REPEATS = 1;
        const LOADED_TWICE = 1 << 1;
        const KEEPS_NULL_KEYS = 1 << 2;
        const NULL_BLIND = 1 << 3;
        const CLOSES_ALL = 1 << 4;
        const NEVER_CLOSES = 1 << 5;
        /// The comparison, too, finds no open row.
        const SEES_NONE_OPEN = 1 << 6;
        /// New rows get an open end that no later run knows.
        const STRAY_MARKER = 1 << 7;
        const END_OFF_BY_ONE = 1 << 8;
        const NO_INSERT = 1 << 9;
        const LOSES_HISTORY = 1 << 10;
        const MISSES_DELETES = 1 << 11;
        const DROPS_REPEATS = 1 << 12;
    }
}

/// How the nightly SQL is written, which shows only once something has gone wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SqlStyle {
    pub unchanged: Unchanged,
    /// The history is joined to the partition, so a repeated key multiplies its older rows.
    pub fan_out: bool,
    /// Each open row is compared on its own, and not the key's open rows together.
    pub row_wise: bool,
}

impl SqlStyle {
    /// The job of the articles.
    pub const JOIN: SqlStyle =
        SqlStyle { unchanged: Unchanged::Version, fan_out: true, row_wise: false };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slip {
    RunTwice,
    RerunAfter(RunId),
    RanAfter(RunId),
    Skipped,
    Flawed(Flaws),
    /// Rows created after the day, by this column, are left out.
    Guard(Column),
    DoubledKey(KeyId),
}

/// A slip in the runs from `run` through `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mistake {
    pub run: RunId,
    pub last: RunId,
    pub slip: Slip,
}

impl Mistake {
    pub fn on(run: RunId, slip: Slip) -> Mistake {
        Mistake { run, last: run, slip }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub step: Step,
    pub flaws: Flaws,
    pub guard: Option<Column>,
    pub doubled: Option<KeyId>,
}

/// Runs in the order that they happen.
#[derive(Clone, Debug)]
pub struct Plan {
    pub style: SqlStyle,
    pub runs: Vec<Run>,
    pub(super) by_run: ByRun<SmallVec<[u32; 2]>>,
    /// The runs that touch every key.
    pub(super) wipes: Vec<u32>,
    /// Whether no day runs twice or out of turn, and none touches every key.
    pub(super) is_orderly: bool,
}

impl Plan {
    pub fn new(steps: &[Step], style: SqlStyle, mistakes: &[Mistake]) -> Plan {
        let run = |&step: &Step| {
            let mut run = Run { step, flaws: Flaws::empty(), guard: None, doubled: None };
            for mistake in
                mistakes.iter().filter(|mistake| (mistake.run..=mistake.last).contains(&step.run))
            {
                match mistake.slip {
                    Slip::Flawed(flaws) => run.flaws |= flaws,
                    Slip::Guard(column) => run.guard = Some(column),
                    Slip::DoubledKey(key) => run.doubled = Some(key),
                    _ => {}
                }
            }
            run
        };
        // A run's turn is the run in whose place, or right after which, it happens.
        let mut turns: Vec<((RunId, bool), Run)> = Vec::with_capacity(steps.len() + mistakes.len());
        for run in steps.iter().map(run) {
            let slips = mistakes
                .iter()
                .filter(|mistake| mistake.run == run.step.run)
                .map(|mistake| mistake.slip);
            let mut turn = Some((run.step.run, false));
            for slip in slips.clone() {
                match slip {
                    Slip::Skipped => turn = None,
                    Slip::RanAfter(later) => turn = turn.map(|_| (later, true)),
                    _ => {}
                }
            }
            let again = slips.filter_map(|slip| match slip {
                Slip::RunTwice => turn,
                Slip::RerunAfter(later) => Some((later, true)),
                _ => None,
            });
            turns.extend(turn.into_iter().chain(again).map(|turn| (turn, run)));
        }
        turns.sort_by_key(|(turn, _)| *turn);
        let runs: Vec<Run> = turns.into_iter().map(|(_, run)| run).collect();
        let mut by_run = ByRun::<SmallVec<_>>::default();
        (0..).zip(&runs).for_each(|(position, run)| by_run.entry(run.step.run).push(position));
        let wipes: Vec<u32> = (0..)
            .zip(&runs)
            .filter(|(_, run)| run.flaws.contains(Flaws::LOSES_HISTORY))
            .map(|(position, _)| position)
            .collect();
        let is_orderly = wipes.is_empty() && runs.is_sorted_by(|a, b| a.step.run < b.step.run);
        Plan { style, runs, by_run, wipes, is_orderly }
    }

    /// How many runs have happened before any day later than `through` runs.
    pub fn runs_through(&self, through: RunId) -> usize {
        if self.is_orderly {
            self.runs.partition_point(|run| run.step.run <= through)
        } else {
            self.runs.iter().position(|run| run.step.run > through).unwrap_or(self.runs.len())
        }
    }
}

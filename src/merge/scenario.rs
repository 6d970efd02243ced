//! Runs, and the mistakes that turn the sound list of runs into the one that really happened.

use smallvec::SmallVec;

use super::{ByRun, RunId, Step};
use crate::job::Unchanged;
use crate::table::{Column, Garble, KeyId, RowId};

bitflags::bitflags! {
    /// What is wrong with one run.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Flaws: u32 {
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
        /// The rows that were closed at this run's instant are overwritten.
        const LOSES_CLOSED = 1 << 13;
        /// The first of a key's rows wins.
        const FIRST_EVENT = 1 << 14;
        const TAKES_DELETES_AS_ROWS = 1 << 15;
        const NEVER_REOPENS = 1 << 16;
        /// A key stays closed if it comes back as it left.
        const NEVER_REOPENS_UNCHANGED = 1 << 17;
        /// A row is inserted only if the key has never had its values.
        const SKIPS_KNOWN_ROWS = 1 << 18;
        /// Closed versions that equal the new one are opened again.
        const REOPENS_ALIKE = 1 << 19;
        /// The close fills a version's NULLs from the row that replaces it.
        const FILLS_NULLS = 1 << 20;
        /// The comparison finds every row changed.
        const ALWAYS_OPENS = 1 << 21;
        const OVERWRITES_OPEN_ONLY = 1 << 22;
        const NEVER_OVERWRITES = 1 << 23;
        /// Deletes are a statement of their own, which closes although the other never does.
        const CLOSES_DELETES = 1 << 24;
        /// Later runs close only a key's newest version, so one that is left open stays so.
        const FORGETS_OPEN = 1 << 25;
    }
}

impl Flaws {
    /// Those that bear on a delete.
    #[inline]
    pub(super) fn of_deletes(self) -> Flaws {
        if self.contains(Flaws::CLOSES_DELETES) { self - Flaws::NEVER_CLOSES } else { self }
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

/// What a run dates its versions by, instead of the job's own rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dating {
    Shifted {
        by: i64,
        closes_too: bool,
    },
    ByColumn {
        column: Column,
        closes_too: bool,
    },
    /// Its partition, where rows have times of their own.
    ByRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slip {
    RunTwice,
    /// It ran twice, and the second run overwrote the rows that the first had closed.
    RerunOverwrote,
    /// A second run began before it had finished, and inserted the same rows so much later.
    Overlapped(i64),
    RerunAfter(RunId),
    RanAfter(RunId),
    Skipped,
    Flawed(Flaws),
    /// Rows created after the day, by this column, are left out.
    Guard(Column),
    DoubledKey(KeyId),
    /// It read the partition of this run.
    Reads(RunId),
    /// It read its partition only as far as this row.
    CutShort(RowId),
    Dated(Dating),
    /// Ends are so much later than the starts that follow them.
    EndsLater(i64),
    /// The comparison leaves out this column.
    Ignores(Column),
    /// New versions get wrong values. If that is before the comparison, it sees them too.
    Garbles {
        garble: Garble,
        is_compared: bool,
    },
    /// The close leaves out this part of the key.
    PartialKey(usize),
    /// A lookup doubles the new rows that have this row's value in a column.
    FansOut(Column, RowId),
}

impl Slip {
    /// Whether it can change a key of which its runs bring no row.
    pub fn touches_every_key(self) -> bool {
        matches!(self, Slip::RerunOverwrote | Slip::PartialKey(_) | Slip::Reads(_))
            || matches!(self, Slip::Flawed(flaws) if flaws.contains(Flaws::LOSES_HISTORY))
    }

    /// Whether it is a flaw in the SQL itself, which may stay until somebody mends it.
    pub fn may_last(self) -> bool {
        let accidents =
            Flaws::KEEPS_REPEATS | Flaws::LOADED_TWICE | Flaws::NO_INSERT | Flaws::LOSES_HISTORY;
        match self {
            Slip::Flawed(flaws) => !flaws.intersects(accidents),
            Slip::Guard(_) | Slip::Dated(_) | Slip::EndsLater(_) | Slip::Ignores(_) => true,
            Slip::Garbles { .. } | Slip::PartialKey(_) | Slip::FansOut(..) | Slip::Reads(_) => true,
            _ => false,
        }
    }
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

    pub fn from(run: RunId, slip: Slip) -> Mistake {
        Mistake { run, last: RunId::LAST, slip }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub step: Step,
    pub flaws: Flaws,
    pub guard: Option<Column>,
    pub doubled: Option<KeyId>,
    /// Whether it has none of the flaws, above or below.
    pub(super) is_sound: bool,
    /// The run whose partition it takes.
    pub(super) reads: RunId,
    pub(super) unread_from: Option<RowId>,
    pub(super) dating: Option<Dating>,
    pub(super) end_lag: i64,
    pub(super) ignored: [Option<Column>; 2],
    pub(super) garble: Garble,
    pub(super) compares_garbled: bool,
    pub(super) unmatched_part: Option<usize>,
    pub(super) fans_out: Option<(Column, RowId)>,
    pub(super) overlap: Option<i64>,
}

impl Run {
    fn sound(step: Step) -> Run {
        Run {
            step,
            flaws: Flaws::empty(),
            guard: None,
            doubled: None,
            is_sound: true,
            reads: step.run,
            unread_from: None,
            dating: None,
            end_lag: 0,
            ignored: [None; 2],
            garble: Garble::None,
            compares_garbled: false,
            unmatched_part: None,
            fans_out: None,
            overlap: None,
        }
    }

    fn with(mut self, slip: Slip) -> Run {
        match slip {
            Slip::Flawed(flaws) => self.flaws |= flaws,
            Slip::Guard(column) => self.guard = Some(column),
            Slip::DoubledKey(key) => self.doubled = Some(key),
            Slip::Reads(run) => self.reads = run,
            Slip::CutShort(row) => self.unread_from = Some(row),
            Slip::Dated(dating) => self.dating = Some(dating),
            Slip::EndsLater(lag) => self.end_lag = lag,
            Slip::Ignores(column) => self.ignored = [Some(column), self.ignored[0]],
            Slip::Garbles { garble, is_compared } => {
                (self.garble, self.compares_garbled) = (garble, is_compared)
            }
            Slip::PartialKey(part) => self.unmatched_part = Some(part),
            Slip::FansOut(column, row) => self.fans_out = Some((column, row)),
            Slip::Overlapped(lag) => self.overlap = Some(lag),
            // These change when it runs, and not what it does.
            Slip::RunTwice
            | Slip::RerunOverwrote
            | Slip::RerunAfter(_)
            | Slip::RanAfter(_)
            | Slip::Skipped => return self,
        }
        Run { is_sound: false, ..self }
    }

    fn touches_every_key(&self) -> bool {
        self.flaws.intersects(Flaws::LOSES_HISTORY | Flaws::LOSES_CLOSED)
            || self.unmatched_part.is_some()
    }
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
            let own =
                mistakes.iter().filter(|mistake| (mistake.run..=mistake.last).contains(&step.run));
            own.fold(Run::sound(step), |run, mistake| run.with(mistake.slip))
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
                Slip::RunTwice => Some((turn?, run)),
                Slip::RerunOverwrote => Some((turn?, run.with(Slip::Flawed(Flaws::LOSES_CLOSED)))),
                Slip::RerunAfter(later) => Some(((later, true), run)),
                _ => None,
            });
            turns.extend(turn.map(|turn| (turn, run)).into_iter().chain(again));
        }
        turns.sort_by_key(|(turn, _)| *turn);
        let runs: Vec<Run> = turns.into_iter().map(|(_, run)| run).collect();
        let mut by_run = ByRun::<SmallVec<_>>::default();
        (0..).zip(&runs).for_each(|(position, run)| by_run.entry(run.reads).push(position));
        let wipes: Vec<u32> = (0..)
            .zip(&runs)
            .filter(|(_, run)| run.touches_every_key())
            .map(|(position, _)| position)
            .collect();
        let is_orderly = wipes.is_empty()
            && runs.iter().all(|run| run.reads == run.step.run)
            && runs.is_sorted_by(|a, b| a.step.run < b.step.run);
        Plan { style, runs, by_run, wipes, is_orderly }
    }

    /// How many runs have happened before any day later than `through` runs.
    #[inline]
    pub fn runs_through(&self, through: RunId) -> usize {
        if !self.is_orderly {
            self.runs.iter().position(|run| run.step.run > through).unwrap_or(self.runs.len())
        } else if self.runs.last().is_none_or(|last| last.step.run <= through) {
            self.runs.len()
        } else {
            self.runs.partition_point(|run| run.step.run <= through)
        }
    }
}

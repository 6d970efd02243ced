//! The differences that a scenario leaves, and the runs at which they point.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::keys::Replay;
use crate::check::compare::differences;
use crate::check::{Difference, Sort};
use crate::merge::{KeyRows, Mistake, RunId, Slip, SqlStyle, Work, Zipper};
use crate::table::Table;

const SUSPECT_RUNS: usize = 14;
/// Of the forms of one kind that differences suggest, so many are tried, each on so many runs.
const MOST_FORMS: usize = 4;
const RUNS_PER_FORM: usize = 3;
/// Later differences in a key mostly follow from the first few.
const CLUES_PER_KEY: usize = 4;

/// One difference in one key.
#[derive(Clone, Copy)]
pub struct Clue<'a> {
    pub zipper: &'a Zipper,
    pub table: &'a Table,
    pub rows: &'a KeyRows,
    pub difference: &'a Difference,
}

pub struct Clues<'a> {
    pub zipper: &'a Zipper,
    pub style: SqlStyle,
    through: RunId,
    /// The keys that are not matched yet.
    keys: Vec<(&'a KeyRows, Vec<Difference>)>,
    /// The runs that they point at, most likely first.
    pub runs: Vec<RunId>,
}

impl<'a> Clues<'a> {
    pub fn of(
        replay: Replay<'_>,
        zipper: &'a Zipper,
        keys: impl Iterator<Item = &'a KeyRows>,
    ) -> Clues<'a> {
        let mut clues = Clues {
            zipper,
            style: replay.plan.style,
            through: replay.through,
            keys: Vec::new(),
            runs: Vec::new(),
        };
        let (mut votes, mut first, mut work) =
            (BTreeMap::<RunId, f64>::new(), None, Work::default());
        for rows in keys {
            let compared = replay.compare(rows, &mut work);
            let found = differences(&zipper.table, &rows.stored, compared.replayed);
            let (runs, described) = (found.runs(&zipper.calendar), compared.describe(&found));
            runs.iter().for_each(|&run| *votes.entry(run).or_default() += 1.0 / runs.len() as f64);
            first = first.into_iter().chain(runs.first().copied()).min();
            // A row with a time of its own shows on another day than its run's.
            if let Some(own) = described.first().filter(|own| !runs.contains(&own.run)) {
                *votes.entry(own.run).or_default() += 1.0;
            }
            // A repeated key doubles its older rows, so those point at the wrong day.
            let repeated =
                rows.arrivals.chunk_by(|a, b| a.run == b.run).filter(|run| run.len() > 1);
            repeated
                .filter(|_| zipper.rules.order_by.is_none())
                .for_each(|run| *votes.entry(run[0].run).or_default() += 1.0);
            clues.keys.push((rows, described));
        }
        clues.runs = clues.suspect_runs(&votes, first);
        clues
    }

    fn is_run(&self, run: RunId) -> bool {
        self.zipper.calendar.has_partition(run) && run <= self.through
    }

    fn suspect_runs(&self, votes: &BTreeMap<RunId, f64>, first: Option<RunId>) -> Vec<RunId> {
        let mut runs: Vec<RunId> = votes.keys().copied().filter(|run| self.is_run(*run)).collect();
        runs.sort_by(|a, b| votes[b].total_cmp(&votes[a]));
        runs.truncate(SUSPECT_RUNS);
        // A lost history takes older rows with it, and shows in where the rest begin.
        let (calendar, zone) = (&self.zipper.calendar, self.zipper.table.convention.zone);
        let earliest_kept = calendar.census.iter().find(|(_, census)| census.opened > 0);
        let earliest_kept = earliest_kept.map(|(day, _)| calendar.run_at(zone.end_of(day)));
        // A close that is off by one shows on the day beside its run.
        let beside =
            first.into_iter().chain(runs.first().copied()).flat_map(|run| [run, run + 1, run - 1]);
        for run in beside.chain(earliest_kept).collect::<Vec<RunId>>() {
            if self.is_run(run) && !runs.contains(&run) {
                runs.push(run);
            }
        }
        runs
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a KeyRows> + '_ {
        self.keys.iter().map(|(rows, _)| *rows)
    }

    pub fn each(&self) -> impl Iterator<Item = Clue<'_>> {
        self.keys.iter().flat_map(|(rows, described)| {
            described.iter().take(CLUES_PER_KEY).map(|difference| Clue {
                zipper: self.zipper,
                table: &self.zipper.table,
                rows,
                difference,
            })
        })
    }

    /// Each slip in each suspect run, and if it may last, from that run on and from the first.
    pub fn on_suspect_runs(&self, slips: impl IntoIterator<Item = Slip>) -> Vec<Mistake> {
        slips.into_iter().flat_map(|slip| self.forms(slip, &self.runs)).collect()
    }

    fn forms(&self, slip: Slip, runs: &[RunId]) -> Vec<Mistake> {
        let first = self.zipper.calendar.first_replayed();
        let lasting = [first].into_iter().chain(runs.iter().copied().filter(|run| *run != first));
        let lasting = lasting.filter(|_| slip.may_last()).map(|run| Mistake::from(run, slip));
        lasting.chain(runs.iter().map(|&run| Mistake::on(run, slip))).collect()
    }

    /// The slips that most differences suggest, in the runs of those differences.
    pub fn where_seen(&self, suggest: impl Fn(Clue) -> Vec<Slip>) -> Vec<Mistake> {
        let mut seen = BTreeMap::<Slip, Vec<&Difference>>::new();
        for clue in self.each().filter(|clue| self.is_run(clue.difference.run)) {
            suggest(clue)
                .into_iter()
                .for_each(|slip| seen.entry(slip).or_default().push(clue.difference));
        }
        let mut seen: Vec<_> = seen.into_iter().collect();
        seen.sort_by_key(|(_, differences)| Reverse(differences.len()));
        seen.into_iter()
            .take(MOST_FORMS)
            .flat_map(|(slip, differences)| self.around(slip, differences))
            .collect()
    }

    fn around(&self, slip: Slip, mut differences: Vec<&Difference>) -> Vec<Mistake> {
        differences.sort_by_key(|difference| difference.run);
        let mut by_run: Vec<&[&Difference]> = differences.chunk_by(|a, b| a.run == b.run).collect();
        by_run[1..].sort_by_key(|of_run| Reverse(of_run.len()));
        let runs: Vec<RunId> =
            by_run.iter().take(RUNS_PER_FORM).map(|of_run| of_run[0].run).collect();
        // A version that starts late was still missed by the run before the one that stored it.
        let last = |difference: &&Difference| match (difference.sort, difference.stored) {
            (Sort::Start, Some(stored)) => {
                difference.run.max(self.zipper.calendar.run_at(stored.start) - 1)
            }
            _ => difference.run,
        };
        let last =
            differences.iter().map(last).max().filter(|last| slip.may_last() && *last > runs[0]);
        let mut forms = self.forms(slip, &runs);
        forms.extend(last.map(|last| Mistake { run: runs[0], last, slip }));
        forms
    }

    /// The runs after which `run` may have happened: those whose rows it closed before they began.
    pub fn later_runs(&self, run: RunId) -> Vec<RunId> {
        let calendar = &self.zipper.calendar;
        let stored = self.keys().flat_map(|rows| &rows.stored);
        let inverted = stored.filter(|version| {
            version.is_empty() && (calendar.run_at(version.end).0 - run.0).abs() <= 1
        });
        let mut later: Vec<RunId> = inverted
            .map(|version| calendar.run_at(version.start))
            .filter(|later| *later > run)
            .collect();
        later.sort_unstable_by_key(|later| Reverse(*later));
        later.dedup();
        later.truncate(3);
        for next in [later.first().map(|last| *last + 1), Some(run + 1)].into_iter().flatten() {
            if calendar.step(next).is_some() && !later.contains(&next) {
                later.push(next);
            }
        }
        later
    }
}

//! Lets the symptoms propose mistakes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::compare::Differences;
use crate::job::{Feed, Unchanged};
use crate::merge::{Flaws, KeyRows, Mistake, RunId, Slip, SqlStyle, Zipper};
use crate::table::{Column, Origin, stamp};

const SUSPECT_RUNS: usize = 14;

/// Flaws in the SQL itself, which stay until somebody mends it.
pub fn is_lasting(slip: Slip) -> bool {
    let accidents =
        Flaws::KEEPS_REPEATS | Flaws::LOADED_TWICE | Flaws::NO_INSERT | Flaws::LOSES_HISTORY;
    matches!(slip, Slip::Guard(_))
        || matches!(slip, Slip::Flawed(flaws) if !flaws.intersects(accidents))
}

/// The days that the keys not yet matched point at, most likely first.
pub fn suspect_runs(
    zipper: &Zipper,
    unmatched: &[(&KeyRows, Differences)],
    through: RunId,
) -> Vec<RunId> {
    let mut votes = BTreeMap::<RunId, f64>::new();
    let mut firsts = Vec::new();
    for (rows, differences) in unmatched {
        let runs = differences.runs(&zipper.calendar);
        runs.iter().for_each(|&run| *votes.entry(run).or_default() += 1.0 / runs.len() as f64);
        firsts.extend(runs.first());
        // A repeated key doubles its older rows, and a lost history takes them, so these point at
        // the wrong day.
        let repeated = rows.arrivals.chunk_by(|a, b| a.run == b.run).filter(|run| run.len() > 1);
        repeated.for_each(|run| *votes.entry(run[0].run).or_default() += 1.0);
    }
    let mut runs: Vec<RunId> = votes.keys().copied().collect();
    runs.sort_by(|a, b| votes[b].total_cmp(&votes[a]));
    let calendar = &zipper.calendar;
    let earliest_kept = calendar
        .census
        .iter()
        .find(|(_, census)| census.opened > 0)
        .map(|(day, _)| calendar.run_at(zipper.table.convention.zone.end_of(day)));
    let is_run = |run: &RunId| calendar.has_partition(*run) && *run <= through;
    let mut runs: Vec<RunId> = runs.into_iter().filter(is_run).take(SUSPECT_RUNS).collect();
    // A close that is off by one shows on the day beside its run.
    let beside: Vec<RunId> = firsts
        .iter()
        .min()
        .into_iter()
        .chain(runs.first())
        .flat_map(|&run| [run, run + 1, run - 1])
        .collect();
    for run in beside.into_iter().chain(earliest_kept).filter(is_run) {
        if !runs.contains(&run) {
            runs.push(run);
        }
    }
    runs
}

/// Mistakes that could have left what the unmatched keys show on these days.
pub fn mistakes(
    zipper: &Zipper,
    style: SqlStyle,
    unmatched: &[(&KeyRows, Differences)],
    runs: &[RunId],
) -> Vec<Mistake> {
    let keys = || unmatched.iter().map(|(rows, _)| *rows);
    let repeats_on = |run| keys().any(|rows| rows.arrivals_on(run).len() > 1);
    let mut lasting =
        vec![Flaws::CLOSES_ALL, Flaws::NEVER_CLOSES, Flaws::END_OFF_BY_ONE, Flaws::STRAY_MARKER];
    if style.unchanged == Unchanged::Skip {
        lasting.extend([Flaws::NULL_BLIND, Flaws::NEVER_CLOSES | Flaws::SEES_NONE_OPEN]);
    }
    lasting.extend((zipper.rules.feed == Feed::Snapshots).then_some(Flaws::MISSES_DELETES));
    lasting.extend(
        keys().any(|rows| zipper.table.key(rows.key).has_null()).then_some(Flaws::KEEPS_NULL_KEYS),
    );
    lasting.extend(runs.iter().any(|&run| repeats_on(run)).then_some(Flaws::DROPS_REPEATS));
    let lasting: Vec<Slip> = lasting
        .into_iter()
        .map(Slip::Flawed)
        .chain(guards(zipper, unmatched).map(Slip::Guard))
        .collect();

    let first = zipper.calendar.first_replayed();
    let mut proposed: Vec<Mistake> =
        lasting.iter().map(|&slip| Mistake { run: first, last: RunId::LAST, slip }).collect();
    for &run in runs {
        let accidents = [Flaws::LOSES_HISTORY, Flaws::NO_INSERT, Flaws::LOADED_TWICE]
            .into_iter()
            .chain(repeats_on(run).then_some(Flaws::KEEPS_REPEATS));
        let late = later_runs(zipper, unmatched, run)
            .into_iter()
            .flat_map(|later| [Slip::RerunAfter(later), Slip::RanAfter(later)]);
        let slips = [Slip::RunTwice, Slip::Skipped]
            .into_iter()
            .chain(accidents.map(Slip::Flawed))
            .chain(late)
            .chain(lasting.iter().copied());
        proposed.extend(slips.map(|slip| Mistake::on(run, slip)));
        proposed.extend(lasting.iter().map(|&slip| Mistake { run, last: RunId::LAST, slip }));
    }
    proposed
}

/// The days after which `day` may have run: those whose rows it closed before they began.
pub fn later_runs(
    zipper: &Zipper,
    unmatched: &[(&KeyRows, Differences)],
    run: RunId,
) -> Vec<RunId> {
    let stored = unmatched.iter().flat_map(|(rows, _)| &rows.stored);
    let inverted = stored.filter(|version| {
        version.is_empty() && (zipper.calendar.run_at(version.end).0 - run.0).abs() <= 1
    });
    let mut later: Vec<RunId> = inverted
        .map(|version| zipper.calendar.run_at(version.start))
        .filter(|later| *later > run)
        .collect();
    later.sort_unstable_by_key(|later| Reverse(*later));
    later.dedup();
    later.truncate(3);
    let next = |after: RunId| {
        zipper.calendar.steps.iter().map(|step| step.run).find(|later| *later > after)
    };
    let beyond = later.first().copied().and_then(next);
    later.extend(
        beyond.into_iter().chain(next(run)).filter(|run| !later.contains(run)).collect::<Vec<_>>(),
    );
    later
}

/// The columns that hold times, any of which a creation guard may test.
fn guards<'a>(
    zipper: &'a Zipper,
    unmatched: &'a [(&KeyRows, Differences)],
) -> impl Iterator<Item = Column> + 'a {
    let table = &zipper.table;
    let missing = move || {
        unmatched
            .iter()
            .flat_map(|(_, found)| &found.missing)
            .filter(|version| table.rows.origin(version.row) == Origin::Partition)
            .take(50)
    };
    let any_rows =
        table.sample(8).flat_map(|key| table.index.rows(key).first().copied()).collect::<Vec<_>>();
    table.schema.attributes().filter(move |&column| {
        let time = |row| {
            stamp::evident(&table.rows.field(row, column).bytes()).map(|stamp| stamp.wall.day())
        };
        let is_refused = |version: &crate::table::Version| {
            time(version.row).map_or(table.rows.field(version.row, column).is_null(), |run| {
                run > version.start.day()
            })
        };
        missing().any(is_refused)
            && missing()
                .map(|version| version.row)
                .chain(any_rows.iter().copied())
                .any(|row| time(row).is_some())
    })
}

//! Lets the symptoms propose mistakes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::compare::Differences;
use crate::merge::{Feed, Flaws, Job, KeyRows, Mistake, Slip, Unchanged, Zipper};
use crate::table::{Column, Day, Origin, stamp};

const SUSPECT_DAYS: usize = 14;

/// Flaws in the SQL itself, which stay until somebody mends it.
pub fn is_lasting(slip: Slip) -> bool {
    let accidents = Flaws::KEEPS_REPEATS | Flaws::LOADED_TWICE | Flaws::NO_INSERT | Flaws::LOSES_HISTORY;
    matches!(slip, Slip::Guard(_)) || matches!(slip, Slip::Flawed(flaws) if !flaws.intersects(accidents))
}

/// The days that the keys not yet matched point at, most likely first.
pub fn suspect_days(zipper: &Zipper, unmatched: &[(&KeyRows, Differences)], through: Day) -> Vec<Day> {
    let mut votes = BTreeMap::<Day, f64>::new();
    let mut firsts = Vec::new();
    for (rows, differences) in unmatched {
        let days = differences.days();
        days.iter().for_each(|&day| *votes.entry(day).or_default() += 1.0 / days.len() as f64);
        firsts.extend(days.first());
        // A repeated key doubles its older rows, and a lost history takes them, so these point at the wrong day.
        let repeated = rows.arrivals.chunk_by(|a, b| a.day == b.day).filter(|day| day.len() > 1);
        repeated.for_each(|day| *votes.entry(day[0].day).or_default() += 1.0);
    }
    let mut days: Vec<Day> = votes.keys().copied().collect();
    days.sort_by(|a, b| votes[b].total_cmp(&votes[a]));
    let calendar = &zipper.calendar;
    let earliest_kept = calendar.census.iter().find(|(_, census)| census.opened > 0).map(|(day, _)| day);
    let is_run = |day: &Day| calendar.has_partition(*day) && *day <= through;
    let mut days: Vec<Day> = days.into_iter().filter(is_run).take(SUSPECT_DAYS).collect();
    // A close that is off by one shows on the day beside its run.
    let beside: Vec<Day> =
        firsts.iter().min().into_iter().chain(days.first()).flat_map(|&day| [day, day + 1, day - 1]).collect();
    for day in beside.into_iter().chain(earliest_kept).filter(is_run) {
        if !days.contains(&day) {
            days.push(day);
        }
    }
    days
}

/// Mistakes that could have left what the unmatched keys show on these days.
pub fn mistakes(zipper: &Zipper, job: Job, unmatched: &[(&KeyRows, Differences)], days: &[Day]) -> Vec<Mistake> {
    let keys = || unmatched.iter().map(|(rows, _)| *rows);
    let repeats_on = |day| keys().any(|rows| rows.arrivals_on(day).len() > 1);
    let mut lasting = vec![Flaws::CLOSES_ALL, Flaws::NEVER_CLOSES, Flaws::END_OFF_BY_ONE, Flaws::STRAY_MARKER];
    if job.unchanged == Unchanged::Skip {
        lasting.extend([Flaws::NULL_BLIND, Flaws::NEVER_CLOSES | Flaws::SEES_NONE_OPEN]);
    }
    lasting.extend((zipper.rules.feed == Feed::Snapshots).then_some(Flaws::MISSES_DELETES));
    lasting.extend(keys().any(|rows| zipper.table.key(rows.key).has_null()).then_some(Flaws::KEEPS_NULL_KEYS));
    lasting.extend(days.iter().any(|&day| repeats_on(day)).then_some(Flaws::DROPS_REPEATS));
    let lasting: Vec<Slip> =
        lasting.into_iter().map(Slip::Flawed).chain(guards(zipper, unmatched).map(Slip::Guard)).collect();

    let first = zipper.calendar.base_end().day();
    let mut proposed: Vec<Mistake> =
        lasting.iter().map(|&slip| Mistake { day: first, last: Day::LAST, slip }).collect();
    for &day in days {
        let accidents = [Flaws::LOSES_HISTORY, Flaws::NO_INSERT, Flaws::LOADED_TWICE]
            .into_iter()
            .chain(repeats_on(day).then_some(Flaws::KEEPS_REPEATS));
        let late = later_days(zipper, unmatched, day)
            .into_iter()
            .flat_map(|later| [Slip::RerunAfter(later), Slip::RanAfter(later)]);
        let slips = [Slip::RunTwice, Slip::Skipped]
            .into_iter()
            .chain(accidents.map(Slip::Flawed))
            .chain(late)
            .chain(lasting.iter().copied());
        proposed.extend(slips.map(|slip| Mistake::on(day, slip)));
        proposed.extend(lasting.iter().map(|&slip| Mistake { day, last: Day::LAST, slip }));
    }
    proposed
}

/// The days after which `day` may have run: those whose rows it closed before they began.
pub fn later_days(zipper: &Zipper, unmatched: &[(&KeyRows, Differences)], day: Day) -> Vec<Day> {
    let stored = unmatched.iter().flat_map(|(rows, _)| &rows.stored);
    let inverted = stored.filter(|version| version.is_empty() && (version.end.day() - day).abs() <= 1);
    let mut later: Vec<Day> = inverted.map(|version| version.start.day()).filter(|later| *later > day).collect();
    later.sort_unstable_by_key(|later| Reverse(*later));
    later.dedup();
    later.truncate(3);
    let next = |after: Day| zipper.calendar.steps.iter().map(|step| step.day).find(|later| *later > after);
    let beyond = later.first().copied().and_then(next);
    later.extend(beyond.into_iter().chain(next(day)).filter(|day| !later.contains(day)).collect::<Vec<_>>());
    later
}

/// The columns that hold times, any of which a creation guard may test.
fn guards<'a>(zipper: &'a Zipper, unmatched: &'a [(&KeyRows, Differences)]) -> impl Iterator<Item = Column> + 'a {
    let table = &zipper.table;
    let missing = move || {
        unmatched
            .iter()
            .flat_map(|(_, found)| &found.missing)
            .filter(|version| table.rows.origin(version.row) == Origin::Partition)
            .take(50)
    };
    let any_rows = table.sample(8).flat_map(|key| table.index.rows(key).first().copied()).collect::<Vec<_>>();
    table.schema.attributes().filter(move |&column| {
        let time = |row| stamp::evident(&table.rows.field(row, column).bytes()).map(|stamp| stamp.wall.day());
        let is_refused = |version: &crate::table::Version| {
            time(version.row).map_or(table.rows.field(version.row, column).is_null(), |day| day > version.start.day())
        };
        missing().any(is_refused)
            && missing().map(|version| version.row).chain(any_rows.iter().copied()).any(|row| time(row).is_some())
    })
}

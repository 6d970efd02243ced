//! The runs of a table: which have a partition, where replay starts, and which are pending.

use std::ops::{Add, Range, Sub};

use super::cadence;
use super::census::Census;
use super::run_times::RunTime;
use crate::job::{Rules, Runs, Starts};
use crate::table::{ByDay, Day, Instant, Ordinal, Origin, Series, Table, Zone};

/// A run's place in the calendar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(pub i32);

pub type ByRun<T> = Series<RunId, T>;

impl RunId {
    /// Later than every run.
    pub const LAST: RunId = RunId(1 << 30);

    pub fn at(index: usize) -> RunId {
        RunId(index as i32)
    }
}

impl Ordinal for RunId {
    fn number(self) -> i32 {
        self.0
    }

    fn from_number(number: i32) -> RunId {
        RunId(number)
    }
}

impl Add<i32> for RunId {
    type Output = RunId;
    fn add(self, runs: i32) -> RunId {
        RunId(self.0 + runs)
    }
}

impl Sub<i32> for RunId {
    type Output = RunId;
    fn sub(self, runs: i32) -> RunId {
        RunId(self.0 - runs)
    }
}

/// One run, as the calendar has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub run: RunId,
    /// The day or hour that its partition is named for, on no zone's clock.
    pub date: Instant,
    /// What the history has from here until the next run is taken to be this run's work.
    pub from: Instant,
    /// The instant at which it opens and closes versions.
    pub at: Instant,
    /// Whether no file says when it ran, so that `at` is only likely.
    pub is_time_guessed: bool,
    /// Without a partition, the history's own rows of that day stand in for it.
    pub has_partition: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Calendar {
    pub steps: Vec<Step>,
    /// The first step that is replayed. Those before it are in the base, and not verified.
    pub base: usize,
    /// The first step that is pending.
    pub merged: usize,
    /// How many steps there are up to the last whose partition shows in the history.
    pub shown: usize,
    /// Whether the first partition is the first load, so that no stored row is older than it.
    pub reaches_first_load: bool,
    pub census: ByDay<Census>,
    /// The steps of each day's partitions.
    by_day: ByDay<Range<u32>>,
    is_hourly: bool,
    zone: Zone,
    pub(super) has_stand_ins: bool,
}

/// A job that reads the clock twice may stamp an end a little before its starts.
const CLOCK_SLACK: i64 = 600 * Instant::SECOND;

impl Calendar {
    /// `dates` are the partitions', in order. Every run counts as merged until that is looked into.
    pub(super) fn new(
        table: &Table,
        rules: &Rules,
        dates: &[Instant],
        times: &[RunTime],
        census: ByDay<Census>,
    ) -> Calendar {
        let zone = table.convention.zone;
        let mut steps: Vec<Step> = Vec::new();
        for (index, &date) in dates.iter().enumerate() {
            let mut step = Step::named(date, rules, zone, true);
            if let Some(time) = times.get(index) {
                (step.at, step.is_time_guessed) = (time.at, time.is_guessed);
            }
            if rules.starts == Starts::RunTime {
                step.from = step.at
                    - steps
                        .last()
                        .map_or(CLOCK_SLACK, |last| CLOCK_SLACK.min((step.at - last.at) / 2));
            }
            steps.push(step);
        }
        let stand_ins = stand_ins(table, rules, &steps, &census);
        steps.extend(stand_ins);
        steps.sort_by_key(|step| step.from);

        let mut by_day = ByDay::<Range<u32>>::default();
        for (index, step) in steps.iter_mut().enumerate() {
            step.run = RunId::at(index);
            if step.has_partition {
                let of_day = by_day.entry(step.date.day());
                *of_day =
                    if of_day.end == 0 { index as u32 } else { of_day.start }..index as u32 + 1;
            }
        }
        let base = steps.iter().position(|step| step.has_partition).unwrap_or(0);
        Calendar {
            has_stand_ins: steps[base..].iter().any(|step| !step.has_partition),
            is_hourly: rules.runs == Runs::Hourly,
            merged: steps.len(),
            shown: 0,
            reaches_first_load: false,
            steps,
            base,
            census,
            by_day,
            zone,
        }
    }

    #[inline]
    pub fn step(&self, run: RunId) -> Option<&Step> {
        self.steps.get(run.0 as usize)
    }

    /// The run that takes the partition of this day or hour.
    #[inline(always)]
    pub fn step_of_partition(&self, date: Instant) -> Option<&Step> {
        let of_day = self.by_day.get(date.day())?;
        let of_day = &self.steps[of_day.start as usize..of_day.end as usize];
        if self.is_hourly {
            of_day.iter().find(|step| step.date == date && step.has_partition)
        } else {
            of_day.first()
        }
    }

    /// The run whose work a start or an end at this instant is.
    pub fn run_at(&self, instant: Instant) -> RunId {
        RunId::at(self.steps.partition_point(|step| step.from <= instant)) - 1
    }

    /// The last run whose partition is named for `date` or earlier.
    pub fn last_through(&self, date: Instant) -> RunId {
        let is_through = |step: &&Step| step.date <= date;
        let with_partition = self.steps.iter().filter(|step| step.has_partition).rfind(is_through);
        // The history's own days may be on a clock that has nothing to do with the partitions'.
        let later = &self.steps[with_partition.map_or(0, |step| step.run.0 as usize)..];
        later.iter().take_while(is_through).last().map_or(RunId(-1), |step| step.run)
    }

    /// The instant before which the history is as it stood after a run.
    pub fn until(&self, run: RunId) -> Instant {
        self.step(run + 1).map_or(Instant::OPEN, |next| next.from)
    }

    /// The last instant that shows the table as a run left it, at the latest the end of its day.
    pub fn last_instant(&self, run: RunId) -> Instant {
        let end_of_day = self.step(run).map_or(Day(1).end(), |step| {
            self.zone.end_of_its_day(step.from.max(step.at.min(self.until(run) - 1)))
        });
        end_of_day.min(self.until(run) - 1)
    }

    /// A run as people name it: by its partition's day, or day and hour.
    pub fn name(&self, run: RunId) -> String {
        self.step(run).map_or(String::new(), |step| self.name_of(step.date))
    }

    pub fn name_of(&self, date: Instant) -> String {
        date.date_time()
            .format(if self.is_hourly { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d" })
            .to_string()
    }

    pub fn day(&self, run: RunId) -> Option<Day> {
        Some(self.step(run)?.date.day())
    }

    pub fn is_hourly(&self) -> bool {
        self.is_hourly
    }

    #[inline]
    pub fn has_partition(&self, run: RunId) -> bool {
        self.step(run).is_some_and(|step| step.has_partition)
    }

    pub fn has_partitions(&self) -> bool {
        self.has_partition(self.first_replayed())
    }

    pub fn first_replayed(&self) -> RunId {
        RunId::at(self.base)
    }

    /// The instant before which versions belong to the base.
    pub fn base_end(&self) -> Instant {
        self.steps.get(self.base).map_or(Instant::OPEN, |step| step.from)
    }

    pub fn last_merged(&self) -> Option<RunId> {
        self.steps[..self.merged].last().map(|step| step.run)
    }

    pub fn pending(&self) -> impl DoubleEndedIterator<Item = &Step> + Clone {
        self.steps[self.merged..].iter().filter(|step| step.has_partition)
    }

    /// The runs whose partitions the history is compared with.
    pub fn verified(&self) -> impl DoubleEndedIterator<Item = &Step> + Clone {
        self.steps[..self.merged].iter().filter(|step| step.has_partition)
    }

    /// The days on which the history changed.
    pub fn active_days(&self) -> Vec<Day> {
        active_days(&self.census)
    }
}

impl Step {
    /// The run for a partition, where versions start on its own day or hour.
    fn named(date: Instant, rules: &Rules, zone: Zone, has_partition: bool) -> Step {
        let at = zone.instant(date + i64::from(rules.day_offset) * Instant::DAY);
        Step { run: RunId(0), date, from: at, at, is_time_guessed: false, has_partition }
    }
}

fn active_days(census: &ByDay<Census>) -> Vec<Day> {
    census
        .iter()
        .filter(|(_, census)| census.opened + census.closed > 0)
        .map(|(day, _)| day)
        .collect()
}

/// A step for each day or hour on which the history changed and that no partition speaks for.
fn stand_ins(table: &Table, rules: &Rules, steps: &[Step], census: &ByDay<Census>) -> Vec<Step> {
    let zone = table.convention.zone;
    let on = |day: Day| Step::named((day - rules.day_offset).start(), rules, zone, false);
    let active = active_days(census);
    let (Some(first), Some(last)) = (steps.first(), steps.last()) else {
        return active.into_iter().map(on).collect();
    };
    let mut covered: Vec<Day> =
        steps.iter().flat_map(|step| [zone.day(step.from), zone.day(step.at)]).collect();
    covered.sort_unstable();
    let mut found: Vec<Step> =
        active.iter().copied().filter(|day| covered.binary_search(day).is_err()).map(on).collect();

    let dates: Vec<Instant> = steps.iter().map(|step| step.date).collect();
    let missing = cadence::missing(&dates, &active, first.date, last.date);
    if rules.has_own_clock() {
        // Rows have days of their own, on which there need have been no run.
        let own_times = table.rows.all(Origin::Partition).map(|row| row.end);
        let reached = own_times.max().unwrap_or(last.from).max(last.from);
        found.retain(|step| {
            step.from < first.from
                || step.from > reached
                || missing.binary_search(&step.date).is_ok()
        });
    }
    if rules.runs == Runs::Hourly {
        let mut hours: Vec<Step> =
            missing.into_iter().map(|date| Step::named(date, rules, zone, false)).collect();
        for hour in hours.iter_mut().filter(|_| rules.starts == Starts::RunTime) {
            // As late as the run before it, less half the time between them.
            let before = steps[steps.partition_point(|step| step.date < hour.date) - 1];
            hour.from = before.at + (hour.date - before.date)
                - (dates[1] - dates[0]).min(Instant::HOUR) / 2;
        }
        found.retain(|step| step.from < first.from || step.from > last.from);
        found.append(&mut hours);
    }
    found
}

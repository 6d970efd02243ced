//! The days of a table: which have a partition, where replay starts, and which are pending.

use rayon::prelude::*;

use crate::table::{ByDay, Day, Instant, Marks, Origin, Table};

/// What the stored rows say happened on one day.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Census {
    pub opened: u32,
    pub closed: u32,
    /// The earliest and the latest instant at which they did, in a table that has times of day.
    pub times: Option<(Instant, Instant)>,
}

impl Census {
    pub fn of(table: &Table) -> ByDay<Census> {
        let chunks = table.rows.chunks.par_iter().filter(|chunk| chunk.origin == Origin::History);
        let count = |mut days: ByDay<Census>, chunk: &crate::table::Chunk| {
            for row in chunk.rows.iter().filter(|row| !row.marks().contains(Marks::BAD_DATE)) {
                let end = table.convention.half_open(row.end);
                let is_closed = (end != Instant::OPEN) & !end.is_dawn();
                if row.start.is_dawn() && !is_closed {
                    continue;
                }
                // An open row closes nothing on the day that it starts, which spares a branch.
                let closed_at = std::hint::select_unpredictable(is_closed, end, row.start);
                let opened_at = if row.start.is_dawn() { closed_at } else { row.start };
                days.entry(opened_at.day()).opened += u32::from(!row.start.is_dawn());
                days.entry(closed_at.day()).closed += u32::from(is_closed);
                if table.convention.timed {
                    for at in [opened_at, closed_at] {
                        days.entry(at.day()).add(&Census { times: Some((at, at)), ..Census::default() });
                    }
                }
            }
            days
        };
        chunks.fold(ByDay::default, count).reduce(ByDay::default, |all, part| all.absorb(&part, Census::add))
    }

    #[inline]
    fn add(&mut self, other: &Census) {
        self.opened += other.opened;
        self.closed += other.closed;
        self.times =
            self.times.zip(other.times).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))).or(self.times).or(other.times);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub day: Day,
    /// The instant at which the day's run opens and closes versions.
    pub at: Instant,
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
    pub census: ByDay<Census>,
    by_day: ByDay<Option<Step>>,
    pub(super) has_stand_ins: bool,
}

impl Calendar {
    /// `partitions` are in order. Those after `through` are pending.
    pub fn new(census: ByDay<Census>, partitions: &[Day], through: Option<Day>, timed: bool) -> Calendar {
        let is_merged = |day: Day| through.is_some_and(|through| day <= through);
        let stored = census
            .iter()
            .filter(|(day, census)| census.opened + census.closed > 0 && is_merged(*day))
            .map(|(day, _)| day);
        let mut days: Vec<Day> = stored.chain(partitions.iter().copied()).collect();
        days.sort_unstable();
        days.dedup();
        // A day that changed nothing, or has yet to run, runs at the time of the day before.
        let mut time_of_day = 0;
        let step = |day: Day| {
            if let Some((first, _)) = census.cloned(day).times.filter(|_| timed) {
                time_of_day = first.time_of_day();
            }
            Step { day, at: day.start() + time_of_day, has_partition: partitions.binary_search(&day).is_ok() }
        };
        let steps: Vec<Step> = days.into_iter().map(step).collect();
        let mut by_day = ByDay::default();
        steps.iter().for_each(|step| *by_day.entry(step.day) = Some(*step));
        let base = steps.iter().position(|step| step.has_partition).unwrap_or(0);
        let has_stand_ins = steps[base..].iter().any(|step| !step.has_partition);
        Calendar {
            base,
            merged: steps.partition_point(|step| is_merged(step.day)),
            steps,
            census,
            by_day,
            has_stand_ins,
        }
    }

    /// The last day on which the history changed.
    pub fn last_change(table: &Table, census: &ByDay<Census>, last_start: Option<Instant>) -> Option<Day> {
        let last_start = last_start.map(Instant::day);
        if census.iter().rev().find(|(_, census)| census.closed > 0).map(|(day, _)| day) <= last_start {
            return last_start;
        }
        // A later end is a delete only on a key's last version; elsewhere it is a wrong close.
        let deletes = table.map_batches(|batch| {
            let mut chain = Vec::new();
            let last_end = |key| {
                table.chain(key, Origin::History, &mut chain);
                chain.last().filter(|last| !last.is_open()).map(|last| last.end.day())
            };
            table.keys(batch).filter_map(last_end).max()
        });
        deletes.into_iter().flatten().max().max(last_start)
    }

    #[inline]
    pub fn step(&self, day: Day) -> Option<Step> {
        *self.by_day.get(day)?
    }

    #[inline]
    pub fn has_partition(&self, day: Day) -> bool {
        self.step(day).is_some_and(|step| step.has_partition)
    }

    pub fn has_partitions(&self) -> bool {
        self.steps.get(self.base).is_some_and(|step| step.has_partition)
    }

    /// The instant before which versions belong to the base.
    pub fn base_end(&self) -> Instant {
        self.steps.get(self.base).map_or(Instant::OPEN, |step| step.day.start())
    }

    pub fn last_merged(&self) -> Option<Day> {
        self.steps[..self.merged].last().map(|step| step.day)
    }

    pub fn pending(&self) -> &[Step] {
        &self.steps[self.merged..]
    }

    /// The partitions that the history has been compared with.
    pub fn verified(&self) -> Vec<Day> {
        self.steps[..self.merged].iter().filter(|step| step.has_partition).map(|step| step.day).collect()
    }

    /// The days from `after` through `last` that should have a partition, at the cadence of `days`.
    pub fn missing(days: &[Day], after: Day, last: Day) -> Vec<Day> {
        let gaps = || days.windows(2).map(|pair| pair[1] - pair[0]);
        let month = |day: &Day| chrono::Datelike::year(&day.date()) * 12 + chrono::Datelike::month(&day.date()) as i32;
        let day_of_month = |day: Day| chrono::Datelike::day(&day.date());
        let all = (1..=last - after).map(|offset| after + offset);
        let is_absent = |day: &Day| days.binary_search(day).is_err();
        // One gap alone could as well be missing days, unless it is exactly a week or a month.
        let is_regular = |unit: &dyn Fn(&[Day]) -> bool| days.len() > 2 || (days.len() == 2 && unit(days));
        let shifts = [0, 1]
            .into_iter()
            .filter(|&shift| days.iter().all(|&day| day_of_month(day + shift) == day_of_month(days[0] + shift)));
        if let Some(shift) = shifts.take(1).find(|_| is_regular(&|pair| month(&pair[1]) - month(&pair[0]) == 1)) {
            return all
                .filter(|&day| day_of_month(day + shift) == day_of_month(days[0] + shift))
                .filter(is_absent)
                .collect();
        }
        let period = if gaps().all(|gap| gap % 7 == 0) && is_regular(&|pair| pair[1] - pair[0] == 7) {
            gaps().min().unwrap_or(1)
        } else {
            1
        };
        all.filter(|&day| (day - *days.first().unwrap_or(&after)) % period == 0).filter(is_absent).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missing(days: &[(u32, u32)]) -> Vec<String> {
        let days: Vec<Day> = days.iter().filter_map(|&(month, day)| Day::from_ymd(2024, month, day)).collect();
        Calendar::missing(&days, days[0], days[days.len() - 1]).iter().map(Day::to_string).collect()
    }

    #[test]
    fn a_cadence_is_not_a_gap() {
        assert_eq!(missing(&[(3, 1), (3, 2), (3, 4)]), ["2024-03-03"]);
        assert_eq!(missing(&[(3, 1), (3, 8), (3, 22)]), ["2024-03-15"]);
        assert_eq!(missing(&[(1, 1), (2, 1), (4, 1)]), ["2024-03-01"]);
        assert!(missing(&[(1, 31), (2, 29), (3, 31)]).is_empty());
        assert_eq!(missing(&[(3, 1), (3, 15)]).len(), 13);
    }
}

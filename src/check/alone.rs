//! What only the whole of a history shows, where there is no partition to compare it with.

use super::{Audit, Kind};
use crate::job::Unchanged;
use crate::merge::{RunId, SEVERAL, Zipper, cadence};
use crate::table::{ByDay, Day, Instant, KeyId, Origin, Table, Version};

/// With so many changes on the days around it, a day has none by chance once in 20,000 times.
const BUSY: u32 = 10;

/// A gap or a repeated version is a note in one key. These are the keys in which it is an error,
/// because the table does it as a habit.
pub(super) fn habits(zipper: &Zipper, audit: &Audit) -> Vec<(KeyId, Kind, RunId)> {
    let (table, mut chain) = (&zipper.table, Vec::new());
    let (mut slips, mut repeats) = (Vec::new(), Vec::new());
    let mut links = 0;
    for (key, kinds, _) in &audit.keys {
        if kinds.contains(Kind::Redundant) || (kinds.contains(Kind::Gap) && table.convention.timed)
        {
            table.chain(*key, Origin::History, &mut chain);
            for [before, version] in chain.array_windows() {
                links += 1;
                slips.extend(clock_slip(table, before, version).map(|_| (*key, version.start)));
                repeats.extend(is_repeat(table, before, version).then_some((*key, version.start)));
            }
        }
    }
    // A key may well be deleted and come back within the hour, but not at nearly every change.
    if slips.len() < SEVERAL || slips.len() * 2 <= links || !is_most_of_its_days(zipper, &slips) {
        slips.clear();
    }
    let piling = piling_days(zipper, &repeats);
    repeats.retain(|(_, at)| piling.binary_search(&table.convention.zone.day(*at)).is_ok());
    let found =
        |kind: Kind| move |(key, at): (KeyId, Instant)| (key, kind, zipper.calendar.run_at(at));
    slips
        .into_iter()
        .map(found(Kind::ClockGap))
        .chain(repeats.into_iter().map(found(Kind::Needless)))
        .collect()
}

/// How much later than the next start a version ends, if it is as if another clock had stamped it:
/// by a few minutes at most, or by the distance between two zones.
pub(super) fn clock_slip(table: &Table, before: &Version, next: &Version) -> Option<i64> {
    let lag =
        Some(before.end).filter(|_| !before.is_open() && table.convention.timed)? - next.start;
    let (quarter, minutes) = (Instant::HOUR / 4, 300 * Instant::SECOND);
    let off_zone = (lag + minutes).rem_euclid(quarter) - minutes;
    let is_slip =
        lag.abs() <= minutes || (lag.abs() <= 14 * Instant::HOUR && off_zone.abs() <= minutes / 30);
    (lag != 0 && is_slip).then_some(lag)
}

fn is_repeat(table: &Table, before: &Version, version: &Version) -> bool {
    before.end == version.start
        && table.same_supplied(before, version)
        && !table.is_delete_marker(before)
        && !table.is_delete_marker(version)
}

/// Whether these are most of the versions that were closed on their days.
fn is_most_of_its_days(zipper: &Zipper, slips: &[(KeyId, Instant)]) -> bool {
    let mut days: Vec<Day> =
        slips.iter().map(|(_, at)| zipper.table.convention.zone.day(*at)).collect();
    days.sort_unstable();
    days.dedup();
    let closed: usize =
        days.iter().map(|day| zipper.calendar.census.cloned(*day).closed as usize).sum();
    slips.len() * 2 > closed
}

/// The days on which most of the open keys got a version with no change. One alone is a reload.
fn piling_days(zipper: &Zipper, repeats: &[(KeyId, Instant)]) -> Vec<Day> {
    if zipper.rules.unchanged == Unchanged::Version {
        return Vec::new();
    }
    let mut counts = ByDay::<usize>::default();
    repeats.iter().for_each(|(_, at)| *counts.entry(zipper.table.convention.zone.day(*at)) += 1);
    let is_piling = |(day, count): &(Day, &usize)| {
        let census = zipper.calendar.census.iter().take_while(|(own, _)| own <= day);
        let open: i64 = census.map(|(_, own)| i64::from(own.opened) - i64::from(own.closed)).sum();
        **count >= 2 * SEVERAL && **count as i64 * 2 > open
    };
    let days: Vec<Day> = counts
        .iter()
        .filter(|(_, count)| **count > 0)
        .filter(is_piling)
        .map(|(day, _)| day)
        .collect();
    if days.len() < 2 { Vec::new() } else { days }
}

/// The days that no partition speaks for, and on which nothing changed although much did around
/// them.
pub fn quiet_days(zipper: &Zipper) -> Vec<Day> {
    let (calendar, active) = (&zipper.calendar, zipper.calendar.active_days());
    let dates: Vec<Instant> = active.iter().map(|day| day.start()).collect();
    let Some((&first, &last)) = dates.first().zip(dates.last()) else { return Vec::new() };
    let is_among_busy = |day: &Day| {
        let next = active.partition_point(|own| own < day);
        let around = &active[next.saturating_sub(2)..active.len().min(next + 2)];
        let is_busy = |day: &Day| calendar.census.cloned(*day).opened >= BUSY;
        around.len() > 2 && around.iter().all(is_busy) && around[around.len() - 1] - around[0] <= 14
    };
    let has_no_partition = |day: &Day| {
        zipper.table.convention.zone.end_of(*day) < calendar.base_end()
            || !calendar.has_partitions()
    };
    cadence::missing(&dates, &active, first, last)
        .into_iter()
        .map(Instant::day)
        .filter(is_among_busy)
        .filter(has_no_partition)
        .collect()
}

//! Names what a chain's symptoms allow, where no replay can confirm it.

use std::collections::BTreeMap;

use super::compare::agrees;
use super::{Cause, CauseKind};
use crate::merge::{Feed, KeyRows, Lens, Plan, Work, Zipper};
use crate::table::{Day, Instant, KeyId, Table, Version};

/// Causes for keys that the scenario in `plan` does not give. Symptoms count only on days without
/// a partition: on the others, the partitions have had their say.
pub fn name(zipper: &Zipper, keys: &[KeyId], plan: Option<(&Plan, Day)>) -> Vec<Cause> {
    let (table, calendar) = (&zipper.table, &zipper.calendar);
    let mut groups = BTreeMap::<(CauseKind, Option<Day>), Vec<KeyId>>::new();
    let (mut rows, mut work) = (KeyRows::default(), Work::default());
    for &key in keys {
        if plan.is_some() {
            zipper.gather(key, &mut rows)
        } else {
            zipper.gather_stored(key, &mut rows)
        }
        let mut named = if rows.is_null { Vec::new() } else { read(table, &rows.stored) };
        named.retain(|(_, day)| plan.is_none() || !calendar.has_partition(*day));
        if rows.is_null {
            let days = rows
                .stored
                .iter()
                .map(|version| version.start.day())
                .chain(rows.arrivals.iter().map(|arrival| arrival.day));
            named.extend(days.min().map(|day| (CauseKind::NullKey, day)));
        } else if let Some((plan, through)) = plan.filter(|_| named.is_empty()) {
            named.extend(
                dropped_day(zipper, &mut rows, plan, through, &mut work).map(|day| (CauseKind::RowsDropped, day)),
            );
        }
        named.sort_unstable();
        named.dedup();
        let unexplained = named.is_empty().then_some((CauseKind::Unexplained, None));
        for group in named.into_iter().map(|(kind, day)| (kind, Some(day))).chain(unexplained) {
            groups.entry(group).or_default().push(key);
        }
    }

    // Keys that no later day changed show an old day's rerun as if it had run twice, and a flaw
    // in the SQL is one cause however many days it ran.
    let mut causes: Vec<Cause> = Vec::new();
    let rerun_days: Vec<_> =
        groups.keys().filter(|(kind, _)| *kind == CauseKind::RerunOldDay).map(|(_, day)| *day).collect();
    for ((mut kind, date), keys) in groups {
        let doubles_every_row =
            || date.is_some_and(|day| keys.len() > 1 && calendar.census.cloned(day).opened as usize <= 2 * keys.len());
        match kind {
            CauseKind::RunTwice if rerun_days.contains(&date) => kind = CauseKind::RerunOldDay,
            CauseKind::LoadedTwice if !doubles_every_row() => kind = CauseKind::DuplicateKey,
            _ => {}
        }
        let is_lasting = matches!(
            kind,
            CauseKind::NeverClosed | CauseKind::ClosedAllRows | CauseKind::EndOffByOne | CauseKind::RowsDropped
        );
        match causes.iter_mut().find(|cause| cause.kind == kind && (is_lasting || cause.date == date)) {
            Some(cause) => {
                cause.until = date.filter(|_| date != cause.date);
                cause.keys.extend(keys);
            }
            None => causes.push(Cause::unconfirmed(kind, date, keys)),
        }
    }
    for cause in &mut causes {
        cause.keys.sort_unstable();
        cause.keys.dedup();
    }
    causes
}

/// The mistakes that leave what a sorted chain shows.
fn read(table: &Table, chain: &[Version]) -> Vec<(CauseKind, Day)> {
    let starting = |at: Instant| {
        &chain
            [chain.partition_point(|version| version.start < at)..chain.partition_point(|version| version.start <= at)]
    };
    let digest = |version: &Version| table.rows.get(version.row).digest;
    let mut named = Vec::new();
    for version in chain.iter().filter(|version| version.is_empty() && !table.is_delete_marker(version)) {
        let kind = match starting(version.end) {
            [_, _, ..] if version.start == version.end => CauseKind::RunTwice,
            [a, b, ..] if digest(a) == digest(b) && a.end != b.end => CauseKind::RerunOldDay,
            [_, ..] if version.start != version.end => CauseKind::OutOfOrder,
            _ => continue,
        };
        named.push((kind, version.end.day()));
    }
    // A join doubles the older rows too, so the mistake is on the last day that has copies.
    let interval = |version: &Version| (version.start, version.end);
    if let Some(copies) =
        chain.chunk_by(|a, b| interval(a) == interval(b)).rfind(|copies| copies.len() > 1 && !copies[0].is_empty())
    {
        let are_equal = copies.iter().all(|copy| digest(copy) == digest(&copies[0]));
        named.push((if are_equal { CauseKind::LoadedTwice } else { CauseKind::DuplicateKey }, copies[0].start.day()));
    }
    if chain.iter().any(|version| version.end < version.start) {
        return named;
    }
    let valid: Vec<&Version> = chain.iter().filter(|version| !version.is_empty()).collect();
    let overlapping = valid.windows(2).filter(|pair| pair[0].start < pair[1].start && pair[1].start < pair[0].end);
    named.extend(overlapping.take(1).filter_map(|pair| {
        match (pair[0], pair[1]) {
            (older, newer) if older.is_open() => Some((CauseKind::NeverClosed, newer.start.day())),
            (older, newer) if older.end == newer.end => Some((CauseKind::ClosedAllRows, older.end.day())),
            (older, newer) => (table.convention.tick.before(older.end) == newer.start)
                .then_some((CauseKind::EndOffByOne, newer.start.day())),
        }
    }));
    named
}

/// The first day whose row is missing, if leaving out such rows gives the stored chain.
fn dropped_day(zipper: &Zipper, rows: &mut KeyRows, plan: &Plan, through: Day, work: &mut Work) -> Option<Day> {
    // A row that is missing from a snapshot also closes its key.
    let is_covered = |at: Instant| rows.stored.iter().any(|version| version.start <= at && at < version.end);
    let uncovered = rows.arrivals.iter().take(400).find(|arrival| !is_covered(arrival.at));
    if let Some(&first) = uncovered.filter(|first| zipper.rules.feed == Feed::Snapshots && first.day <= through) {
        let mut without = rows.clone();
        without.arrivals.retain(|arrival| arrival.day != first.day);
        if agrees(&zipper.table, &rows.stored, zipper.chain(&without, Lens::Replay(plan), through, work)) {
            return Some(first.day);
        }
    }
    let mut first = None;
    zipper.trace(rows, Lens::Replay(plan), through, work, |run, _, outcome| {
        if outcome.opened > 0 && rows.stored.binary_search_by_key(&run.step.day, |version| version.start.day()).is_err()
        {
            first = first.or(Some(run.step.day));
        }
    });
    let KeyRows { stored, arrivals, .. } = rows;
    for arrival in arrivals.iter_mut().filter(|arrival| {
        !arrival.is_delete() && stored.binary_search_by_key(&arrival.at, |version| version.start).is_err()
    }) {
        arrival.marks |= crate::table::Marks::LEFT_OUT;
    }
    first.filter(|_| agrees(&zipper.table, &rows.stored, zipper.chain(rows, Lens::Replay(plan), through, work)))
}

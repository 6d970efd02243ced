//! Names what a chain's symptoms allow, where no replay can confirm it.

use std::collections::BTreeMap;

use super::compare::agrees;
use super::{Cause, CauseKind};
use crate::job::Feed;
use crate::merge::{KeyRows, Lens, Plan, RunId, Work, Zipper};
use crate::table::{Instant, KeyId, Version};

/// Causes for keys that the scenario in `plan` does not give. Symptoms count only on days without
/// a partition: on the others, the partitions have had their say.
pub fn name(zipper: &Zipper, keys: &[KeyId], plan: Option<(&Plan, RunId)>) -> Vec<Cause> {
    let calendar = &zipper.calendar;
    let mut groups = BTreeMap::<(CauseKind, Option<RunId>), Vec<KeyId>>::new();
    let (mut rows, mut work) = (KeyRows::default(), Work::default());
    for &key in keys {
        if plan.is_some() {
            zipper.gather(key, &mut rows)
        } else {
            zipper.gather_stored(key, &mut rows)
        }
        let mut named = if rows.is_null { Vec::new() } else { read(zipper, &rows.stored) };
        named.retain(|(_, run)| plan.is_none() || !calendar.has_partition(*run));
        if rows.is_null {
            let runs = rows
                .stored
                .iter()
                .map(|version| calendar.run_at(version.start))
                .chain(rows.arrivals.iter().map(|arrival| arrival.run));
            named.extend(runs.min().map(|run| (CauseKind::NullKey, run)));
        } else if let Some((plan, through)) = plan.filter(|_| named.is_empty()) {
            named.extend(
                dropped_day(zipper, &mut rows, plan, through, &mut work)
                    .map(|run| (CauseKind::RowsDropped, run)),
            );
        }
        named.sort_unstable();
        named.dedup();
        let unexplained = named.is_empty().then_some((CauseKind::Unexplained, None));
        for group in named.into_iter().map(|(kind, run)| (kind, Some(run))).chain(unexplained) {
            groups.entry(group).or_default().push(key);
        }
    }

    // Keys that no later day changed show an old day's rerun as if it had run twice, and a flaw
    // in the SQL is one cause however many days it ran.
    let mut causes: Vec<Cause> = Vec::new();
    let rerun_runs: Vec<_> = groups
        .keys()
        .filter(|(kind, _)| *kind == CauseKind::RerunOldDay)
        .map(|(_, run)| *run)
        .collect();
    for ((mut kind, date), keys) in groups {
        let opened = |run| {
            calendar
                .census
                .cloned(zipper.table.convention.zone.day(calendar.last_instant(run)))
                .opened as usize
        };
        let doubles_every_row =
            || date.is_some_and(|run| keys.len() > 1 && opened(run) <= 2 * keys.len());
        match kind {
            CauseKind::RunTwice if rerun_runs.contains(&date) => kind = CauseKind::RerunOldDay,
            CauseKind::LoadedTwice if !doubles_every_row() => kind = CauseKind::DuplicateKey,
            _ => {}
        }
        let is_lasting = matches!(
            kind,
            CauseKind::NeverClosed
                | CauseKind::ClosedAllRows
                | CauseKind::EndOffByOne
                | CauseKind::RowsDropped
        );
        match causes
            .iter_mut()
            .find(|cause| cause.kind == kind && (is_lasting || cause.date == date))
        {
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
fn read(zipper: &Zipper, chain: &[Version]) -> Vec<(CauseKind, RunId)> {
    let (table, run_at) = (&zipper.table, |instant| zipper.calendar.run_at(instant));
    let starting = |at: Instant| {
        &chain[chain.partition_point(|version| version.start < at)
            ..chain.partition_point(|version| version.start <= at)]
    };
    let digest = |version: &Version| table.rows.get(version.row).digest;
    let mut named = Vec::new();
    for version in
        chain.iter().filter(|version| version.is_empty() && !table.is_delete_marker(version))
    {
        let kind = match starting(version.end) {
            [_, _, ..] if version.start == version.end => CauseKind::RunTwice,
            [a, b, ..] if digest(a) == digest(b) && a.end != b.end => CauseKind::RerunOldDay,
            [_, ..] if version.start != version.end => CauseKind::OutOfOrder,
            _ => continue,
        };
        named.push((kind, run_at(version.end)));
    }
    // A join doubles the older rows too, so the mistake is on the last day that has copies.
    let interval = |version: &Version| (version.start, version.end);
    if let Some(copies) = chain
        .chunk_by(|a, b| interval(a) == interval(b))
        .rfind(|copies| copies.len() > 1 && !copies[0].is_empty())
    {
        let are_equal = copies.iter().all(|copy| digest(copy) == digest(&copies[0]));
        named.push((
            if are_equal { CauseKind::LoadedTwice } else { CauseKind::DuplicateKey },
            run_at(copies[0].start),
        ));
    }
    if chain.iter().any(|version| version.end < version.start) {
        return named;
    }
    let valid: Vec<&Version> = chain.iter().filter(|version| !version.is_empty()).collect();
    let overlapping = valid
        .windows(2)
        .filter(|pair| pair[0].start < pair[1].start && pair[1].start < pair[0].end);
    named.extend(overlapping.take(1).filter_map(|pair| {
        match (pair[0], pair[1]) {
            (older, newer) if older.is_open() => {
                Some((CauseKind::NeverClosed, run_at(newer.start)))
            }
            (older, newer) if older.end == newer.end => {
                Some((CauseKind::ClosedAllRows, run_at(older.end)))
            }
            (older, newer) => (table.convention.tick_before(older.end) == newer.start)
                .then_some((CauseKind::EndOffByOne, run_at(newer.start))),
        }
    }));
    named
}

/// The first day whose row is missing, if leaving out such rows gives the stored chain.
fn dropped_day(
    zipper: &Zipper,
    rows: &mut KeyRows,
    plan: &Plan,
    through: RunId,
    work: &mut Work,
) -> Option<RunId> {
    // A row that is missing from a snapshot also closes its key.
    let is_covered =
        |at: Instant| rows.stored.iter().any(|version| version.start <= at && at < version.end);
    let uncovered = rows.arrivals.iter().take(400).find(|arrival| !is_covered(arrival.at));
    if let Some(&first) =
        uncovered.filter(|first| zipper.rules.feed == Feed::Snapshots && first.run <= through)
    {
        let mut without = rows.clone();
        without.arrivals.retain(|arrival| arrival.run != first.run);
        if agrees(
            &zipper.table,
            &rows.stored,
            zipper.chain(&without, Lens::Replay(plan), through, work),
        ) {
            return Some(first.run);
        }
    }
    let mut first = None;
    zipper.trace(rows, Lens::Replay(plan), through, work, |run, _, outcome| {
        if outcome.opened > 0
            && rows
                .stored
                .binary_search_by_key(&outcome.at.unwrap_or(run.step.at), |version| version.start)
                .is_err()
        {
            first = first.or(Some(run.step.run));
        }
    });
    let KeyRows { stored, arrivals, .. } = rows;
    for arrival in arrivals.iter_mut().filter(|arrival| {
        !arrival.is_delete()
            && stored.binary_search_by_key(&arrival.at, |version| version.start).is_err()
    }) {
        arrival.marks |= crate::table::Marks::LEFT_OUT;
    }
    first.filter(|_| {
        agrees(&zipper.table, &rows.stored, zipper.chain(rows, Lens::Replay(plan), through, work))
    })
}

//! Names what a chain's own rows show, where no replay can confirm it.

use std::collections::BTreeMap;

use super::{Cause, CauseKind, Example};
use crate::check::alone::clock_slip;
use crate::check::{Audit, Difference, Kind, Sort};
use crate::merge::{KeyRows, RunId, Zipper};
use crate::table::{Instant, KeyId, Marks, Origin, Table, Version};

/// Two runs that overlap start within this long of each other.
const LONGEST_RUN: i64 = 2 * Instant::HOUR;

/// A version, and another that shows what is wrong with it.
#[derive(Clone, Copy)]
pub struct Symptom {
    kind: CauseKind,
    pub run: RunId,
    version: Version,
    other: Version,
    distance: Option<i64>,
}

pub fn name(zipper: &Zipper, audit: &Audit, keys: &[KeyId]) -> Vec<Cause> {
    let mut groups = BTreeMap::<(CauseKind, Option<RunId>), Cause>::new();
    let mut rows = KeyRows::default();
    for &key in keys {
        zipper.gather_stored(key, &mut rows);
        let (kinds, first_run) = audit.get(key);
        let mut found = if rows.is_null { Vec::new() } else { read(zipper, &rows.stored) };
        // A gap or a repeat is no symptom unless the table has it as a habit.
        found.retain(|symptom| match symptom.kind {
            CauseKind::NeedlessVersions => kinds.contains(Kind::Needless),
            CauseKind::TwoClocks => {
                kinds.contains(Kind::ClockGap)
                    || symptom.other.start < symptom.version.end
                    || symptom.version.is_empty()
            }
            _ => true,
        });
        let mut named: Vec<_> = found
            .iter()
            .map(|symptom| (symptom.kind, Some(symptom.run), symptom.distance))
            .collect();
        if rows.is_null {
            let stored = rows.stored.iter().map(|version| zipper.calendar.run_at(version.start));
            let first = stored.chain(rows.arrivals.iter().map(|arrival| arrival.run)).min();
            named.push((CauseKind::NullKey, first, None));
        } else if named.is_empty() {
            named.push((
                CauseKind::Unexplained,
                first_run.filter(|run| zipper.calendar.step(*run).is_some()),
                None,
            ));
        }
        for (kind, run, distance) in named {
            let cause = groups
                .entry((kind, run))
                .or_insert_with(|| Cause::unconfirmed(kind, run, Vec::new()));
            cause.keys.extend(Some(key).filter(|key| cause.keys.last() != Some(key)));
            cause.distance =
                cause.distance.into_iter().chain(distance).max_by_key(|distance| distance.abs());
        }
    }
    join_days(zipper, groups)
}

/// Keys that no later day changed show an old day's rerun as if it had run twice, and a flaw in the
/// SQL is one cause however many days it ran.
fn join_days(zipper: &Zipper, groups: BTreeMap<(CauseKind, Option<RunId>), Cause>) -> Vec<Cause> {
    let (calendar, mut causes) = (&zipper.calendar, Vec::<Cause>::new());
    let reruns: Vec<_> = groups
        .keys()
        .filter(|(kind, _)| *kind == CauseKind::RerunOldDay)
        .map(|(_, run)| *run)
        .collect();
    for mut cause in groups.into_values() {
        cause.example = example(zipper, cause.keys[0], cause.kind);
        let opened = |run| {
            calendar
                .census
                .cloned(zipper.table.convention.zone.day(calendar.last_instant(run)))
                .opened as usize
        };
        let doubles_every_row = cause
            .date
            .is_some_and(|run| cause.keys.len() > 1 && opened(run) <= 2 * cause.keys.len());
        match cause.kind {
            CauseKind::RunTwice if reruns.contains(&cause.date) => {
                cause.kind = CauseKind::RerunOldDay
            }
            CauseKind::LoadedTwice if !doubles_every_row => cause.kind = CauseKind::DuplicateKey,
            _ => {}
        }
        let is_same = |other: &&mut Cause| {
            other.kind == cause.kind && (cause.kind.entry().may_last || other.date == cause.date)
        };
        match causes.iter_mut().find(is_same) {
            Some(other) => other.absorb(cause),
            None => causes.push(cause),
        }
    }
    causes
}

pub fn example(zipper: &Zipper, key: KeyId, kind: CauseKind) -> Option<Example> {
    let mut rows = KeyRows::default();
    zipper.gather_stored(key, &mut rows);
    let Symptom { run, version, other, .. } =
        read(zipper, &rows.stored).into_iter().find(|symptom| symptom.kind == kind)?;
    let (sort, right) = match kind {
        _ if version.is_empty() => (Sort::Extra, None),
        CauseKind::TwoClocks
        | CauseKind::NeverClosed
        | CauseKind::ClosedAllRows
        | CauseKind::EndOffByOne
        | CauseKind::PastRewritten => (Sort::End, Some(Version { end: other.start, ..version })),
        _ => (Sort::Extra, Some(other)),
    };
    let columns = right
        .iter()
        .flat_map(|right| zipper.table.differing(&version, right))
        .map(|(column, ..)| column)
        .collect();
    Some(Example {
        key,
        difference: Difference { sort, run, columns, stored: Some(version), right },
    })
}

/// The mistakes that leave what a sorted chain shows.
pub fn read(zipper: &Zipper, chain: &[Version]) -> Vec<Symptom> {
    let (table, mut found) = (&zipper.table, Vec::new());
    let mut note = |kind, at: Instant, version: &Version, other: &Version, distance| {
        found.push(Symptom {
            kind,
            run: zipper.calendar.run_at(at),
            version: *version,
            other: *other,
            distance,
        });
    };
    for version in
        chain.iter().filter(|version| version.is_empty() && !table.is_delete_marker(version))
    {
        if let Some(kind) = of_empty(table, chain, version) {
            let distance = (kind == CauseKind::TwoClocks).then(|| version.end - version.start);
            note(kind, version.end, version, version, distance);
        }
    }
    // A join doubles the older rows too, so the mistake is on the last day that has copies.
    let mut alike = chain.chunk_by(|a, b| (a.start, a.end) == (b.start, b.end));
    if let Some(copies) = alike.rfind(|copies| copies.len() > 1 && !copies[0].is_empty()) {
        let are_equal = copies.iter().all(|copy| table.same_values(copy.row, copies[0].row));
        note(
            if are_equal { CauseKind::LoadedTwice } else { CauseKind::DuplicateKey },
            copies[0].start,
            &copies[1],
            &copies[0],
            None,
        );
    }
    let valid: Vec<&Version> = chain.iter().filter(|version| !version.is_empty()).collect();
    let has_inverted = chain.iter().any(|version| version.end < version.start);
    let mut pairs =
        valid.array_windows().filter(|[older, newer]| older.start < newer.start && !has_inverted);
    let overlap = pairs.clone().find(|[older, newer]| newer.start < older.end);
    match overlap
        .and_then(|[older, newer]| Some((of_overlap(table, &valid, older, newer)?, older, newer)))
    {
        Some(((CauseKind::RunTwice, at), older, newer)) => {
            note(CauseKind::RunTwice, at, newer, older, None)
        }
        Some(((kind, at), older, newer)) => {
            note(kind, at, older, newer, clock_slip(table, older, newer))
        }
        None => {}
    }
    if let Some([older, newer]) = pairs
        .clone()
        .find(|[older, newer]| older.end < newer.start && clock_slip(table, older, newer).is_some())
    {
        note(CauseKind::TwoClocks, newer.start, older, newer, clock_slip(table, older, newer));
    }
    let is_repeat = |older: &Version, newer: &Version| {
        older.end == newer.start
            && table.is_delete_marker(older) == table.is_delete_marker(newer)
            && table.same_supplied(older, newer)
    };
    if let Some([older, newer]) = pairs.find(|[older, newer]| is_repeat(older, newer)) {
        note(CauseKind::NeedlessVersions, newer.start, newer, older, None);
    }
    found
}

/// What a version that is valid at no time shows, by what starts at its end.
fn of_empty(table: &Table, chain: &[Version], version: &Version) -> Option<CauseKind> {
    let from = &chain[chain.partition_point(|other| other.start < version.end)..];
    let starting = &from[..from.partition_point(|other| other.start == version.end)];
    let is_by_hours = table.convention.timed && version.start - version.end <= 14 * Instant::HOUR;
    match starting {
        [_, _, ..] if version.start == version.end => Some(CauseKind::RunTwice),
        _ if version.start == version.end => None,
        [a, b, ..] if table.same_values(a.row, b.row) && a.end != b.end => {
            Some(CauseKind::RerunOldDay)
        }
        // A key was deleted, by the clock of the job, before its last change by that of the source.
        _ if is_by_hours && starting.iter().all(|next| table.is_delete_marker(next)) => {
            Some(CauseKind::TwoClocks)
        }
        [_, ..] => Some(CauseKind::OutOfOrder),
        [] => None,
    }
}

fn of_overlap(
    table: &Table,
    chain: &[&Version],
    older: &Version,
    newer: &Version,
) -> Option<(CauseKind, Instant)> {
    let is_twin = |other: &Version| table.same_values(older.row, other.row);
    let later_twin = chain
        .iter()
        .find(|later| later.start > newer.start && later.end == older.end && is_twin(later));
    Some(match later_twin {
        _ if older.end == newer.end
            && is_twin(newer)
            && newer.start - older.start <= LONGEST_RUN
            && table.convention.timed =>
        {
            (CauseKind::RunTwice, older.start)
        }
        Some(twin) if newer.end == twin.start => (CauseKind::PastRewritten, twin.start),
        _ if older.is_open() => (CauseKind::NeverClosed, newer.start),
        _ if older.end == newer.end => (CauseKind::ClosedAllRows, older.end),
        _ if table.convention.tick_before(older.end) == newer.start => {
            (CauseKind::EndOffByOne, newer.start)
        }
        _ => clock_slip(table, older, newer).map(|_| (CauseKind::TwoClocks, newer.start))?,
    })
}

/// Whether so many stored versions start with a run, which then cannot have been skipped.
pub fn has_left_rows(zipper: &Zipper, run: RunId, count: usize) -> bool {
    let Some(step) = zipper.calendar.step(run) else { return false };
    if (zipper.calendar.census.cloned(zipper.table.convention.zone.day(step.at)).opened as usize)
        < count
    {
        return false;
    }
    let rows = zipper.table.rows.all(Origin::History);
    rows.filter(|row| row.start == step.at && !row.marks.contains(Marks::BAD_DATE))
        .nth(count - 1)
        .is_some()
}

/// Whether, of the keys with a version from before a run that stays as it is, hardly any was spared
/// a repeat. Markers and live versions are counted apart, as a job may repeat only one of the two.
pub fn piles_up_everywhere(zipper: &Zipper, keys: &[KeyId], run: RunId) -> bool {
    let (table, mut chain) = (&zipper.table, Vec::new());
    let at = zipper.calendar.until(run) - 1;
    let mut spans_run = |key: KeyId| {
        table.chain(key, Origin::History, &mut chain);
        let current = chain.iter().rfind(|version| version.is_valid_at(at))?;
        Some((table.is_delete_marker(current), zipper.calendar.run_at(current.start) < run))
    };
    let of_markers =
        keys.first().and_then(|key| spans_run(*key)).is_some_and(|(is_marker, _)| is_marker);
    let spared = table.sample(1000).filter(|key| spans_run(*key) == Some((of_markers, true)));
    spared.count() < crate::merge::SEVERAL
}

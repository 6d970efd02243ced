//! Infers from the loaded rows what the partitions hold, and whether their clock is the history's.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Evidence;
use super::key_columns::Witness;
use super::names;
use crate::merge::{Census, Feed};
use crate::table::{ByDay, Column, Day, Instant, KeyId, Origin, RowId, Table, Version, record};

const SAMPLE_ROWS: usize = 1500;

/// A sampled key: its stored chain, and its last partition row of each day.
pub struct Specimen {
    stored: Vec<Version>,
    fed: Vec<(Day, RowId)>,
}

impl Specimen {
    fn of(table: &Table, key: KeyId) -> Specimen {
        let rows = table.index.rows(key).iter().rev().filter(|&&row| table.rows.origin(row) == Origin::Partition);
        let mut fed: Vec<(Day, RowId)> = rows.map(|&row| (table.rows.get(row).start.day(), row)).collect();
        fed.sort_by_key(|(day, _)| *day);
        fed.dedup_by_key(|(day, _)| *day);
        let mut stored = Vec::new();
        table.chain(key, Origin::History, &mut stored);
        Specimen { stored, fed }
    }

    pub fn sample(table: &Table, evidence: Evidence) -> Vec<Specimen> {
        evidence.keys(table, SAMPLE_ROWS).into_iter().map(|key| Specimen::of(table, key)).collect()
    }

    fn valid_at(&self, instant: Instant) -> Option<&Version> {
        self.stored[..self.stored.partition_point(|version| version.start <= instant)]
            .last()
            .filter(|version| instant < version.end)
    }
}

/// What one partition does with the keys that were open before it.
#[derive(Clone, Copy, Default)]
struct Coverage {
    open: usize,
    present: usize,
    unchanged: usize,
    /// The keys that the partition before it had, and how many of those it has too.
    recent: usize,
    stayed: usize,
}

/// The feed, and whether the last partition is mostly repeats or empty, as a snapshot cut short is.
pub fn infer(table: &Table, specimens: &[Specimen], days: &[Day], through: Option<Day>) -> (Feed, bool) {
    // Days enough to judge by, from both ends.
    let judged: Vec<usize> = (0..days.len()).filter(|index| *index < 12 || index + 12 >= days.len()).collect();
    let mut coverage = vec![Coverage::default(); judged.len()];
    let (mut closed_when_absent, mut open_when_absent, mut absent, mut returned) = (0, 0, 0, 0);
    for specimen in specimens {
        for (&index, coverage) in judged.iter().zip(&mut coverage) {
            let day = days[index];
            let (before, after) = specimen.fed.split_at(specimen.fed.partition_point(|(fed, _)| *fed < day));
            let stored = specimen.valid_at(day.start() - 1);
            let is_recent = |(seen, _): &&(Day, RowId)| *seen >= days[index.saturating_sub(3)];
            let Some(previous) = before
                .last()
                .filter(|seen| is_recent(seen) || stored.is_some())
                .map(|(_, row)| *row)
                .or(stored.map(|version| version.row))
            else {
                continue;
            };
            let came_last = index == 0 || before.last().is_some_and(|(fed, _)| *fed == days[index - 1]);
            coverage.open += 1;
            coverage.recent += usize::from(came_last);
            if let Some((_, row)) = after.first().filter(|(fed, _)| *fed == day) {
                coverage.present += 1;
                coverage.stayed += usize::from(came_last);
                coverage.unchanged += usize::from(table.same_values(previous, *row));
                continue;
            }
            absent += 1;
            returned += usize::from(!after.is_empty());
            if stored.is_some() && Some(day) <= through {
                *if specimen.valid_at(day.end()).is_some() {
                    &mut open_when_absent
                } else {
                    &mut closed_when_absent
                } += 1;
            }
        }
    }
    let repeats_rows = |day: &Coverage| {
        day.unchanged * 2 > day.open
            || (day.present * 10 > day.open * 6 && day.unchanged >= 2 && day.unchanged * 3 >= day.present)
    };
    // With a balance among its columns, a snapshot repeats every key and no row.
    let repeats_keys =
        |day: &Coverage| day.recent >= 20 && day.stayed * 10 >= day.recent * 9 && day.present * 2 > day.open;
    let is_full = |day: &&Coverage| repeats_rows(day) || (repeats_keys(day) && returned * 2 <= absent);
    let (full, telling) = (coverage.iter().filter(is_full).count(), coverage.iter().filter(|day| day.open > 0).count());
    let is_snapshots = (full > 0 && full * 2 >= telling) || (closed_when_absent > 0 && open_when_absent == 0);
    (
        if is_snapshots { Feed::Snapshots } else { Feed::Changes },
        coverage.last().is_some_and(|last| last.unchanged * 2 >= last.present),
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    ByDay,
    /// Versions start at their rows' own times.
    OwnClock,
    /// Versions start this many days after their partitions.
    Offset(i32),
    Unaligned,
}

impl Alignment {
    pub fn is_aligned(self) -> bool {
        matches!(self, Alignment::ByDay | Alignment::OwnClock)
    }
}

/// Finds each change of the partitions in the history, and sees how the two dates compare.
pub fn align(
    table: &Table,
    specimens: &[Specimen],
    census: &ByDay<Census>,
    days: &[Day],
    through: Option<Day>,
    has_own_time: bool,
) -> Alignment {
    let digest = |row| table.rows.get(row).digest;
    let (mut offsets, mut changes, mut at_own_time) = (BTreeMap::<i32, usize>::new(), 0, 0);
    let mut days_off = BTreeSet::new();
    for Specimen { stored, fed } in specimens {
        let is_change = |index: &usize| *index == 0 || digest(fed[index - 1].1) != digest(fed[*index].1);
        for (day, row) in (0..fed.len().min(50))
            .filter(is_change)
            .map(|index| fed[index])
            .filter(|(day, _)| Some(*day - 1) <= through)
        {
            let near = &stored[stored.partition_point(|version| version.start.day() < day - 1).saturating_sub(1)..];
            let nearest = |is_same: &dyn Fn(&&Version) -> bool| {
                near.iter().take(50).filter(is_same).min_by_key(|version| (version.start.day() - day).abs())
            };
            // Digests first: comparing text may mean reading it again.
            let found = nearest(&|version| digest(version.row) == digest(row))
                .or_else(|| nearest(&|version| table.same_values(version.row, row)));
            let offset = found.map(|version| version.start.day() - day);
            at_own_time += usize::from(found.is_some_and(|version| version.start == table.rows.get(row).end));
            // A row of the first partition may have been valid long before, so only a later one can be early.
            let earliest = if days.first() == Some(&day) { 0 } else { -1 };
            if offset.is_none_or(|offset| offset >= earliest) && (Some(day) <= through || offset.is_some()) {
                changes += 1;
                offset.into_iter().for_each(|offset| *offsets.entry(offset).or_default() += 1);
                days_off.extend(offset.filter(|offset| *offset != 0).map(|_| day));
            }
        }
    }
    let on_time = offsets.remove(&0).unwrap_or(0);
    let off: usize = offsets.values().sum();
    let last_days =
        census.iter().filter(|(day, _)| days.first().is_some_and(|first| day >= first) || Some(*day) == through);
    let runs_once_a_day = || last_days.filter_map(|(_, census)| census.times).all(|(first, last)| first == last);
    if table.convention.timed && has_own_time && at_own_time * 2 >= changes {
        Alignment::OwnClock
    } else if off >= 2 && off > 2 * on_time && off * 2 >= changes && (days_off.len() > 1 || on_time == 0) {
        offsets
            .into_iter()
            .find(|(offset, count)| offset.abs() <= 3 && count * 4 >= off * 3)
            .map_or(Alignment::Unaligned, |(offset, _)| Alignment::Offset(offset))
    } else if !table.convention.timed || runs_once_a_day() {
        Alignment::ByDay
    } else {
        Alignment::Unaligned
    }
}

/// The instant, such as 1900-01-01, at which every key's first version starts, if they all start at one.
pub fn common_dawn(specimens: &[Specimen]) -> Option<Instant> {
    let mut starts = specimens.iter().filter_map(|specimen| Some(specimen.stored.first()?.start));
    starts.next().filter(|first| first.is_dawn() && starts.all(|start| start == *first))
}

/// Whether the partitions reach back to the first load, and keys that came later start at the dawn too.
pub fn backdates(table: &Table, specimens: &[Specimen], census: &ByDay<Census>, first: Day) -> bool {
    let stored = || specimens.iter().filter_map(|specimen| Some((specimen.stored.first()?, specimen.fed.first())));
    let later = || stored().filter_map(|(version, fed)| Some((version, fed.filter(|(day, _)| *day > first)?.1)));
    let alike = later().filter(|(version, row)| table.same_values(version.row, *row)).count();
    census.iter().all(|(day, census)| day >= first || census.opened + census.closed == 0)
        && stored().all(|(_, fed)| fed.is_some())
        && alike > 0
        && alike * 2 > later().count()
}

/// Columns such as `updated_at` whose changes alone the history has never made a version of.
pub fn untracked(table: &Table, evidence: Evidence, through: Option<Day>) -> Vec<Column> {
    let schema = &table.schema;
    let suspects: Vec<Column> = schema
        .tracked
        .iter()
        .copied()
        .filter(|&column| !schema.key.contains(&column) && names::is_audit_time(schema.name(column)))
        .collect();
    if suspects.is_empty() {
        return suspects;
    }
    let (mut passed_over, mut versioned, mut others) = (0, 0, 0);
    for specimen in evidence.keys(table, 50 * SAMPLE_ROWS).into_iter().map(|key| Specimen::of(table, key)) {
        for pair in specimen
            .fed
            .windows(2)
            .filter(|pair| Some(pair[1].0) <= through && !table.same_values(pair[0].1, pair[1].1))
        {
            let is_versioned = specimen.stored.binary_search_by_key(&pair[1].0, |version| version.start.day()).is_ok();
            match table.changes(pair[0].1, pair[1].1).all(|(column, ..)| suspects.contains(&column)) {
                true if is_versioned => versioned += 1,
                true => passed_over += 1,
                false => others += usize::from(is_versioned),
            }
        }
    }
    if passed_over > 0 && versioned == 0 && others > 0 { suspects } else { Vec::new() }
}

/// Whole chains, as evidence about the key, if many have different rows that begin together.
pub fn collisions(table: &Table, evidence: Evidence) -> Option<Vec<Witness>> {
    let origin = table.rows.chunks.first()?.origin;
    let keys = evidence.keys(table, 400);
    let rows = |key: &KeyId| {
        table.index.rows(*key).iter().take(64).copied().filter(move |&row| table.rows.origin(row) == origin)
    };
    let collide = |a: RowId, b: RowId| {
        table.rows.get(a).start == table.rows.get(b).start && table.rows.get(a).digest != table.rows.get(b).digest
    };
    let colliding = keys.iter().filter(|key| rows(key).any(|a| rows(key).any(|b| collide(a, b)))).count();
    let witness = |id: RowId| {
        let row = table.rows.get(id);
        Witness {
            values: record::values(table.rows.values(id)),
            start: row.start,
            end: Some(row.end).filter(|end| *end != Instant::OPEN && origin == Origin::History),
        }
    };
    (colliding >= 5 && colliding * 8 > keys.len()).then(|| keys.iter().flat_map(rows).map(witness).collect())
}

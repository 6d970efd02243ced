//! Names, from their description alone, the differences that no replayed mistake gives.

use std::collections::{BTreeMap, BTreeSet};

use super::clues::Clue;
use super::keys::{Replay, map_keys};
use super::{Cause, CauseKind, symptoms};
use crate::check::{Difference, Sort};
use crate::job::Feed;
use crate::merge::{KeyRows, RunId, SEVERAL, Work};
use crate::table::{Column, KeyId, Marks};

/// What one key's first difference, or a column that is wrong in it, looks like.
#[derive(Clone, Debug)]
struct Reading {
    key: KeyId,
    kind: CauseKind,
    run: RunId,
    sort: Sort,
    columns: Vec<Column>,
    distance: Option<i64>,
    /// Whether it could be an edit by hand.
    may_be_edit: bool,
}

/// The causes of keys that differ from a replay. Also returns the keys that do not differ from it,
/// or only where there is no partition, whose symptoms must speak for them.
pub fn name(replay: Replay, keys: &[KeyId]) -> (Vec<Cause>, Vec<KeyId>) {
    let found = map_keys(replay.zipper, keys, |rows, [work, _]| {
        Some((rows.key, read_key(replay, rows, work)))
    });
    let unread =
        found.iter().filter(|(_, readings)| readings.is_empty()).map(|(key, _)| *key).collect();
    let mut readings: Vec<Reading> = found.into_iter().flat_map(|(_, readings)| readings).collect();
    readings.sort_by_key(|reading| (reading.run, reading.key));
    readings.chunk_by_mut(|a, b| a.run == b.run).for_each(|of_run| follow_majority(replay, of_run));
    (group(readings), unread)
}

fn read_key(replay: Replay, rows: &KeyRows, work: &mut Work) -> Vec<Reading> {
    let (zipper, described) = (replay.zipper, replay.describe(rows, work));
    let shows_elsewhere = || {
        symptoms::read(zipper, &rows.stored)
            .iter()
            .any(|symptom| !zipper.calendar.has_partition(symptom.run))
    };
    let Some(first) = described.first().filter(|_| !rows.is_null && !shows_elsewhere()) else {
        return Vec::new();
    };
    let is_tracked = |difference: &Difference| {
        difference.columns.iter().any(|column| zipper.table.schema.tracked().contains(column))
    };
    // Wrong values do not follow from an earlier difference, as a missing or an extra version may.
    let values = described[1..]
        .iter()
        .filter(|later| later.sort == Sort::Values && later.run > first.run && is_tracked(later));
    let mut read = |difference: &Difference| {
        let clue = Clue { zipper, table: &zipper.table, rows, difference };
        // A row that opens no version leaves no other trace of being dropped than a stale value.
        let is_stale = difference.sort == Sort::Values && !is_tracked(difference);
        let named =
            is_stale.then(|| dropped(replay, clue, work)).flatten().or_else(|| kind_of(clue));
        let (kind, run) = named
            .or_else(|| dropped(replay, clue, work))
            .unwrap_or((CauseKind::Unexplained, difference.run));
        let columns = if difference.sort == Sort::Start {
            clue.lost_change()
        } else {
            difference.columns.clone()
        };
        Reading {
            key: rows.key,
            kind,
            run,
            sort: difference.sort,
            columns,
            distance: clue.clock_lag(),
            may_be_edit: clue.run_of_backdated_return().is_none(),
        }
    };
    [first].into_iter().chain(values.take(8)).map(&mut read).collect()
}

fn kind_of(clue: Clue) -> Option<(CauseKind, RunId)> {
    let Difference { sort, run, stored, right, .. } = *clue.difference;
    let outlasts = stored.zip(right).is_some_and(|(stored, right)| stored.end > right.end);
    let successor = right.and_then(|right| {
        clue.rows
            .stored
            .iter()
            .find(|next| next.start == right.end && !clue.table.is_delete_marker(next))
    });
    if let Some(returned) = clue.run_of_backdated_return() {
        return Some((CauseKind::WrongDate, returned));
    }
    let kind = match sort {
        _ if clue.is_other_event() => CauseKind::WrongEvent,
        Sort::Values if clue.has_successors_values() => {
            return Some((CauseKind::PastRewritten, clue.closing_run()?));
        }
        Sort::Values => CauseKind::WrongValues,
        Sort::Extra => match clue.copied() {
            Some((stored, right)) if stored.start != right.start => CauseKind::RunTwice,
            Some(_) if clue.rows.arrivals_on(run).len() > 1 => CauseKind::DuplicateKey,
            Some((stored, right)) if stored.end == right.end => CauseKind::JoinFanOut,
            Some(_) => return None,
            None if stored.is_some_and(|stored| stored.start == stored.end) => CauseKind::RunTwice,
            None if clue.garble().is_some() => CauseKind::WrongValues,
            None => return None,
        },
        Sort::Missing | Sort::Start if clue.is_lost_return() => CauseKind::NeverReopened,
        Sort::Missing | Sort::Start if clue.is_lost_change_of_nulls() => {
            CauseKind::NullBlindCompare
        }
        Sort::Start if !is_caught_up_later(clue) => CauseKind::WrongDate,
        Sort::End if clue.clock_lag().is_some() => CauseKind::TwoClocks,
        Sort::End if outlasts && successor.is_none() => CauseKind::MissedDelete,
        Sort::End if outlasts => match clue.run_of_later_twin() {
            Some(returned) => return Some((CauseKind::PastRewritten, returned)),
            // The close of its successor would have closed it too, had it been open then.
            None if stored?.is_open() && !successor?.is_open() => CauseKind::PastRewritten,
            None if stored?.is_open() => CauseKind::NeverClosed,
            None => return None,
        },
        Sort::End => return Some((CauseKind::PartialKey, run_of_changed_sibling(clue)?)),
        Sort::Missing | Sort::Start => return None,
    };
    Some((kind, run))
}

/// Whether a version starts with a later run that brought its values again.
fn is_caught_up_later(clue: Clue) -> bool {
    let Some(stored) = clue.difference.stored else { return false };
    let mut later = clue.rows.arrivals.iter().filter(|arrival| arrival.run > clue.difference.run);
    later.any(|arrival| {
        arrival.at == stored.start && clue.table.same_values(arrival.row, stored.row)
    })
}

/// The run that closed a key early by changing another that is the same but for one part.
fn run_of_changed_sibling(clue: Clue) -> Option<RunId> {
    let (parts, run) = (clue.table.schema.key.len(), clue.difference.run);
    let has_sibling = |run: &RunId| {
        (0..parts).any(|part| clue.zipper.sibling_change(clue.rows.key, part, *run).is_some())
    };
    // A row with a time of its own may have come with the next run.
    let runs = [run, run + i32::from(clue.zipper.rules.has_own_clock())];
    runs.into_iter().filter(|_| parts > 1).find(has_sibling)
}

/// Rows were dropped if replaying without them gives the stored chain.
fn dropped(replay: Replay, clue: Clue, work: &mut Work) -> Option<(CauseKind, RunId)> {
    let (mut rows, run) = (clue.rows.clone(), clue.difference.run);
    let found = Some((CauseKind::RowsDropped, run));
    // A row that is missing from a snapshot also closes its key.
    if clue.zipper.rules.feed == Feed::Snapshots {
        rows.arrivals.retain(|arrival| {
            clue.rows.stored.iter().any(|version| version.is_valid_at(arrival.at))
                || arrival.run < run
        });
        if replay.gives(&rows, work) {
            return found;
        }
        rows.arrivals.clone_from(&clue.rows.arrivals);
    }
    let has_start =
        |at| clue.rows.stored.binary_search_by_key(&at, |version| version.start).is_ok();
    let is_stored =
        |row| clue.rows.stored.first().is_some_and(|first| clue.table.same_values(first.row, row));
    for arrival in
        rows.arrivals.iter_mut().filter(|arrival| arrival.run >= run && !arrival.is_delete())
    {
        let may_be_first = clue.zipper.rules.backdates() && is_stored(arrival.row);
        arrival.marks.set(Marks::LEFT_OUT, !has_start(arrival.at) && !may_be_first);
    }
    found.filter(|_| replay.gives(&rows, work))
}

/// One mistake does not look the same in every key: a wrong value may happen to be the next one's,
/// and a lost change may happen to be one to NULL. So most of a run's keys speak for those like
/// them.
fn follow_majority(replay: Replay, readings: &mut [Reading]) {
    // A job that closes only a key's newest version leaves an open one behind for good. That looks
    // like a version opened again, but for the keys that have not changed since.
    if readings.iter().any(|reading| reading.kind == CauseKind::NeverClosed) {
        let left_open =
            |own: &&mut Reading| own.kind == CauseKind::PastRewritten && own.sort == Sort::End;
        readings.iter_mut().filter(left_open).for_each(|own| own.kind = CauseKind::NeverClosed);
    }
    // A wrong value opens a version in a key that had not changed.
    let of_values = readings.iter().filter(|reading| reading.kind == CauseKind::WrongValues);
    let wrong: BTreeSet<Column> = of_values.flat_map(|reading| reading.columns.clone()).collect();
    for reading in readings.iter_mut().filter(|own| own.kind == CauseKind::Unexplained) {
        let is_in_them = !reading.columns.is_empty()
            && reading.columns.iter().all(|column| wrong.contains(column));
        if reading.sort == Sort::Extra && is_in_them {
            reading.kind = CauseKind::WrongValues;
        }
    }
    let count = |kind: CauseKind| readings.iter().filter(|reading| reading.kind == kind).count();
    let Some(mut most) =
        CauseKind::ALL.iter().copied().find(|kind| count(*kind) * 2 > readings.len())
    else {
        return;
    };
    let is_lost = |kind| {
        matches!(
            kind,
            CauseKind::RowsDropped
                | CauseKind::NullBlindCompare
                | CauseKind::NeverReopened
                | CauseKind::MissedDelete
        )
    };
    let sorts: Vec<Sort> = [Sort::Missing, Sort::Extra, Sort::Values, Sort::Start, Sort::End]
        .into_iter()
        .filter(|sort| readings.iter().any(|reading| reading.kind == most && reading.sort == *sort))
        .collect();
    let was = most;
    if most == CauseKind::RowsDropped
        && readings.len() >= SEVERAL
        && !symptoms::has_left_rows(replay.zipper, readings[0].run, 1)
        && !replay.zipper.rules.has_own_clock()
    {
        most = CauseKind::SkippedDay;
    }
    for reading in readings.iter_mut().filter(|_| was != CauseKind::Unexplained) {
        if sorts.contains(&reading.sort)
            || (is_lost(was) && is_lost(reading.kind))
            || was == CauseKind::WrongEvent
        {
            reading.kind = most;
        }
    }
}

/// One cause for each accident, for each lasting flaw, and for each sort of the unexplained.
fn group(mut readings: Vec<Reading>) -> Vec<Cause> {
    let mut keys_of = BTreeMap::<CauseKind, Vec<KeyId>>::new();
    readings.iter().for_each(|reading| keys_of.entry(reading.kind).or_default().push(reading.key));
    for keys in keys_of.values_mut() {
        keys.sort_unstable();
        keys.dedup();
    }
    // In one key or two, these look just like an edit by hand.
    let is_slight = |kind| {
        matches!(kind, CauseKind::WrongValues | CauseKind::WrongDate | CauseKind::PastRewritten)
            && keys_of[&kind].len() < SEVERAL
    };
    readings
        .iter_mut()
        .filter(|reading| reading.may_be_edit && is_slight(reading.kind))
        .for_each(|reading| reading.kind = CauseKind::Unexplained);
    let mut groups = BTreeMap::<(CauseKind, Option<RunId>, Option<Sort>), Vec<Reading>>::new();
    for reading in readings {
        let run = Some(reading.run).filter(|_| !reading.kind.entry().may_last);
        let sort = Some(reading.sort).filter(|_| reading.kind == CauseKind::Unexplained);
        groups.entry((reading.kind, run, sort)).or_default().push(reading);
    }
    let mut causes: Vec<Cause> = Vec::new();
    for cause in groups.into_values().map(|readings| cause_of(&readings)) {
        // One unlisted mistake leaves differences of several sorts in its run.
        match causes.iter_mut().find(|other| other.kind == cause.kind && other.date == cause.date) {
            Some(other) => other.absorb(cause),
            None => causes.push(cause),
        }
    }
    causes
}

/// `readings` are of one kind, and in order of run.
fn cause_of(readings: &[Reading]) -> Cause {
    let (first, last) = (&readings[0], &readings[readings.len() - 1]);
    let mut keys: Vec<KeyId> = readings.iter().map(|reading| reading.key).collect();
    keys.sort_unstable();
    keys.dedup();
    let mut cause = Cause::unconfirmed(first.kind, Some(first.run), keys);
    cause.until = Some(last.run).filter(|last| *last != first.run);
    let mut distances: Vec<i64> = readings.iter().filter_map(|reading| reading.distance).collect();
    distances.sort_unstable();
    cause.distance = distances.get(distances.len() / 2).copied();
    // Changes that were lost in just one column, run after run, were never looked for.
    let is_of_one_column =
        first.columns.len() == 1 && readings.iter().all(|reading| reading.columns == first.columns);
    if cause.kind == CauseKind::RowsDropped
        && is_of_one_column
        && cause.until.is_some()
        && cause.keys.len() >= SEVERAL
    {
        (cause.kind, cause.columns) = (CauseKind::ColumnNotCompared, first.columns.clone());
    }
    cause
}

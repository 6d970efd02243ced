//! Compares the open versions with one extract of the source as it is now. No day is known.

use std::collections::BTreeMap;

use super::keys::map_keys;
use super::{Cause, CauseKind, Cost, Example};
use crate::check::describe::Comparison;
use crate::check::{Audit, Difference, Kind, Sort};
use crate::merge::{KeyRows, SEVERAL, Zipper};
use crate::table::{Instant, KeyId, RowId, Version, names, stamp};

/// The extract is the table's only partition. `last_change` is the latest start in the history.
pub fn compare(zipper: &Zipper, last_change: Instant) -> (Audit, Vec<Cause>) {
    let keys: Vec<KeyId> = (0..zipper.table.key_count()).map(KeyId).collect();
    let found = map_keys(zipper, &keys, |rows, _| stale(zipper, rows, last_change));
    let mut audit = Audit::default();
    audit.add(found.iter().map(|(_, example)| (example.key, Kind::Stale, example.difference.run)));
    let mut groups = BTreeMap::<CauseKind, Vec<Example>>::new();
    found.into_iter().for_each(|(kind, example)| groups.entry(kind).or_default().push(example));
    (audit, groups.into_iter().map(|(kind, examples)| cause_of(kind, examples)).collect())
}

fn stale(zipper: &Zipper, rows: &KeyRows, last_change: Instant) -> Option<(CauseKind, Example)> {
    let table = &zipper.table;
    let stored = rows
        .stored
        .iter()
        .copied()
        .rfind(|version| version.is_open() && !table.is_delete_marker(version));
    let row =
        rows.arrivals.last().filter(|arrival| !arrival.is_delete()).map(|arrival| arrival.row);
    if rows.is_null || row.is_some_and(|row| has_changed_since(zipper, row, last_change)) {
        return None;
    }
    let right = row.map(|row| Version::new(last_change, Instant::OPEN, row));
    let (kind, sort, columns) = match (stored, right) {
        (None, None) => return None,
        (Some(_), None) => (CauseKind::MissedDelete, Sort::Extra, Vec::new()),
        (None, Some(_)) if rows.stored.is_empty() => {
            (CauseKind::RowsDropped, Sort::Missing, Vec::new())
        }
        (None, Some(_)) => (CauseKind::NeverReopened, Sort::Missing, Vec::new()),
        (Some(stored), Some(right)) if table.same_values(stored.row, right.row) => return None,
        (Some(stored), Some(right)) => {
            let is_of_nulls = table
                .changes(stored.row, right.row)
                .all(|(_, old, new)| old.is_null() || new.is_null());
            let columns =
                Comparison { zipper, rows, replayed: &[] }.changed_tracked(&stored, &right);
            (
                if is_of_nulls { CauseKind::NullBlindCompare } else { CauseKind::Unexplained },
                Sort::Values,
                columns,
            )
        }
    };
    let run = zipper.calendar.first_replayed();
    Some((
        kind,
        Example { key: rows.key, difference: Difference { sort, run, columns, stored, right } },
    ))
}

/// A row that says that it changed after the history last did is news, and no fault.
fn has_changed_since(zipper: &Zipper, row: RowId, last_change: Instant) -> bool {
    let table = &zipper.table;
    let mut times =
        table.schema.columns().filter(|column| names::is_audit_time(table.schema.name(*column)));
    let last = if table.convention.timed {
        last_change
    } else {
        table.convention.zone.end_of_its_day(last_change)
    };
    let time = |column| stamp::evident(&table.rows.field(row, column).bytes());
    (zipper.rules.has_own_clock() && table.rows.get(row).end > last)
        || times.any(|column| {
            time(column).is_some_and(|time| time.instant(table.convention.zone) > last)
        })
}

fn cause_of(kind: CauseKind, examples: Vec<Example>) -> Cause {
    let mut cause =
        Cause::unconfirmed(kind, None, examples.iter().map(|example| example.key).collect());
    cause.columns =
        examples.iter().flat_map(|example| example.difference.columns.iter().copied()).collect();
    cause.columns.sort_unstable();
    cause.columns.dedup();
    if kind == CauseKind::Unexplained && cause.columns.len() == 1 && cause.keys.len() >= SEVERAL {
        cause.kind = CauseKind::ColumnNotCompared;
    }
    cause.cost = Some(Cost { wrong_today: cause.keys.len(), ..Cost::default() });
    cause.example = examples.into_iter().next();
    cause
}

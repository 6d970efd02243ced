//! What there is to say about a cause beside its kind: its columns, an example, and what its keys
//! have in common.

use super::clues::Clue;
use super::keys::{Replay, map_keys, spread};
use super::{Cause, CauseKind, Example};
use crate::check::{Audit, Difference, Sort};
use crate::merge::{SEVERAL, Zipper};
use crate::table::record::{self, Field};
use crate::table::{Column, KeyId, Origin, RowId};

/// So many of a cause's keys show its columns, and so many others what they do not share.
const MOST_KEYS: usize = 200;
const OTHER_KEYS: u32 = 3000;

/// `replay` is of the table as it would be without this cause.
pub fn add(cause: &mut Cause, replay: Replay, audit: &Audit) {
    let zipper = replay.zipper;
    let found = map_keys(zipper, &spread(&cause.keys, MOST_KEYS), |rows, [work, _]| {
        let described = replay.describe(rows, work);
        let is_own = |difference: &&Difference| is_of_kind(cause.kind, difference.sort);
        let own = || described.iter().filter(is_own);
        let in_its_runs = own().find(|difference| cause.covers(difference.run));
        let difference = in_its_runs.or(own().next()).or(described.first())?;
        let clue = Clue { zipper, table: &zipper.table, rows, difference };
        Some((
            Example { key: rows.key, difference: difference.clone() },
            columns_of(cause.kind, clue),
        ))
    });
    if cause.columns.is_empty() {
        cause.columns.extend(found.iter().flat_map(|(_, columns)| columns));
    }
    cause.columns.sort_unstable();
    cause.columns.dedup();
    let examples: Vec<Example> = found.into_iter().map(|(example, _)| example).collect();
    cause.shared = shared_value(zipper, cause, &examples, audit);
    let has_both = |example: &Example| {
        example.difference.stored.is_some() && example.difference.right.is_some()
    };
    cause.example = examples
        .into_iter()
        .min_by_key(|example| (Some(example.difference.run) != cause.date, !has_both(example)));
}

fn is_of_kind(kind: CauseKind, sort: Sort) -> bool {
    match kind {
        CauseKind::WrongValues => matches!(sort, Sort::Values | Sort::Extra),
        CauseKind::WrongDate => sort == Sort::Start,
        CauseKind::JoinFanOut | CauseKind::DuplicateKey | CauseKind::LoadedTwice => {
            sort == Sort::Extra
        }
        _ => true,
    }
}

fn columns_of(kind: CauseKind, clue: Clue) -> Vec<Column> {
    let Difference { sort, columns, .. } = clue.difference;
    match kind {
        CauseKind::NullBlindCompare | CauseKind::ColumnNotCompared => clue.lost_change(),
        CauseKind::WrongValues | CauseKind::Unexplained => columns.clone(),
        CauseKind::PastRewritten | CauseKind::WrongEvent if *sort == Sort::Values => {
            columns.clone()
        }
        _ => Vec::new(),
    }
}

fn shared_value(
    zipper: &Zipper,
    cause: &Cause,
    examples: &[Example],
    audit: &Audit,
) -> Option<(Column, RowId)> {
    let table = &zipper.table;
    let row_of = |example: &Example| {
        example.difference.right.or(example.difference.stored).map(|version| version.row)
    };
    let hit: Vec<RowId> = examples.iter().filter_map(row_of).collect();
    let first = *hit.first().filter(|_| hit.len() >= SEVERAL)?;
    let fields = |row: RowId| record::fields(table.rows.values(row));
    let mut common: Vec<Option<Field>> = fields(first).map(Some).collect();
    let mut keep = |row: RowId, if_equal: bool| {
        for (value, own) in common.iter_mut().zip(fields(row)) {
            value.take_if(|value| (*value == own) != if_equal);
        }
        common.iter().any(Option::is_some)
    };
    if !hit.iter().all(|row| keep(*row, true)) {
        return None;
    }
    let is_spared = |key: &KeyId| audit.faulty.binary_search(key).is_err();
    let rows = table.sample(OTHER_KEYS).filter(is_spared).flat_map(|key| table.index.rows(key));
    let is_of_its_runs = |row: &&RowId| {
        table.rows.origin(**row) == Origin::History
            && cause.covers(zipper.calendar.run_at(table.rows.get(**row).start))
    };
    let spared: Vec<RowId> = rows.filter(is_of_its_runs).copied().take(MOST_KEYS).collect();
    // With fewer on either side, some column would part them by chance.
    if spared.len() < SEVERAL
        || hit.len() * spared.len() < 20
        || !spared.iter().all(|row| keep(*row, false))
    {
        return None;
    }
    let is_telling = |column: &Column| {
        common[column.0].is_some()
            && table.schema.is_supplied(*column)
            && !cause.columns.contains(column)
    };
    table.schema.columns().find(is_telling).map(|column| (column, first))
}

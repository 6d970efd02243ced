//! Holds confirmed causes against the rest of the evidence. Giving some keys' rows is not enough:
//! a cause must also predict which keys are hit.

use super::compare::differences_from_replay;
use super::{Cause, CauseKind};
use crate::merge::{Cursor, Plan, RunId, SEVERAL, Zipper};
use crate::table::{KeyId, Marks, Origin};

/// Enough of the keys that are left to show in which runs they went wrong.
const MOST_KEYS: usize = 500;

/// `left` are the broken keys whose rows the scenario in `plan` does not give.
pub fn withdraw_unpredicted(
    zipper: &Zipper,
    causes: &mut [Cause],
    left: &[KeyId],
    (plan, through): (&Plan, RunId),
) {
    let mut cursor = Cursor::default();
    let runs_gone_wrong = |key: &KeyId| {
        differences_from_replay(zipper, *key, plan, through, &mut cursor).runs(&zipper.calendar)
    };
    let left: Vec<Vec<RunId>> = left.iter().take(MOST_KEYS).map(runs_gone_wrong).collect();
    for cause in causes {
        let Some(first) = cause.date else { continue };
        let own_runs = first..=cause.until.unwrap_or(first);
        let missed = left.iter().filter(|runs| runs.iter().any(|run| own_runs.contains(run)));
        if missed.count() >= SEVERAL {
            cause.confirmed = false;
        }
        if cause.kind == CauseKind::SkippedDay && has_left_rows(zipper, first) {
            (cause.kind, cause.confirmed) = (CauseKind::Unexplained, false);
            cause.alternatives.clear();
        }
    }
}

/// The one run that brought a row of every one of these keys, and at which they all differ.
pub fn common_run(zipper: &Zipper, keys: &[KeyId], through: RunId) -> Option<RunId> {
    let mut cursor = Cursor::default();
    let runs_of = |key: &KeyId| {
        let mut runs = differences_from_replay(zipper, *key, &zipper.sound, through, &mut cursor)
            .runs(&zipper.calendar);
        runs.retain(|run| !cursor.rows.arrivals_on(*run).is_empty());
        runs
    };
    let common = keys.iter().take(MOST_KEYS).map(runs_of).reduce(|mut common, runs| {
        common.retain(|run| runs.contains(run));
        common
    })?;
    (common.len() == 1 && keys.len() >= SEVERAL).then(|| common[0])
}

/// Whether several stored versions start with a run, which then cannot have been skipped.
fn has_left_rows(zipper: &Zipper, run: RunId) -> bool {
    let Some(step) = zipper.calendar.step(run).filter(|_| !zipper.rules.has_own_clock()) else {
        return false;
    };
    let rows = zipper.table.rows.of(Origin::History).flat_map(|chunk| &chunk.rows);
    rows.filter(|row| row.start == step.at && !row.marks().contains(Marks::BAD_DATE))
        .nth(SEVERAL - 1)
        .is_some()
}

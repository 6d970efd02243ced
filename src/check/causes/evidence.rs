//! Holds causes against the rest of the evidence. Giving some keys' rows is not enough: to be
//! confirmed, a cause must also predict which keys are hit.

use std::collections::BTreeSet;

use super::keys::{Replay, map_keys, spread};
use super::symptoms::has_left_rows;
use super::{Cause, CauseKind};
use crate::job::Feed;
use crate::merge::{Flaws, KeyRows, RunId, SEVERAL, Slip, Zipper};
use crate::table::{Garble, KeyId, Origin, Row};

/// Enough of the keys that are left to show in which runs they went wrong.
const MOST_KEYS: usize = 500;
/// Had it been a rule from the start, it would have shown in the clean runs 149 times in 150.
const EXPECTED_HITS: usize = 5;

/// `unmatched` are the keys, broken or sound, whose rows the scenario in `replay` does not give.
/// Returns, for each cause, whether it is only a chance likeness to a part of some other.
pub fn withdraw_unpredicted(
    causes: &mut [Cause],
    replay: Replay,
    unmatched: &[KeyId],
) -> Vec<bool> {
    let zipper = replay.zipper;
    let runs_gone_wrong = map_keys(zipper, &spread(unmatched, MOST_KEYS), |rows, [work, _]| {
        Some(
            replay
                .describe(rows, work)
                .iter()
                .map(|difference| difference.run)
                .collect::<Vec<RunId>>(),
        )
    });
    let weigh = |cause: &mut Cause| {
        let missed =
            runs_gone_wrong.iter().filter(|runs| runs.iter().any(|run| cause.covers(*run))).count();
        let (missed, hit) = (missed * (unmatched.len() / MOST_KEYS + 1), cause.keys.len());
        // A mistake whose column, value or distance was read off a key or two would fit any two.
        let is_fitted = cause.slip.is_some_and(is_fitted);
        let is_loose = missed >= SEVERAL.min(hit + 1);
        let is_chance = is_fitted && hit < SEVERAL;
        cause.confirmed = !is_loose && !is_chance && !is_contradicted(zipper, cause);
        let is_skip_that_ran = cause.kind == CauseKind::SkippedDay
            && !zipper.rules.has_own_clock()
            && cause.date.is_some_and(|run| has_left_rows(zipper, run, SEVERAL));
        (is_loose && missed >= hit)
            || (is_fitted && (hit == 1 || missed * 4 >= hit.max(4)))
            || is_skip_that_ran
    };
    causes.iter_mut().map(weigh).collect()
}

/// A partition that holds its rows once may since have been loaded again, but nothing shows that.
fn is_contradicted(zipper: &Zipper, cause: &Cause) -> bool {
    cause.kind == CauseKind::LoadedTwice
        && cause.date.is_some_and(|run| !is_loaded_twice(zipper, run))
}

/// Whether a mistake has a form that is chosen among many to fit the keys.
pub fn is_fitted(slip: Slip) -> bool {
    match slip {
        Slip::Flawed(flaws) => flaws.intersects(Flaws::REOPENS_ALIKE | Flaws::SKIPS_KNOWN_ROWS),
        Slip::CutShort(_)
        | Slip::Dated(_)
        | Slip::EndsLater(_)
        | Slip::Ignores(_)
        | Slip::Reads(_) => true,
        Slip::Garbles { .. } | Slip::FansOut(..) | Slip::Overlapped(_) | Slip::RerunOverwrote => {
            true
        }
        _ => false,
    }
}

/// Whether a partition has every one of its rows more than once.
pub fn is_loaded_twice(zipper: &Zipper, run: RunId) -> bool {
    let (table, mut rows) = (&zipper.table, KeyRows::default());
    let is_of_run = |row: &Row| {
        zipper.calendar.step_of_partition(row.start).is_some_and(|step| step.run == run)
    };
    let keys = table.rows.of(Origin::Partition).flat_map(|chunk| {
        (0..chunk.len()).filter(|&at| is_of_run(&chunk.row(at))).map(|at| chunk.keys.get(at))
    });
    let is_doubled = |key: KeyId| {
        zipper.gather(key, &mut rows);
        let digests: Vec<u64> = rows
            .arrivals_on(run)
            .iter()
            .map(|arrival| table.rows.get(arrival.row).digest)
            .collect();
        digests
            .iter()
            .take(8)
            .all(|digest| digests.iter().filter(|other| *other == digest).count() > 1)
    };
    keys.take(2000).filter_map(|key| table.find(key)).all(is_doubled)
}

/// Decides which causes are faults for certain.
pub fn judge(zipper: &Zipper, causes: &mut [Cause], first_run_of: impl Fn(KeyId) -> Option<RunId>) {
    // A lost history is built again whole, so the runs since must bear the job out in full. Nor can
    // anything say which of its keys were new, and so which first versions to backdate.
    let may_rebuild =
        causes.iter().all(|cause| cause.confirmed || !zipper.calendar.has_partitions())
            && !zipper.rules.backdates();
    for cause in causes.iter_mut() {
        cause.is_fault =
            is_fault(zipper, cause) && (may_rebuild || cause.kind != CauseKind::HistoryLost);
    }
    // Where most runs leave keys that nothing explains, it is the job that is wrong, and a cause
    // that was found under it proves nothing.
    let doubtful = causes.iter().filter(|cause| !cause.is_fault).flat_map(|cause| &cause.keys);
    let runs: BTreeSet<RunId> = doubtful.filter_map(|key| first_run_of(*key)).collect();
    if runs.len() >= SEVERAL && runs.len() * 2 > zipper.calendar.verified().count() {
        causes.iter_mut().for_each(|cause| (cause.is_fault, cause.confirmed) = (false, false));
    }
}

fn is_fault(zipper: &Zipper, cause: &Cause) -> bool {
    let calendar = &zipper.calendar;
    let Some(first) = cause.date.filter(|_| cause.kind != CauseKind::Unexplained) else {
        return false;
    };

    let clean_runs = calendar.verified().filter(|step| step.run < first).count();
    let own_runs = calendar.verified().filter(|step| cause.covers(step.run)).count().max(1);
    // A key or two that lost a change may be all that shows of a column that is not tracked.
    let is_slight = cause.keys.len() < SEVERAL;
    let is_of_one_run = cause.until.is_none() && calendar.verified().count() > 1 && !is_slight;
    // The first run of snapshots or of a first load changes nothing, so it shows no habit.
    let telling_runs = clean_runs.saturating_sub(usize::from(
        zipper.rules.feed == Feed::Snapshots || cause.kind != CauseKind::WrongValues,
    ));
    let is_a_change = !is_slight
        && telling_runs >= 2
        && cause.keys.len() * telling_runs >= EXPECTED_HITS * own_runs;
    let turns_null =
        matches!(cause.slip, Some(Slip::Garbles { garble: Garble::Null(_), .. })) && !is_slight;
    let is_shown = calendar.verified().count() > 1
        && (!is_slight || !cause.kind.entry().may_last || cause.kind == CauseKind::JoinFanOut);
    cause.confirmed
        || !calendar.has_partition(first)
        || (cause.kind.entry().is_never_a_rule && is_shown)
        || turns_null
        || is_of_one_run
        || is_a_change
}

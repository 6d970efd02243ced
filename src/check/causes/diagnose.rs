//! Diagnosis is simulation: find the runs that give the stored rows, and name how they went wrong.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::cost::harm;
use super::keys::{Replay, map_keys};
use super::scenario::Scenario;
use super::search::{Search, hides};
use super::{
    Cause, CauseKind, Cost, evidence, particulars, readings, screening, set_apart, symptoms,
};
use crate::check::needless::first_needless;
use crate::check::{Audit, Kind, agrees};
use crate::merge::{
    Flaws, KeyRows, Lens, Mistake, Plan, RunId, SEVERAL, Slip, SqlStyle, Work, Zipper,
};
use crate::table::KeyId;

/// Other mistakes that give the same rows are looked for only where the causes are few.
const MOST_WITH_ALTERNATIVES: usize = 4;

/// Audits a table and finds the causes, with which some of its notes may turn out to be errors.
pub fn examine(zipper: &Zipper, subject: Lens) -> (Audit, Vec<Cause>) {
    let mut audit = Audit::of(zipper, subject);
    let causes = diagnose(zipper, &audit);
    audit.include(&causes);
    (audit, causes)
}

/// The causes of an audit's errors, the most harmful first.
pub fn diagnose(zipper: &Zipper, audit: &Audit) -> Vec<Cause> {
    let calendar = &zipper.calendar;
    let through = calendar
        .last_merged()
        .filter(|_| calendar.verified().next().is_some() && !audit.faulty.is_empty());
    let flags = set_apart::stale_flags(zipper, audit);
    let faulty = unclaimed(&audit.faulty, flags.as_slice());
    let mut causes = match through {
        Some(through) => against_partitions(zipper, audit, &faulty, through),
        None => symptoms::name(zipper, audit, &faulty),
    };
    causes.extend(flags);
    evidence::judge(zipper, &mut causes, |key| audit.get(key).1);
    sorted(causes)
}

fn against_partitions(
    zipper: &Zipper,
    audit: &Audit,
    faulty: &[KeyId],
    through: RunId,
) -> Vec<Cause> {
    let sound = Replay { zipper, plan: &zipper.sound, through };
    let plain = [needless_versions(sound, audit), set_apart::respelled_keys(sound, audit)];
    let plain: Vec<Cause> = plain.into_iter().flatten().collect();
    let suspects = unclaimed(faulty, &plain);
    let found = screening::find(zipper, audit, &suspects, through);
    let (search, mut scenario) = (found.search, found.scenario);
    let charged = charge(&search, &scenario, audit, &suspects).into_iter().enumerate();
    let charged =
        charged.filter(|(index, keys)| !keys.is_empty() && !hides(&scenario.mistakes[*index]));
    let confirmed = charged.map(|(index, keys)| {
        (scenario.mistakes[index], confirm(&search, &scenario, index, keys, audit))
    });
    let (mistakes, mut causes): (Vec<Mistake>, Vec<Cause>) = confirmed.unzip();
    let plan = scenario.plan(zipper);
    let unmatched = map_keys(zipper, &suspects, |rows, [work, _]| {
        (!search.replay(&plan).gives(rows, work)).then_some(rows.key)
    });
    let by_chance = evidence::withdraw_unpredicted(
        &mut causes,
        search.replay(&plan),
        &[unmatched, found.spoiled].concat(),
    );

    // What is left is described against the scenario, so that it is not blamed for that too.
    let kept = mistakes.into_iter().zip(causes).zip(by_chance).filter(|(_, by_chance)| !by_chance);
    (scenario.mistakes, causes) = kept.map(|(kept, _)| kept).unzip();
    let plan = if causes.is_empty() { zipper.sound.clone() } else { scenario.plan(zipper) };
    let is_left = |rows: &KeyRows, work: &mut Work| {
        !search.replay(&plan).gives(rows, work)
            || causes.iter().all(|cause| cause.keys.binary_search(&rows.key).is_err())
    };
    let left =
        map_keys(zipper, &suspects, |rows, [work, _]| is_left(rows, work).then_some(rows.key));
    let (described, unread) = readings::name(search.replay(&plan), &left);
    let mut all = Vec::new();
    for mut cause in described {
        particulars::add(&mut cause, search.replay(&plan), audit);
        causes.push(cause);
    }
    causes.extend(symptoms::name(zipper, audit, &unread));
    causes.into_iter().chain(plain).for_each(|cause| add(&mut all, cause));
    for cause in all.iter_mut().filter(|cause| {
        !cause.confirmed && cause.date.is_none_or(|run| zipper.calendar.has_partition(run))
    }) {
        cause.cost = Some(cost(zipper, &cause.keys, Lens::Stored, through));
    }
    all
}

/// Adds a cause, unless it is more of one that is there: of its kind, and in its runs.
fn add(causes: &mut Vec<Cause>, cause: Cause) {
    let overlaps = |a: &Cause, b: &Cause| a.date.is_some_and(|run| b.covers(run));
    let is_same = |other: &&mut Cause| {
        let is_late = matches!(cause.kind, CauseKind::RerunOldDay | CauseKind::OutOfOrder);
        let has_own_columns = cause.kind == CauseKind::WrongValues
            && other.date != cause.date
            && !cause.columns.iter().any(|column| other.columns.contains(column));
        // Two clocks are apart by another distance in each run, and are still the same two.
        let is_in_its_runs = cause.kind == CauseKind::TwoClocks
            || overlaps(other, &cause)
            || overlaps(&cause, other);
        other.kind == cause.kind
            && !has_own_columns
            && if is_late { other.date == cause.date } else { is_in_its_runs }
    };
    match causes.iter_mut().find(is_same) {
        Some(other) => {
            other.confirmed &= cause.confirmed || cause.keys.len() < SEVERAL;
            other.absorb(cause);
        }
        None => causes.push(cause),
    }
}

fn unclaimed(keys: &[KeyId], causes: &[Cause]) -> Vec<KeyId> {
    let is_unclaimed =
        |key: &KeyId| causes.iter().all(|cause| cause.keys.binary_search(key).is_err());
    keys.iter().copied().filter(is_unclaimed).collect()
}

/// The keys that tell the right story, in more versions than the partitions give.
fn needless_versions(sound: Replay, audit: &Audit) -> Option<Cause> {
    let zipper = sound.zipper;
    let piling: Vec<KeyId> = audit.keys_with(Kind::Needless).collect();
    let found = map_keys(zipper, &piling, |rows, [work, _]| {
        let (_, run) = first_needless(zipper, &rows.stored)?;
        sound.gives(rows, work).then_some((rows.key, run))
    });
    let (example, first) = found.iter().copied().min_by_key(|(_, run)| *run)?;
    let keys: Vec<KeyId> = found.into_iter().map(|(key, _)| key).collect();
    let mut cause = Cause::unconfirmed(CauseKind::NeedlessVersions, Some(first), keys);
    // A comparison that fails does so for every key, or for every marker.
    cause.confirmed = symptoms::piles_up_everywhere(zipper, &cause.keys, first);
    cause.cost = Some(cost(zipper, &cause.keys, Lens::Stored, sound.through));
    cause.example = symptoms::example(zipper, example, CauseKind::NeedlessVersions);
    Some(cause)
}

/// The causes of a what-if's errors, which are its own mistakes, each with the keys that it alters.
pub fn attribute(
    zipper: &Zipper,
    audit: &Audit,
    style: SqlStyle,
    mistakes: &[Mistake],
) -> Vec<Cause> {
    let scenario = Scenario { style, mistakes: mistakes.to_vec() };
    let with = scenario.plan(zipper);
    let cause = |(index, mistake): (usize, &Mistake)| {
        let without = scenario.without(index).plan(zipper);
        let keys = map_keys(zipper, &audit.faulty, |rows, work| {
            alters(zipper, rows, [&with, &without], RunId::LAST, work).then_some(rows.key)
        });
        let cost = cost(zipper, &keys, Lens::Replay(&zipper.plan(style, &[*mistake])), RunId::LAST);
        Cause { cost: Some(cost), ..cause_of(*mistake, keys) }
    };
    sorted(mistakes.iter().enumerate().map(cause).collect())
}

fn cause_of(mistake: Mistake, keys: Vec<KeyId>) -> Cause {
    let mut cause = Cause::unconfirmed(CauseKind::of(mistake.slip), Some(mistake.run), keys);
    (cause.confirmed, cause.slip) = (true, Some(mistake.slip));
    match mistake.slip {
        Slip::RerunAfter(later) | Slip::RanAfter(later) => cause.until = Some(later),
        Slip::Ignores(column) => cause.columns.push(column),
        Slip::EndsLater(lag) => cause.distance = Some(lag),
        Slip::Garbles { garble, .. } => cause.columns = garble.columns(),
        _ => {}
    }
    cause
}

fn sorted(mut causes: Vec<Cause>) -> Vec<Cause> {
    let harm = |cause: &Cause| {
        cause.cost.map(|cost| (cost.wrong_today > 0, cost.wrong_today + cost.wrong_in_the_past > 0))
    };
    causes
        .sort_by_key(|cause| (Reverse(harm(cause)), cause.date.is_none(), cause.date, cause.kind));
    causes
}

/// For each mistake, the keys that match only with it. A key that either of two would break goes to
/// the first.
fn charge(
    search: &Search,
    scenario: &Scenario,
    audit: &Audit,
    suspects: &[KeyId],
) -> Vec<Vec<KeyId>> {
    let (zipper, mistakes) = (search.zipper, || 0..scenario.mistakes.len());
    let with = scenario.plan(zipper);
    let without: Vec<Plan> = mistakes().map(|index| scenario.without(index).plan(zipper)).collect();
    let alone: Vec<Plan> =
        scenario.mistakes.iter().map(|mistake| zipper.plan(scenario.style, &[*mistake])).collect();
    let mut needed = map_keys(zipper, suspects, |rows, [work, _]| {
        let mut gives = |plan| search.replay(plan).gives(rows, work);
        gives(&with).then(|| {
            let mut needed: SmallVec<[usize; 2]> =
                mistakes().filter(|&index| !gives(&without[index])).collect();
            if needed.is_empty() {
                needed.extend(alone.iter().position(gives));
            }
            (rows.key, needed)
        })
    });
    // A version that repeats the one before is only a note, unless just this mistake makes it.
    let rereads = mistakes().find(|index| matches!(scenario.mistakes[*index].slip, Slip::Reads(_)));
    if let Some(index) = rereads {
        let noted: Vec<KeyId> = audit
            .keys_with(Kind::Redundant)
            .filter(|key| suspects.binary_search(key).is_err())
            .collect();
        needed.extend(map_keys(zipper, &noted, |rows, [work, _]| {
            let mut is_exact =
                |plan| search.replay(plan).compare(rows, work).replayed.len() == rows.stored.len();
            (is_exact(&with) && !is_exact(&without[index]))
                .then(|| (rows.key, [index].into_iter().collect()))
        }));
        needed.sort_unstable_by_key(|(key, _)| *key);
    }
    let keys = |index| {
        needed.iter().filter(|(_, needed)| needed.contains(&index)).map(|(key, _)| *key).collect()
    };
    mistakes().map(keys).collect()
}

/// The cause that one mistake of the scenario amounts to.
fn confirm(
    search: &Search,
    scenario: &Scenario,
    index: usize,
    keys: Vec<KeyId>,
    audit: &Audit,
) -> Cause {
    let (zipper, through, mistake) = (search.zipper, search.through, scenario.mistakes[index]);
    let (with, without) = (scenario.plan(zipper), scenario.without(index).plan(zipper));
    let mut cause = Cause { kind: kind_of(zipper, mistake), ..cause_of(mistake, keys) };
    // A key may have several causes, so each is charged only with what it would do alone.
    let alone = zipper.plan(scenario.style, &[mistake]);
    cause.cost = Some(cost(zipper, &cause.keys, Lens::Replay(&alone), through));
    if mistake.run < mistake.last || mistake.slip == Slip::Flawed(Flaws::STRAY_MARKER) {
        let altered = map_keys(zipper, &cause.keys, |rows, work| {
            altered_runs(zipper, rows, [&with, &without], mistake, through, work)
        });
        cause.date = altered.iter().map(|runs| runs.0).min().or(cause.date);
        cause.until =
            altered.iter().map(|runs| runs.1).max().filter(|last| Some(*last) != cause.date);
    }
    particulars::add(&mut cause, search.replay(&without), audit);
    if scenario.mistakes.len() <= MOST_WITH_ALTERNATIVES {
        let is_plausible =
            |other: &Mistake| cause.keys.len() >= SEVERAL || !evidence::is_fitted(other.slip);
        let others = search.alternatives(scenario, index).into_iter().filter(is_plausible);
        cause.alternatives = others.map(|other| (kind_of(zipper, other), other.run)).collect();
        cause.alternatives.sort_unstable_by_key(|&(kind, run)| (kind, Reverse(run)));
        cause.alternatives.dedup_by_key(|(kind, _)| *kind);
        // To drop every row is to skip the day.
        let is_the_same = |kind| {
            kind == cause.kind
                || (kind, cause.kind) == (CauseKind::RowsDropped, CauseKind::SkippedDay)
        };
        cause.alternatives.retain(|(kind, _)| !is_the_same(*kind));
    }
    cause
}

/// Whether two plans give a key different chains once `through` is merged.
fn alters(
    zipper: &Zipper,
    rows: &KeyRows,
    plans: [&Plan; 2],
    through: RunId,
    [ours, theirs]: &mut [Work; 2],
) -> bool {
    let ours = zipper.chain(rows, Lens::Replay(plans[0]), through, ours);
    let theirs = zipper.chain(rows, Lens::Replay(plans[1]), through, theirs);
    ours.len() != theirs.len() || !agrees(&zipper.table, ours, theirs)
}

/// The first run in which a lasting flaw alters a key's chain, and the last in which it touches the
/// key.
fn altered_runs(
    zipper: &Zipper,
    rows: &KeyRows,
    plans: [&Plan; 2],
    mistake: Mistake,
    through: RunId,
    work: &mut [Work; 2],
) -> Option<(RunId, RunId)> {
    let mut runs = Vec::new();
    for plan in plans {
        zipper.trace(rows, Lens::Replay(plan), through, &mut work[0], |run, _, outcome| {
            let touches = outcome.opened + outcome.closed > 0 || outcome.overwrote || rows.is_null;
            runs.extend(touches.then_some(run.step.run));
        });
    }
    let is_stray = mistake.slip == Slip::Flawed(Flaws::STRAY_MARKER);
    runs.retain(|run| *run >= mistake.run && (*run <= mistake.last || is_stray));
    runs.sort_unstable();
    runs.dedup();
    // A later run may undo the difference, so the runs are tried in turn, as far as is cheap.
    let first = runs.iter().take(64).find(|run| alters(zipper, rows, plans, **run, work));
    Some((*first.or(runs.get(64)).or(runs.first())?, *runs.last()?))
}

/// A partition in which every key is repeated was loaded twice.
fn kind_of(zipper: &Zipper, mistake: Mistake) -> CauseKind {
    let keeps_repeats = mistake.slip == Slip::Flawed(Flaws::KEEPS_REPEATS);
    if keeps_repeats && evidence::is_loaded_twice(zipper, mistake.run) {
        CauseKind::LoadedTwice
    } else {
        CauseKind::of(mistake.slip)
    }
}

/// What `damaged` gets wrong about these keys.
fn cost(zipper: &Zipper, keys: &[KeyId], damaged: Lens, through: RunId) -> Cost {
    let calendar = &zipper.calendar;
    let now = calendar.last_instant(through.min(RunId::at(calendar.steps.len()) - 1));
    Cost::of(&map_keys(zipper, keys, |rows, [ours, theirs]| {
        let right = zipper.chain(rows, Lens::Replay(&zipper.sound), through, theirs);
        Some(harm(&zipper.table, zipper.chain(rows, damaged, through, ours), right, now))
    }))
}

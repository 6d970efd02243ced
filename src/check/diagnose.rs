//! Diagnosis is simulation: find the runs that give the stored rows, and name how they went wrong.

use rayon::prelude::*;
use smallvec::SmallVec;

use super::compare::agrees;
use super::cost::harm;
use super::needless::first_needless;
use super::search::{Scenario, Search};
use super::{Audit, Cause, CauseKind, Cost, Kind, evidence, propose, symptoms};
use crate::merge::{Flaws, KeyRows, Lens, Mistake, Plan, RunId, Slip, SqlStyle, Work, Zipper};
use crate::table::{KeyId, Table};

/// Candidates are screened on this many broken keys; only the finished scenario meets them all.
const SCREEN: usize = 100;
/// The rows that a screen may hold, so that long chains do not slow it.
const SCREEN_ROWS: usize = 3000;
const ROUNDS: usize = 6;

/// The causes of an audit's errors, earliest first.
pub fn diagnose(zipper: &Zipper, audit: &Audit) -> Vec<Cause> {
    let calendar = &zipper.calendar;
    let through = calendar
        .last_merged()
        .filter(|_| calendar.verified().next().is_some() && !audit.faulty.is_empty());
    let Some(through) = through else { return sorted(symptoms::name(zipper, &audit.faulty, None)) };

    let needless = needless_versions(zipper, audit, through);
    let mut others = audit.clone();
    others.faulty.retain(|key| needless.iter().all(|cause| cause.keys.binary_search(key).is_err()));
    let audit = &others;

    let (search, scenario) = build(zipper, audit, through);
    let plan = scenario.plan(zipper);
    let charged = charge(&search, &scenario, audit).into_iter().enumerate();
    let mut causes: Vec<Cause> =
        charged.map(|(index, keys)| confirm(&search, &scenario, index, keys)).collect();
    causes.retain(|cause| !cause.keys.is_empty());
    let is_left = |key: &&KeyId| causes.iter().all(|cause| cause.keys.binary_search(key).is_err());
    let left: Vec<KeyId> = audit.faulty.iter().filter(is_left).copied().collect();
    evidence::withdraw_unpredicted(zipper, &mut causes, &left, (&plan, through));
    causes.extend(symptoms::name(zipper, &left, Some((&plan, through))));
    for cause in causes.iter_mut().filter(|cause| {
        !cause.confirmed && cause.date.is_none_or(|run| calendar.has_partition(run))
    }) {
        cause.cost = Some(cost(zipper, &cause.keys, Lens::Stored, through));
        cause.date = cause.date.or_else(|| evidence::common_run(zipper, &cause.keys, through));
    }
    causes.extend(needless);
    sorted(causes)
}

/// The keys that tell the right story, in more versions than the partitions give.
fn needless_versions(zipper: &Zipper, audit: &Audit, through: RunId) -> Option<Cause> {
    let found = map_keys(zipper, &audit.faulty, |rows, [work, _]| {
        let (_, run) = first_needless(zipper, &rows.stored)?;
        let right = zipper.chain(rows, Lens::Replay(&zipper.sound), through, work);
        agrees(&zipper.table, &rows.stored, right).then_some((rows.key, run))
    });
    let first = found.iter().map(|(_, run)| *run).min()?;
    let keys: Vec<KeyId> = found.into_iter().map(|(key, _)| key).collect();
    Some(Cause {
        confirmed: true,
        cost: Some(cost(zipper, &keys, Lens::Stored, through)),
        ..Cause::unconfirmed(CauseKind::NeedlessVersions, Some(first), keys)
    })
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
        let keys = map_keys(zipper, &audit.faulty, |rows, [ours, theirs]| {
            let [with, without] = [&with, &without].map(Lens::Replay);
            let is_same = agrees(
                &zipper.table,
                zipper.chain(rows, with, RunId::LAST, ours),
                zipper.chain(rows, without, RunId::LAST, theirs),
            );
            (!is_same).then_some(rows.key)
        });
        let cost = cost(zipper, &keys, Lens::Replay(&zipper.plan(style, &[*mistake])), RunId::LAST);
        let until = if let Slip::RerunAfter(later) | Slip::RanAfter(later) = mistake.slip {
            Some(later)
        } else {
            None
        };
        Cause {
            confirmed: true,
            until,
            cost: Some(cost),
            ..Cause::unconfirmed(CauseKind::of(mistake.slip), Some(mistake.run), keys)
        }
    };
    sorted(mistakes.iter().enumerate().map(cause).collect())
}

fn sorted(mut causes: Vec<Cause>) -> Vec<Cause> {
    causes.sort_by_key(|cause| (cause.date.is_none(), cause.date, cause.kind));
    causes
}

/// Maps keys in parallel, each with its rows gathered.
fn map_keys<T: Send>(
    zipper: &Zipper,
    keys: &[KeyId],
    look: impl Fn(&KeyRows, &mut [Work; 2]) -> Option<T> + Sync,
) -> Vec<T> {
    let parts = keys.par_chunks(256).map(|keys| {
        let (mut rows, mut work) = (KeyRows::default(), Default::default());
        zipper.table.rows.warm(
            &keys.iter().flat_map(|&key| zipper.table.index.rows(key)).copied().collect::<Vec<_>>(),
        );
        let each = keys.iter().filter_map(|&key| {
            zipper.gather(key, &mut rows);
            look(&rows, &mut work)
        });
        each.collect::<Vec<T>>()
    });
    parts.flatten_iter().collect()
}

/// Searches on a few keys, tries the result on all, and goes round again with those it fails.
fn build<'a>(zipper: &'a Zipper, audit: &Audit, through: RunId) -> (Search<'a>, Scenario) {
    let table = &zipper.table;
    let mut search = Search { zipper, through, keys: Vec::new() };
    let mut scenario = Scenario { style: SqlStyle::JOIN, mistakes: Vec::new() };
    let is_sound = |key: &KeyId| audit.faulty.binary_search(key).is_err();
    let suspects: Vec<KeyId> = audit
        .faulty
        .iter()
        .copied()
        .filter(|&key| !audit.get(key).0.contains(Kind::BadDate))
        .collect();
    let (mut broken, mut sound) =
        (suspects.clone(), table.sample(SCREEN as u32).filter(is_sound).collect::<Vec<_>>());
    for round in 0..ROUNDS {
        let before = search.keys.len();
        for (keys, is_sound) in [(&broken, false), (&sound, true)] {
            for key in screen(table, audit, keys) {
                if search.keys.iter().all(|(known, _)| known.key != key) {
                    let mut rows = KeyRows::default();
                    zipper.gather(key, &mut rows);
                    search.keys.push((rows, is_sound));
                }
            }
        }
        if search.keys.len() == before {
            break;
        }
        search.keys.sort_by_key(|(_, is_sound)| !is_sound);
        let found = search.best(&scenario);
        if std::mem::replace(&mut scenario, found) == scenario && round > 0 {
            break;
        }
        let plan = scenario.plan(zipper);
        let unmatched = |rows: &KeyRows, work: &mut [Work; 2]| {
            (!agrees(
                table,
                &rows.stored,
                zipper.chain(rows, Lens::Replay(&plan), through, &mut work[0]),
            ))
            .then_some(rows.key)
        };
        broken = map_keys(zipper, &suspects, unmatched);
        let everyone = || (0..table.key_count()).map(KeyId).filter(is_sound).collect::<Vec<_>>();
        // Trying every sound key is the costly part, so it waits until the broken ones are settled.
        let is_settled = broken.len() <= SCREEN
            && broken.iter().all(|key| search.keys.iter().any(|(known, _)| known.key == *key));
        sound = if scenario.mistakes.is_empty() || !(is_settled || round >= 2) {
            Vec::new()
        } else {
            map_keys(zipper, &everyone(), unmatched)
        };
    }
    (search, scenario)
}

/// A spread of keys, with some of each set of symptoms and short chains first.
fn screen(table: &Table, audit: &Audit, keys: &[KeyId]) -> Vec<KeyId> {
    let mut groups = std::collections::BTreeMap::<Vec<Kind>, Vec<KeyId>>::new();
    let mut seen = Vec::new();
    let stride = (keys.len() / (20 * SCREEN)).max(1);
    for (index, &key) in keys.iter().enumerate() {
        let kinds = audit.get(key).0;
        if index % stride == 0 || !seen.contains(&kinds) {
            seen.extend((!seen.contains(&kinds)).then_some(kinds));
            groups
                .entry(kinds.iter().filter(|kind| kind.is_error()).collect())
                .or_default()
                .push(key);
        }
    }
    let size = |key: &KeyId| table.index.rows(*key).len();
    let share = (SCREEN / groups.len().max(1)).max(8);
    let rows_each = SCREEN_ROWS / groups.len().max(1);
    let pick = |mut group: Vec<KeyId>| {
        let step = (group.len() / (3 * share)).max(1);
        group = group.into_iter().step_by(step).collect();
        group.sort_by_key(|key| size(key) / 24);
        let mut rows = 0;
        group.into_iter().take(share).take_while(move |key| {
            rows += size(key);
            rows - size(key) < rows_each
        })
    };
    groups.into_values().flat_map(pick).collect()
}

/// For each mistake, the keys that match only with it. A key that either of two would break goes to
/// the first.
fn charge(search: &Search, scenario: &Scenario, audit: &Audit) -> Vec<Vec<KeyId>> {
    let (zipper, mistakes) = (search.zipper, || 0..scenario.mistakes.len());
    let with = scenario.plan(zipper);
    let without: Vec<Plan> = mistakes().map(|index| scenario.without(index).plan(zipper)).collect();
    let alone: Vec<Plan> =
        scenario.mistakes.iter().map(|mistake| zipper.plan(scenario.style, &[*mistake])).collect();
    let needed = map_keys(zipper, &audit.faulty, |rows, [work, _]| {
        let mut gives = |plan| {
            agrees(
                &zipper.table,
                &rows.stored,
                zipper.chain(rows, Lens::Replay(plan), search.through, work),
            )
        };
        gives(&with).then(|| {
            let mut needed: SmallVec<[usize; 2]> =
                mistakes().filter(|&index| !gives(&without[index])).collect();
            if needed.is_empty() {
                needed.extend(alone.iter().position(gives));
            }
            (rows.key, needed)
        })
    });
    let keys = |index| {
        needed.iter().filter(|(_, needed)| needed.contains(&index)).map(|(key, _)| *key).collect()
    };
    mistakes().map(keys).collect()
}

/// The cause that one mistake of the scenario amounts to.
fn confirm(search: &Search, scenario: &Scenario, index: usize, keys: Vec<KeyId>) -> Cause {
    let (zipper, through, mistake) = (search.zipper, search.through, scenario.mistakes[index]);
    let (with, without) = (scenario.plan(zipper), scenario.without(index).plan(zipper));
    let mut cause = Cause {
        confirmed: true,
        ..Cause::unconfirmed(kind_of(zipper, mistake), Some(mistake.run), keys)
    };
    // A key may have several causes, so each is charged only with what it would do alone.
    cause.cost = Some(cost(
        zipper,
        &cause.keys,
        Lens::Replay(&zipper.plan(scenario.style, &[mistake])),
        through,
    ));
    match mistake.slip {
        Slip::RerunAfter(later) | Slip::RanAfter(later) => cause.until = Some(later),
        slip if propose::is_lasting(slip) => {
            cause.guard = if let Slip::Guard(column) = slip { Some(column) } else { None };
            let altered = map_keys(zipper, &cause.keys, |rows, work| {
                altered_runs(zipper, rows, [&with, &without], mistake, through, work)
            });
            cause.date = altered.iter().map(|runs| runs.0).min().or(cause.date);
            cause.until =
                altered.iter().map(|runs| runs.1).max().filter(|last| Some(*last) != cause.date);
        }
        _ => {}
    }
    cause.alternatives = search
        .alternatives(scenario, index)
        .into_iter()
        .map(|other| (kind_of(zipper, other), other.run))
        .collect();
    cause.alternatives.sort_unstable_by_key(|&(kind, run)| (kind, std::cmp::Reverse(run)));
    cause.alternatives.dedup_by_key(|(kind, _)| *kind);
    cause.alternatives.retain(|(kind, _)| *kind != cause.kind);
    cause
}

/// The first day on which a lasting flaw alters a key's chain, and the last on which it touches the
/// key.
fn altered_runs(
    zipper: &Zipper,
    rows: &KeyRows,
    plans: [&Plan; 2],
    mistake: Mistake,
    through: RunId,
    work: &mut [Work; 2],
) -> Option<(RunId, RunId)> {
    let [ours, theirs] = work;
    let mut runs = Vec::new();
    zipper.trace(rows, Lens::Replay(plans[1]), through, ours, |run, _, outcome| {
        runs.extend((outcome.opened + outcome.closed > 0 || rows.is_null).then_some(run.step.run));
    });
    let is_stray = mistake.slip == Slip::Flawed(Flaws::STRAY_MARKER);
    runs.retain(|run| *run >= mistake.run && (*run <= mistake.last || is_stray));
    runs.sort_unstable();
    let mut differs = |run: &RunId| {
        let [with, without] = plans.map(Lens::Replay);
        !agrees(
            &zipper.table,
            zipper.chain(rows, with, *run, ours),
            zipper.chain(rows, without, *run, theirs),
        )
    };
    let first = runs.get(runs.partition_point(|run| !differs(run))).or(runs.first())?;
    Some((*first, *runs.last()?))
}

/// A partition in which every key is repeated was loaded twice.
fn kind_of(zipper: &Zipper, mistake: Mistake) -> CauseKind {
    if mistake.slip != Slip::Flawed(Flaws::KEEPS_REPEATS) {
        return CauseKind::of(mistake.slip);
    }
    let table = &zipper.table;
    let is_of_day = |row: &crate::table::Row| {
        zipper.calendar.step_of_partition(row.start).is_some_and(|step| step.run == mistake.run)
    };
    let chunks = table.rows.of(crate::table::Origin::Partition);
    let keys = chunks.flat_map(|chunk| {
        (0..chunk.rows.len()).filter(|&at| is_of_day(&chunk.rows[at])).map(|at| chunk.keys.get(at))
    });
    let mut rows = KeyRows::default();
    let is_doubled = |key| {
        zipper.gather(key, &mut rows);
        let digests: Vec<u64> = rows
            .arrivals_on(mistake.run)
            .iter()
            .map(|arrival| table.rows.get(arrival.row).digest)
            .collect();
        digests
            .iter()
            .take(8)
            .all(|digest| digests.iter().filter(|other| *other == digest).count() > 1)
    };
    if keys.take(2000).filter_map(|key| table.find(key)).all(is_doubled) {
        CauseKind::LoadedTwice
    } else {
        CauseKind::DuplicateKey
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

//! Searches on a few keys, tries the result on all, and goes round again with those that it fails.

use super::keys::map_keys;
use super::scenario::Scenario;
use super::search::Search;
use crate::check::{Audit, Kind};
use crate::job::{Feed, Unchanged};
use crate::merge::{KeyRows, Mistake, RunId, SqlStyle, Zipper};
use crate::table::{KeyId, Origin, RowId, Table};

/// Candidates are screened on this many broken keys; only the finished scenario meets them all.
const SCREEN: usize = 100;
/// The rows that a screen may hold, so that long chains do not slow it.
const SCREEN_ROWS: usize = 3000;
const ROUNDS: usize = 6;

pub struct Found<'a> {
    pub search: Search<'a>,
    pub scenario: Scenario,
    /// The sound keys that the scenario would have broken.
    pub spoiled: Vec<KeyId>,
}

pub fn find<'a>(
    zipper: &'a Zipper,
    audit: &Audit,
    suspects: &[KeyId],
    through: RunId,
) -> Found<'a> {
    let (table, mut search) = (&zipper.table, Search::new(zipper, through));
    // The articles' job compares nothing, but one that is fed snapshots must.
    let unchanged =
        if zipper.rules.feed == Feed::Snapshots { Unchanged::Skip } else { Unchanged::Version };
    let mut scenario =
        Scenario { style: SqlStyle { unchanged, ..SqlStyle::JOIN }, mistakes: Vec::new() };
    let has_dates = |key: &KeyId| !audit.get(*key).0.contains(Kind::BadDate);
    let suspects: Vec<KeyId> = suspects.iter().copied().filter(has_dates).collect();
    let is_sound = |key: &KeyId| audit.faulty.binary_search(key).is_err();
    let (mut broken, mut spoiled) =
        (suspects.clone(), table.sample(SCREEN as u32).filter(is_sound).collect::<Vec<_>>());
    let mut has_met_all = false;
    for round in 0..ROUNDS {
        if search.is_spent() || !add_keys(&mut search, audit, &broken, &spoiled) {
            break;
        }
        let found = search.best(&scenario);
        if std::mem::replace(&mut scenario, found) == scenario && round > 0 {
            break;
        }
        broken = unmatched(&search, &scenario, &suspects);
        // Trying every sound key is the costly part, so it waits until the broken ones are settled.
        let is_on_trial = |key: &KeyId| search.keys.iter().any(|(known, _)| known.key == *key);
        has_met_all = round >= 2 || (broken.len() <= SCREEN && broken.iter().all(is_on_trial));
        spoiled =
            if has_met_all { sound_but_unmatched(&search, &scenario, audit) } else { Vec::new() };
    }
    if !has_met_all {
        spoiled = sound_but_unmatched(&search, &scenario, audit);
    }
    Found { search, scenario, spoiled }
}

/// Puts some of each on trial. Returns whether any is new.
fn add_keys(search: &mut Search, audit: &Audit, broken: &[KeyId], sound: &[KeyId]) -> bool {
    let before = search.keys.len();
    for (keys, is_sound) in [(broken, false), (sound, true)] {
        for key in screen(&search.zipper.table, audit, keys) {
            if search.keys.iter().all(|(known, _)| known.key != key) {
                let mut rows = KeyRows::default();
                search.zipper.gather(key, &mut rows);
                search.keys.push((rows, is_sound));
            }
        }
    }
    search.keys.sort_by_key(|(_, is_sound)| !is_sound);
    search.keys.len() > before
}

fn unmatched(search: &Search, scenario: &Scenario, keys: &[KeyId]) -> Vec<KeyId> {
    let plan = scenario.plan(search.zipper);
    map_keys(search.zipper, keys, |rows, [work, _]| {
        (!search.replay(&plan).gives(rows, work)).then_some(rows.key)
    })
}

fn sound_but_unmatched(search: &Search, scenario: &Scenario, audit: &Audit) -> Vec<KeyId> {
    let (zipper, table) = (search.zipper, &search.zipper.table);
    let touches_all = |mistake: &Mistake| {
        mistake.slip.touches_every_key() || zipper.rules.feed == Feed::Snapshots
    };
    let is_any_key_touched =
        scenario.mistakes.iter().any(touches_all) || zipper.rules.day_column.is_some();
    // Where a path dates its file, a chunk's first row speaks for the rest.
    let is_in_mistake = |chunk: &crate::table::Chunk| {
        let first = chunk.rows().next().filter(|_| chunk.origin == Origin::Partition);
        let step = first.and_then(|first| zipper.calendar.step_of_partition(first.start));
        step.is_some_and(|step| {
            scenario.mistakes.iter().any(|mistake| (mistake.run..=mistake.last).contains(&step.run))
        })
    };
    let chunks: Vec<bool> = table.rows.chunks.iter().map(is_in_mistake).collect();
    let is_at_stake = |key: &KeyId| {
        (is_any_key_touched || table.index.rows(*key).iter().any(|row: &RowId| chunks[row.chunk()]))
            && audit.faulty.binary_search(key).is_err()
    };
    let keys =
        table.map_batches(|batch| batch.map(KeyId).filter(is_at_stake).collect::<Vec<KeyId>>());
    unmatched(search, scenario, &keys.concat())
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

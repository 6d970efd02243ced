//! Causes that need no search, since their keys show them plainly. They are set apart first, so
//! that no other mistake is fitted to those keys.

use super::keys::{Replay, map_keys};
use super::{Cause, CauseKind, Cost, Example};
use crate::check::{Audit, Difference, Kind, Sort};
use crate::merge::{KeyRows, RunId, SEVERAL, Zipper};
use crate::table::{Generated, KeyId, Role};

/// The keys whose only error is a current flag that was not set with their dates.
pub fn stale_flags(zipper: &Zipper, audit: &Audit) -> Option<Cause> {
    let has_no_other_error = |key: &KeyId| {
        audit.get(*key).0.iter().all(|kind| kind == Kind::FlagMismatch || !kind.is_error())
    };
    let keys: Vec<KeyId> = audit.keys_with(Kind::FlagMismatch).filter(has_no_other_error).collect();
    let runs = keys.iter().filter_map(|key| audit.get(*key).1).collect();
    let schema = &zipper.table.schema;
    // Those who ask for the current rows by their flag get the wrong ones.
    let cost = Cost { wrong_today: keys.len(), ..Cost::default() };
    Some(Cause {
        columns: schema.columns_where(|role| {
            matches!(role, Role::Generated(Generated::CurrentFlag(_) | Generated::CopyOfEnd { .. }))
        }),
        cost: Some(cost),
        ..wrong_values(keys, runs)?
    })
}

/// Keys whose row was stored under another spelling, as when a cast drops leading zeros, together
/// with the keys that this made.
pub fn respelled_keys(sound: Replay, audit: &Audit) -> Option<Cause> {
    let (zipper, table) = (sound.zipper, &sound.zipper.table);
    let spelled: Vec<KeyId> = audit.keys_with(Kind::KeySpelling).collect();
    let found = map_keys(zipper, &spelled, |rows, _| {
        let stored = *rows.stored.first().filter(|_| rows.arrivals.is_empty())?;
        let mut real = KeyRows::default();
        zipper.gather(audit.lookalike(rows.key)?, &mut real);
        let arrival = real.arrivals.iter().find(|arrival| {
            let others = table.changes(stored.row, arrival.row);
            arrival.at == stored.start
                && others
                    .map(|(column, ..)| column)
                    .all(|column| table.schema.key.contains(&column))
        })?;
        let right = crate::table::Version::new(stored.start, stored.end, arrival.row);
        let difference = Difference {
            sort: Sort::Values,
            run: arrival.run,
            columns: table.schema.key.clone(),
            stored: Some(stored),
            right: Some(right),
        };
        Some((rows.key, Example { key: real.key, difference }))
    });
    let is_faulty = |key: &KeyId| audit.faulty.binary_search(key).is_ok();
    let pairs = found.iter().filter(|(made, _)| is_faulty(made));
    let mut keys: Vec<KeyId> =
        pairs.clone().flat_map(|(made, real)| [*made, real.key]).filter(is_faulty).collect();
    keys.sort_unstable();
    keys.dedup();
    let runs: Vec<RunId> = pairs.clone().map(|(_, real)| real.difference.run).collect();
    Some(Cause {
        columns: table.schema.key.clone(),
        example: pairs.map(|(_, real)| real.clone()).min_by_key(|real| real.difference.run),
        ..wrong_values(keys, runs)?
    })
}

/// `None` for a run's work on a key or two, which looks just like an edit by hand.
fn wrong_values(keys: Vec<KeyId>, runs: Vec<RunId>) -> Option<Cause> {
    let (first, last) = (runs.iter().min().copied(), runs.iter().max().copied());
    let cause = Cause::unconfirmed(CauseKind::WrongValues, first, keys);
    (runs.len() >= SEVERAL).then(|| Cause { until: last.filter(|_| last != first), ..cause })
}

//! Infers the key: the columns under which rows fall into chains.

use foldhash::{HashMap, HashSet};

use super::names;
use crate::table::{Column, Instant};

/// A sampled row: its values, when it begins, and for a stored row that is closed, when it ends.
pub struct Witness {
    pub values: Vec<Option<String>>,
    pub start: Instant,
    pub end: Option<Instant>,
}

/// How the sample looks when grouped by some columns.
#[derive(Clone, Copy, Debug, Default)]
struct Fit {
    /// Different rows that begin together under one key.
    collisions: usize,
    /// Rows that begin where another of their key ends.
    links: usize,
    /// Rows whose key is also seen at an earlier time.
    returns: usize,
}

fn fit(rows: &[&Witness], key: &[Column]) -> Fit {
    let mut groups = HashMap::<Vec<Option<&str>>, Vec<&Witness>>::default();
    for row in rows {
        groups.entry(key.iter().map(|column| row.values[column.0].as_deref()).collect()).or_default().push(row);
    }
    let mut fit = Fit::default();
    for group in groups.values_mut() {
        group.sort_by_key(|row| row.start);
        for pair in group.windows(2) {
            let is_later = pair[0].start < pair[1].start;
            fit.collisions += usize::from(!is_later);
            fit.returns += usize::from(is_later);
            fit.links += usize::from(
                is_later && pair[0].end.is_some_and(|end| (0..=Instant::DAY).contains(&(pair[1].start - end))),
            );
        }
    }
    fit
}

pub struct Guess {
    pub key: Vec<Column>,
    /// A column that looked like the key and is new on every version.
    pub surrogate: Option<Column>,
    /// Whether more rows could show another column to be the key.
    pub wants_more: bool,
}

/// `candidates` are in the table's order, and not empty.
pub fn infer(names: &[String], candidates: &[Column], sample: &[Witness], is_history: bool) -> Guess {
    // Copies of a row are a fault, not a sign of a wider key.
    let mut seen = HashSet::default();
    let rows: Vec<&Witness> = sample.iter().filter(|row| seen.insert((row.start, &row.values))).collect();
    let closed = rows.iter().filter(|row| row.end.is_some()).count();
    let is_id = |column: &Column| names::is_id(&names[column.0]);
    let first = candidates.iter().copied().find(is_id).unwrap_or(candidates[0]);
    let alone = fit(&rows, &[first]);
    let others = || candidates.iter().copied().filter(|column| *column != first).take(12);
    let chains_well = |fit: &Fit| fit.collisions == 0 && fit.links > 0 && fit.links * 3 >= closed * 2;
    let guess = |key, surrogate| Guess { key, surrogate, wants_more: false };

    if alone.collisions == 0 {
        if alone.returns > 0 || closed == 0 {
            return guess(vec![first], None);
        }
        // No value comes twice, although versions have closed: a surrogate, or a thin sample.
        let is_convincing = |column: Column, fit: Fit| {
            (chains_well(&fit) && (is_id(&column) || fit.links >= 3))
                || (is_id(&column) && fit.collisions == 0 && fit.links >= 5 && fit.links * 4 >= fit.returns)
        };
        let tried = others().filter(|column| is_id(column) || rows.len() < 200 || column.0 < 2);
        let natural =
            tried.map(|column| (column, fit(&rows, &[column]))).filter(|&(column, fit)| is_convincing(column, fit));
        return match natural.min_by_key(|(column, fit)| (!is_id(column), std::cmp::Reverse(fit.links))) {
            Some((natural, _)) => guess(vec![natural], Some(first)),
            None => Guess { wants_more: others().any(|column| is_id(&column)), ..guess(vec![first], None) },
        };
    }

    // A key repeated in one partition collides too, so a wider key must show that it is better.
    let is_common = alone.collisions >= 2 && alone.collisions * 8 > rows.len();
    // A first load has no chains to show it, but no mistake leaves so many different rows open for each key.
    let is_crowded = is_history && closed == 0 && alone.collisions * 4 >= rows.len() * 3;
    let is_better = |key: &[Column], fit: &Fit| {
        let is_named = key.iter().all(is_id) || (is_crowded && candidates.starts_with(key));
        let resolves = fit.collisions * 10 <= alone.collisions;
        resolves
            && ((chains_well(fit) && (is_common || is_named))
                || (is_common && (is_named || (closed == 0 && alone.collisions >= 3 && fit.returns >= 2))))
    };
    let leading = (3..=4).filter_map(|width| candidates.get(..width)).map(<[Column]>::to_vec);
    let keys = others()
        .map(|other| vec![first.min(other), first.max(other)])
        .chain(leading)
        .chain(others().map(|other| vec![other]));
    let better = keys.map(|key| (fit(&rows, &key), key)).filter(|(fit, key)| is_better(key, fit));
    let best = better.min_by_key(|(fit, key)| (std::cmp::Reverse(fit.links), !key.iter().all(is_id), fit.collisions));
    guess(best.map_or(vec![first], |(_, key)| key), None)
}

//! Compares a stored chain with a replayed one.

use std::borrow::Cow;

use super::structure::is_well_formed;
use crate::merge::{Calendar, Cursor, Lens, Plan, RunId, Zipper};
use crate::table::{Ends, Instant, KeyId, Table, Version};

/// Whether two sorted chains tell the same story. Splits between equal neighbours do not count.
#[inline]
pub fn agrees(table: &Table, stored: &[Version], replayed: &[Version]) -> bool {
    differences(table, stored, replayed).is_empty()
}

/// The versions that only the stored chain has, and those that only the replay has.
#[derive(Debug, Default)]
pub struct Differences {
    pub surplus: Vec<Version>,
    pub missing: Vec<Version>,
}

impl Differences {
    pub fn len(&self) -> usize {
        self.surplus.len() + self.missing.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The starts and ends that one side has and the other lacks, which is where runs differed.
    pub fn runs(&self, calendar: &Calendar) -> Vec<RunId> {
        let edges = |versions: &[Version], edge: fn(&Version) -> Instant| {
            let mut edges: Vec<Instant> = versions.iter().map(edge).collect();
            edges.sort_unstable();
            edges
        };
        let mut days = Vec::new();
        for edge in [|version: &Version| version.start, |version: &Version| version.end] {
            let (ours, theirs) = (edges(&self.surplus, edge), edges(&self.missing, edge));
            let count = |edges: &[Instant], at: &Instant| {
                edges.partition_point(|edge| edge <= at) - edges.partition_point(|edge| edge < at)
            };
            days.extend(
                ours.iter().chain(&theirs).filter(|at| count(&ours, at) != count(&theirs, at)),
            );
        }
        if days.is_empty() {
            days.extend(self.surplus.iter().map(|version| version.start));
        }
        let is_a_time = |at: &Instant| *at != Instant::OPEN && !at.is_backdated();
        let mut runs: Vec<RunId> =
            days.into_iter().filter(is_a_time).map(|at| calendar.run_at(at)).collect();
        runs.sort_unstable();
        runs.dedup();
        runs
    }
}

/// How a key's stored chain differs from its replay under `plan`. Leaves its rows in `cursor`.
pub fn differences_from_replay(
    zipper: &Zipper,
    key: KeyId,
    plan: &Plan,
    through: RunId,
    cursor: &mut Cursor,
) -> Differences {
    let replayed = zipper.look(key, Lens::Replay(plan), through, cursor).to_vec();
    differences(&zipper.table, &cursor.rows.stored, &replayed)
}

#[inline]
pub fn differences(table: &Table, stored: &[Version], replayed: &[Version]) -> Differences {
    let is_twin = |(a, b): (&Version, &Version)| {
        (a.start, a.end) == (b.start, b.end) && table.same_supplied(a, b)
    };
    if stored.len() == replayed.len() && stored.iter().zip(replayed).all(is_twin) {
        Differences::default()
    } else {
        sort_out(table, stored, replayed)
    }
}

fn sort_out(table: &Table, stored: &[Version], replayed: &[Version]) -> Differences {
    let (stored, replayed) = (telling(table, stored), telling(table, replayed));
    let mut found = Differences::default();
    if is_well_formed(&stored)
        && is_well_formed(&replayed)
        && first_difference(table, &stored, &replayed).is_none()
    {
        return found;
    }
    let interval = |version: &Version| (version.start, version.end);
    let mut rest: &[Version] = &replayed;
    for alike in stored.chunk_by(|a, b| interval(a) == interval(b)) {
        let earlier =
            rest.iter().take_while(|version| interval(version) < interval(&alike[0])).count();
        let same = rest[earlier..]
            .iter()
            .take_while(|version| interval(version) == interval(&alike[0]))
            .count();
        found.missing.extend_from_slice(&rest[..earlier + same]);
        rest = &rest[earlier + same..];
        let candidates = found.missing.len() - same;
        for version in alike {
            match found.missing[candidates..]
                .iter()
                .take(4096)
                .position(|other| table.same_supplied(version, other))
            {
                Some(at) => drop(found.missing.swap_remove(candidates + at)),
                None => found.surplus.push(*version),
            }
        }
    }
    found.missing.extend_from_slice(rest);
    found
}

/// A chain without delete markers, or the zero-length rows that changes within a day leave.
/// One beside its own twin stays: that is the mark of a day run twice.
fn telling<'a>(table: &Table, chain: &'a [Version]) -> Cow<'a, [Version]> {
    let is_mute = |index: usize| {
        let version = &chain[index];
        let has_twin = || {
            chain[index + 1..]
                .iter()
                .take_while(|next| next.start == version.start)
                .take(64)
                .any(|next| table.same_values(version.row, next.row))
        };
        table.is_delete_marker(version)
            || (version.start == version.end
                && table.convention.ends == Ends::Exclusive
                && !has_twin())
    };
    if (0..chain.len()).any(is_mute) {
        (0..chain.len()).filter(|&index| !is_mute(index)).map(|index| chain[index]).collect()
    } else {
        chain.into()
    }
}

/// The first instant at which two sorted chains, each without overlaps, give different rows.
pub fn first_difference(table: &Table, a: &[Version], b: &[Version]) -> Option<Instant> {
    let (mut a, mut b) = (
        a.iter().filter(|version| !version.is_empty()).peekable(),
        b.iter().filter(|version| !version.is_empty()).peekable(),
    );
    let mut reached = Instant::UNKNOWN;
    loop {
        let (x, y) = match (a.peek(), b.peek()) {
            (Some(x), Some(y)) => (**x, **y),
            (x, y) => return x.or(y).map(|version| version.start.max(reached)),
        };
        let (from_x, from_y) = (x.start.max(reached), y.start.max(reached));
        // Where one side has split a version, its halves may carry different values.
        let is_same = if (x.start, x.end) == (y.start, y.end) {
            table.same_supplied(&x, &y)
        } else {
            table.same_tracked(&x, &y)
        };
        if from_x != from_y || !is_same {
            return Some(from_x.min(from_y));
        }
        reached = x.end.min(y.end);
        a.next_if(|version| version.end == reached);
        b.next_if(|version| version.end == reached);
    }
}

//! A key's versions while they are being merged, and a chain as it stood at an earlier time.

use crate::table::{Instant, RowId, Table, Version};

/// Open versions are kept apart, so that a merge never walks a long past.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub(super) past: Vec<Version>,
    pub(super) open: Vec<Version>,
    /// The length beyond which a join stops multiplying rows, as it doubles them every day.
    pub(super) most: usize,
    /// The last row to overwrite columns in every version.
    pub(super) latest: Option<RowId>,
}

impl Chain {
    #[inline]
    pub(super) fn reset(&mut self, versions: &[Version], arrivals: usize) {
        self.past.clear();
        self.open.clear();
        self.latest = None;
        self.most = 4096 + 8 * (versions.len() + arrivals);
        for version in versions {
            if version.is_open() { &mut self.open } else { &mut self.past }.push(*version);
        }
    }

    /// Gives the closed versions their overwritten values, which is put off for as long as can be.
    #[inline]
    pub(super) fn settle_overwrites(&mut self) {
        if let Some(latest) = self.latest.take() {
            self.past.iter_mut().for_each(|version| version.latest = latest);
        }
    }

    /// All the versions, in order. The chain must be reset before it is merged into again.
    #[inline]
    pub(super) fn finish(&mut self) -> &[Version] {
        while let Some(open) = self.open.pop() {
            self.past.push(open);
        }
        self.settle_overwrites();
        if !self.past.is_sorted_by(|a, b| a.start < b.start) {
            self.past.sort_unstable();
        }
        &self.past
    }
}

/// Takes a sorted chain back to just before `instant`: later versions go, and the latest is
/// reopened if it was still valid then.
pub fn cut(chain: &mut Vec<Version>, instant: Instant) {
    chain.truncate(chain.partition_point(|version| version.start < instant));
    let latest = chain.iter().rfind(|version| !version.is_empty()).map(|version| version.start);
    for version in chain.iter_mut().rev().take_while(|version| Some(version.start) >= latest) {
        if version.end >= instant {
            version.end = Instant::OPEN;
        }
    }
}

/// Turns a sorted chain into the base from which replay starts at `instant`. It undoes what runs
/// from then on can have done to older rows: doubling them, and closing them a second time.
pub(super) fn into_base(table: &Table, chain: &mut Vec<Version>, instant: Instant) {
    cut(chain, instant);
    let (mut start, mut next_start) = (Instant::OPEN, Instant::OPEN);
    for version in chain.iter_mut().rev().filter(|version| !version.is_empty()) {
        if version.start < start {
            (start, next_start) = (version.start, start);
        }
        if version.end >= instant {
            version.end = next_start;
        }
    }
    let identity =
        |version: &Version| (version.start, version.end, table.rows.get(version.row).digest);
    chain.sort_by_key(identity);
    chain.dedup_by_key(|version| identity(version));
}

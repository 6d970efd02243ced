//! What can be seen in a chain alone.

use super::Kind;
use crate::table::{Ends, Table, Version};

/// Reports each fault of a sorted chain with the versions that show it.
#[inline]
pub fn faults(
    table: &Table,
    chain: &[Version],
    mut report: impl FnMut(Kind, &Version, Option<&Version>),
) {
    let digest = |version: &Version| table.rows.get(version.row).digest;
    // The version that reaches furthest, which is what a nested one overlaps.
    let mut furthest: Option<&Version> = None;
    let mut alike_from = 0;
    for (index, version) in chain.iter().enumerate() {
        if (chain[alike_from].start, chain[alike_from].end) != (version.start, version.end) {
            alike_from = index;
        }
        if let Some(twin) = chain[alike_from..index]
            .iter()
            .rev()
            .take(64)
            .find(|other| digest(other) == digest(version))
        {
            report(Kind::Duplicate, version, Some(twin));
            if version.is_open() {
                report(Kind::SeveralOpen, version, Some(twin));
            }
            continue;
        }
        if version.is_empty() {
            let is_inverted =
                version.end < version.start || table.convention.ends == Ends::Inclusive;
            report(if is_inverted { Kind::Inverted } else { Kind::ZeroLength }, version, None);
            continue;
        }
        if let Some(earlier) = furthest {
            if earlier.is_open() && version.is_open() {
                report(Kind::SeveralOpen, version, Some(earlier));
            } else if version.start < earlier.end {
                report(Kind::Overlap, version, Some(earlier));
            } else if version.start > earlier.end {
                report(Kind::Gap, version, Some(earlier));
            } else if table.is_delete_marker(earlier) && table.is_delete_marker(version) {
                report(Kind::Needless, version, Some(earlier));
            } else if digest(earlier) == digest(version)
                && !table.is_delete_marker(earlier)
                && !table.is_delete_marker(version)
                && !table.differ_where_not_compared(earlier.row, version.row)
            {
                report(Kind::Redundant, version, Some(earlier));
            }
        }
        if furthest.is_none_or(|earlier| version.end > earlier.end) {
            furthest = Some(version);
        }
    }
    if let Some(last) = furthest.or(chain.last()).filter(|last| !last.is_open()) {
        report(Kind::NoOpen, last, None);
    }
}

/// Whether no two versions of a sorted chain are valid at once, and none is valid at no time.
#[inline]
pub fn is_well_formed(chain: &[Version]) -> bool {
    chain.iter().all(|version| !version.is_empty()) && chain.is_sorted_by(|a, b| a.end <= b.start)
}

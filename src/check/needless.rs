//! Finds versions and delete markers that pile up although nothing changed.

use crate::job::{Feed, Unchanged};
use crate::merge::{RunId, Zipper};
use crate::table::Version;

/// The first stored row of a verified run that only repeats the one before it, and that run.
///
/// A feed of changes may open a version for every row that it is sent, and a row with a time of its
/// own may have changed in a column that is not stored. Whole snapshots have no such excuse.
pub fn first_needless(zipper: &Zipper, stored: &[Version]) -> Option<(Version, RunId)> {
    let (table, rules, calendar) = (&zipper.table, &zipper.rules, &zipper.calendar);
    if rules.feed != Feed::Snapshots {
        return None;
    }
    let may_repeat = rules.unchanged == Unchanged::Version || rules.has_own_clock();
    let repeats = |before: &Version, version: &Version| match (
        table.is_delete_marker(before),
        table.is_delete_marker(version),
    ) {
        (true, true) => true,
        (false, false) => {
            !may_repeat
                && before.end == version.start
                && table.same_supplied(before, version)
                && !table.differ_where_not_compared(before.row, version.row)
        }
        _ => false,
    };
    let repeated = stored.array_windows().filter(|[before, version]| repeats(before, version));
    repeated.map(|[_, version]| (*version, calendar.run_at(version.start))).find(|(_, run)| {
        *run >= calendar.first_replayed()
            && Some(*run) <= calendar.last_merged()
            && calendar.has_partition(*run)
    })
}

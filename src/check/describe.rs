//! Says how a stored chain differs from its replay: in what way, at which run and in which columns.

use super::compare::Differences;
use crate::merge::{KeyRows, RunId, Zipper};
use crate::table::{Column, Instant, OnChange, Role, Table, Version};

/// Of a chain that is wrong from end to end, the first versions say all that the rest would.
const MOST_VERSIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Missing,
    Extra,
    Values,
    Start,
    End,
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub sort: Sort,
    pub run: RunId,
    /// Those with other values, or else those that a missing or extra version changes.
    pub columns: Vec<Column>,
    /// The history's version. For one that is missing, the version that stands in its place, if
    /// any.
    pub stored: Option<Version>,
    /// The replay's version. For one that is extra, the version that should stand there, if any.
    pub right: Option<Version>,
}

impl Difference {
    /// How much later the stored version starts or ends. `None` if only one of the two is open.
    pub fn lag(&self) -> Option<i64> {
        let (stored, right) = self.stored.zip(self.right)?;
        match self.sort {
            Sort::Start => Some(stored.start - right.start),
            Sort::End if !stored.is_open() && !right.is_open() => Some(stored.end - right.end),
            _ => None,
        }
    }
}

/// A key's rows, and the chain that its replay gives.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub zipper: &'a Zipper,
    pub rows: &'a KeyRows,
    pub replayed: &'a [Version],
}

impl Comparison<'_> {
    /// In order of run. An end that is wrong only because of the next version is left out.
    pub fn describe(&self, found: &Differences) -> Vec<Difference> {
        let (pairs, surplus, missing) = pair_up(&self.zipper.table, found);
        let mut all: Vec<Difference> = missing.iter().map(|right| self.missing(right)).collect();
        all.extend(surplus.iter().map(|stored| self.extra(stored)));
        let moved = pairs.iter().filter(|(stored, right)| stored.start != right.start);
        let moved = moved.flat_map(|(stored, right)| [stored, right]);
        let odd_starts: Vec<Instant> =
            moved.chain(&surplus).chain(&missing).map(|version| version.start).collect();
        for (stored, right) in pairs {
            let of = |sort, run, columns| Difference {
                sort,
                run,
                columns,
                stored: Some(stored),
                right: Some(right),
            };
            let columns = self.changed(&stored, &right);
            if !columns.is_empty() {
                all.push(of(
                    Sort::Values,
                    self.run_of_values(&stored, &right, columns[0]),
                    columns,
                ));
            }
            if stored.start != right.start {
                all.push(of(Sort::Start, self.run_that_opens(&right), Vec::new()));
            }
            if stored.end != right.end
                && !odd_starts.contains(&stored.end)
                && !odd_starts.contains(&right.end)
            {
                all.push(of(Sort::End, self.run_of_end(&stored, &right), Vec::new()));
            }
        }
        all.sort_by_key(|difference| (difference.run, difference.sort));
        all
    }

    fn missing(&self, right: &Version) -> Difference {
        let stored = valid_at(&self.rows.stored, right.start);
        let columns = stored.map(|stored| self.changed_tracked(&stored, right)).unwrap_or_default();
        Difference {
            sort: Sort::Missing,
            run: self.run_that_opens(right),
            columns,
            stored,
            right: Some(*right),
        }
    }

    fn extra(&self, stored: &Version) -> Difference {
        let right = valid_at(self.replayed, stored.start);
        let columns = right.map(|right| self.changed_tracked(stored, &right)).unwrap_or_default();
        // An inverted row was ended by the run that is at fault.
        let at =
            if stored.start.is_backdated() { stored.end } else { stored.start.min(stored.end) };
        let copy = right.filter(|right| right.start == stored.start);
        let run = copy.map_or(self.zipper.calendar.run_at(at), |right| self.run_that_opens(&right));
        Difference { sort: Sort::Extra, run, columns, stored: Some(*stored), right }
    }

    /// The columns in which two versions differ, less a hash that only follows from the others.
    pub fn changed(&self, a: &Version, b: &Version) -> Vec<Column> {
        let table = &self.zipper.table;
        let mut columns: Vec<Column> = table.differing(a, b).map(|(column, ..)| column).collect();
        if !columns.iter().all(|column| table.row_hashes.contains(column)) {
            columns.retain(|column| !table.row_hashes.contains(column));
        }
        columns
    }

    pub fn changed_tracked(&self, a: &Version, b: &Version) -> Vec<Column> {
        let mut columns = self.changed(a, b);
        columns.retain(|column| {
            *self.zipper.table.schema.role(*column) == Role::Supplied(OnChange::Tracked)
        });
        columns
    }

    /// The run that brought a replayed version's row, whenever the version starts.
    pub fn run_that_opens(&self, right: &Version) -> RunId {
        let arrival = self.rows.arrivals.iter().find(|arrival| arrival.row == right.row);
        arrival.map_or_else(|| self.zipper.calendar.run_at(right.start), |arrival| arrival.run)
    }

    pub fn run_that_closes(&self, right: &Version) -> RunId {
        let arrival = self.rows.arrivals.iter().find(|arrival| arrival.at == right.end);
        arrival.map_or_else(|| self.zipper.calendar.run_at(right.end), |arrival| arrival.run)
    }

    /// An overwritten column goes wrong with the first row after the last that has its stored
    /// value.
    fn run_of_values(&self, stored: &Version, right: &Version, column: Column) -> RunId {
        let (table, own) = (&self.zipper.table, self.run_that_opens(right));
        if matches!(
            table.schema.role(column),
            Role::Supplied(OnChange::Tracked | OnChange::Carried)
        ) {
            return own;
        }
        let (arrivals, kept) = (&self.rows.arrivals, table.rows.field(stored.row, column));
        let last =
            arrivals.iter().rposition(|arrival| table.rows.field(arrival.row, column) == kept);
        last.and_then(|last| arrivals.get(last + 1)).map_or(own, |next| next.run.max(own))
    }

    /// An early end is the work of the run that has its instant. Any other is that of the right
    /// run.
    fn run_of_end(&self, stored: &Version, right: &Version) -> RunId {
        let calendar = &self.zipper.calendar;
        let early = calendar.run_at(stored.end);
        let is_its_instant = calendar.step(early).is_some_and(|step| step.at == stored.end);
        if right.is_open() || (stored.end < right.end && is_its_instant) {
            early
        } else {
            self.run_that_closes(right)
        }
    }
}

fn valid_at(chain: &[Version], instant: Instant) -> Option<Version> {
    let started = &chain[..chain.partition_point(|version| version.start <= instant)];
    started.iter().rev().take(8).copied().find(|version| version.is_valid_at(instant))
}

type Paired = (Vec<(Version, Version)>, Vec<Version>, Vec<Version>);

/// Sets stored versions beside the right ones that they stand for. Returns those left on each side.
fn pair_up(table: &Table, found: &Differences) -> Paired {
    let first = |versions: &[Version]| {
        let mut versions = versions.to_vec();
        versions.sort_unstable();
        versions.truncate(MOST_VERSIONS);
        versions
    };
    let (mut pairs, mut surplus, mut missing) =
        (Vec::new(), first(&found.surplus), first(&found.missing));
    type Likeness<'a> = &'a dyn Fn(&Version, &Version) -> bool;
    let likenesses: [Likeness; 4] = [
        &|stored, right| {
            stored.start == right.start && table.same_tracked(stored, right) && !stored.is_empty()
        },
        &|stored, right| stored.end == right.end && table.same_tracked(stored, right),
        &|stored, right| stored.start == right.start && !stored.is_empty(),
        &|stored, right| {
            table.same_tracked(stored, right)
                && stored.start <= right.end
                && right.start <= stored.end
        },
    ];
    for is_alike in likenesses {
        missing.retain(|right| {
            let place = surplus.iter().position(|stored| is_alike(stored, right));
            pairs.extend(place.map(|place| (surplus.remove(place), *right)));
            place.is_none()
        });
    }
    (pairs, surplus, missing)
}

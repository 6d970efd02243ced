//! How well the sampled rows form chains under a key.

use crate::merge::SEVERAL;
use crate::table::Instant;

/// A sampled row of the history or of a partition.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    pub start: Instant,
    /// None for a partition's row.
    pub end: Option<Instant>,
    pub content: u64,
}

/// How the sample looks when it is grouped by some columns.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// Stored rows, and keys in a partition, whose key has been seen at an earlier time.
    pub returns: usize,
    /// Different rows of one key that are valid at once.
    pub overlaps: usize,
    /// Versions that begin where another ends.
    pub links: usize,
    /// Rows that would overlap, but are alike in every candidate.
    pub copies: usize,
}

impl Fit {
    /// `sightings` are in order, and `hash` stands for the key of each. With `counts_repeats`, a
    /// key may have only one row in a partition.
    pub fn of(sightings: &[Sighting], hash: impl Fn(usize) -> u64, counts_repeats: bool) -> Fit {
        // The low bits are a row's place, and the rest stand for its key.
        let places = sightings.len().next_power_of_two() as u64 - 1;
        let mut keyed: Vec<u64> =
            (0..sightings.len()).map(|index| hash(index) & !places | index as u64).collect();
        keyed.sort_unstable();
        let (mut fit, mut group) = (Fit::default(), Vec::new());
        for same in keyed.chunk_by(|a, b| a ^ b <= places).filter(|same| same.len() > 1) {
            group.clear();
            group.extend(same.iter().map(|entry| sightings[(entry & places) as usize]));
            // Copies of a row are a fault, and no sign of a wider key.
            group.dedup_by(|row, before| {
                fit.copies += usize::from(row == before && (row.end.is_some() || counts_repeats));
                row == before
            });
            count_stored(&group, &mut fit);
            for [before, row] in group.array_windows() {
                fit.overlaps += usize::from(counts_repeats && before.start == row.start);
            }
            let mut last_date = group[0].start;
            for row in group.iter().filter(|row| row.end.is_none()) {
                fit.returns += usize::from(row.start > last_date);
                last_date = row.start;
            }
        }
        fit
    }

    /// A column with few values returns often and overlaps as often; one that is new on every
    /// version does neither. Only the key returns without overlapping.
    pub fn score(&self) -> i64 {
        self.returns as i64 - self.overlaps as i64
    }

    /// No more than the faults of a day or two would make.
    pub fn hardly_overlaps(&self) -> bool {
        self.overlaps * 20 <= self.returns
    }

    /// Values that different keys share by chance overlap about half as often as they return, or
    /// more. A key's overlap only where the table is broken.
    pub fn is_by_chance(&self) -> bool {
        self.overlaps >= SEVERAL && self.overlaps * 4 > self.returns
    }
}

fn count_stored(group: &[Sighting], fit: &mut Fit) {
    let mut versions = group
        .iter()
        .filter_map(|row| Some((row.start, row.end?)))
        .filter(|(start, end)| start <= end);
    let Some((mut last_start, mut furthest)) = versions.next() else { return };
    for (start, end) in versions {
        fit.returns += usize::from(start > last_start);
        fit.overlaps += usize::from(start < furthest || start == last_start);
        fit.links +=
            usize::from(start > last_start && (0..=Instant::DAY).contains(&(start - furthest)));
        (last_start, furthest) = (start, furthest.max(end));
    }
}

//! A version: a row and the half-open interval in which it is valid.

use super::{Garble, Instant, RowId};

/// Versions sort by start, then end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub start: Instant,
    pub end: Instant,
    pub row: RowId,
    /// The row that has its values for the columns that are overwritten in every version.
    pub latest: RowId,
    /// The same, for the columns that are overwritten while it is open.
    pub latest_while_open: RowId,
    pub garble: Garble,
}

const _: () = assert!(size_of::<Version>() == 32);

impl Version {
    #[inline]
    pub fn new(start: Instant, end: Instant, row: RowId) -> Version {
        Version { start, end, row, latest: row, latest_while_open: row, garble: Garble::None }
    }

    /// Sorts a chain. Most are short and in no order, so their places are counted, which takes no
    /// branch that could be guessed wrong.
    #[inline(always)]
    pub fn sort(chain: &mut [Version]) {
        match chain.len() {
            0 | 1 => {}
            2 => Version::sort_short::<2>(chain),
            3 => Version::sort_short::<3>(chain),
            4 => Version::sort_short::<4>(chain),
            5 => Version::sort_short::<5>(chain),
            _ => Version::sort_long(chain),
        }
    }

    /// Starts alone are far quicker to compare, and seldom tie.
    fn sort_long(chain: &mut [Version]) {
        chain.sort_unstable_by_key(|version| version.start);
        if !chain.is_sorted_by(|a, b| a.start < b.start) {
            chain.sort_unstable();
        }
    }

    #[inline]
    fn sort_short<const N: usize>(chain: &mut [Version]) {
        let own: [Version; N] = std::array::from_fn(|at| chain[at]);
        let place =
            |version: &Version| own.iter().filter(|other| other.start < version.start).count();
        let places: [usize; N] = std::array::from_fn(|at| place(&own[at]));
        // Versions with one start would share a place.
        if places.iter().sum::<usize>() != N * (N - 1) / 2 {
            return chain.sort_unstable();
        }
        places.iter().zip(own).for_each(|(place, version)| chain[*place] = version);
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.end == Instant::OPEN
    }

    /// Whether it is valid at no time: inverted, or of zero length.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.end <= self.start
    }

    pub fn is_valid_at(&self, instant: Instant) -> bool {
        self.start <= instant && instant < self.end
    }
}

//! Which stored rows a command needs, so that the others are never held.

use crate::table::{Facts, Instant, Key, Keys, Origin, Rows, Times};

/// Whether a command needs a stored row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interest {
    pub keeps: bool,
    /// Whether the hash of its key is to be noted.
    pub traces: bool,
}

impl From<bool> for Interest {
    #[inline]
    fn from(keeps: bool) -> Interest {
        Interest { keeps, traces: false }
    }
}

/// The stored rows of a chunk, before any is chosen.
pub struct Candidates<'a> {
    /// Made only if they are asked for.
    pub(super) keys: &'a dyn Fn() -> Keys,
    pub(super) facts: &'a [Facts],
    pub(super) times: &'a Times,
}

/// The places of the rows that are kept, and of those that are traced.
pub struct Chosen {
    pub(super) kept: Vec<u32>,
    pub(super) traced: Vec<u32>,
}

impl Chosen {
    /// Whether a row is wanted cannot be predicted, so nothing branches on it.
    #[inline(always)]
    fn of(interests: impl ExactSizeIterator<Item = Interest>) -> Chosen {
        let (mut kept, mut traced) = (vec![0; interests.len() + 1], vec![0; interests.len() + 1]);
        let (mut kept_count, mut traced_count) = (0, 0);
        for (place, interest) in interests.enumerate() {
            (kept[kept_count], traced[traced_count]) = (place as u32, place as u32);
            kept_count += usize::from(interest.keeps);
            traced_count += usize::from(interest.traces);
        }
        kept.truncate(kept_count);
        traced.truncate(traced_count);
        Chosen { kept, traced }
    }
}

/// Judges a chunk at a time, which lets the test of a row be compiled into the loop.
pub trait Focus: Sync {
    fn choose(&self, rows: &Candidates) -> Chosen;
}

/// Judges a row by its start and its written end.
pub struct OnDates<F>(pub F);

impl<F: Fn(Instant, Instant) -> Interest + Sync> Focus for OnDates<F> {
    fn choose(&self, rows: &Candidates) -> Chosen {
        Chosen::of(rows.facts.iter().map(|facts| {
            let [start, end] = rows.times.unpack(*facts);
            self.0(start, end)
        }))
    }
}

/// Judges a row by its key.
pub struct OnKey<F>(pub F);

impl<F: Fn(Key) -> bool + Sync> Focus for OnKey<F> {
    fn choose(&self, rows: &Candidates) -> Chosen {
        let keys = (rows.keys)();
        Chosen::of(keys.iter().map(|key| self.0(key).into()))
    }
}

/// The keys of some partitions, and a few others by chance.
pub(super) struct KeyFilter(Vec<u64>);

impl KeyFilter {
    pub fn of(rows: &Rows) -> KeyFilter {
        let words = (rows.count(Origin::Partition) / 2).next_power_of_two();
        let mut filter = KeyFilter(vec![0; words]);
        for key in rows.chunks.iter().flat_map(|chunk| chunk.keys.iter()) {
            let (word, bits) = filter.slot(key);
            filter.0[word] |= bits;
        }
        filter
    }

    #[inline(always)]
    fn slot(&self, key: Key) -> (usize, u64) {
        let hash = key.rough_hash().0;
        ((hash >> 22) as usize & (self.0.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
    }

    #[inline(always)]
    pub fn may_hold(&self, key: Key) -> bool {
        let (word, bits) = self.slot(key);
        self.0[word] & bits == bits
    }
}

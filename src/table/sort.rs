//! Sorts rows by key, and seldom compares two keys.
//!
//! A key's first bytes are packed into a number, above the row's id in one integer. Sorting those
//! integers sorts the rows, and keeps the rows of a key in the order they were read. Rows that tie
//! go round again on their next bytes, so long shared prefixes and UUIDs need no code of their own.

use std::ops::Range;

use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::key_list::WINDOW;
use super::packing::{Packing, Survey};
use super::{Chunk, RowId, Rows};

/// Rows are first dealt into buckets of about this many, which are sorted within a core's cache.
const BUCKET_ROWS: usize = 8192;
/// More buckets than this cost more to deal into than they save.
const MOST_BUCKETS: usize = 2048;
/// Below this many rows, comparing whole keys is cheaper than another round.
const FEW: usize = 96;
const MANY: usize = 1 << 16;

/// A row's id in the low half. After sorting, the high half is 1 on each key's first row.
type Entry = u64;
const FIRST: Entry = 1 << 32;

/// A bucket's rows, and beside each its number.
struct Bucket<'a> {
    rows: &'a mut [RowId],
    numbers: &'a mut [u32],
}

impl<'a> Bucket<'a> {
    fn take_first(&mut self, count: usize) -> Bucket<'a> {
        Bucket {
            rows: self.rows.split_off_mut(..count).unwrap_or_default(),
            numbers: self.numbers.split_off_mut(..count).unwrap_or_default(),
        }
    }
}

/// The rows in key order, and where each key starts in them, followed by their number.
pub fn by_key(rows: &Rows) -> (Vec<RowId>, Vec<u32>) {
    let packing = Packing::from_depth(0, |depth| {
        let chunks = rows.chunks.par_iter().with_min_len(8);
        chunks.map(|chunk| survey_chunk(chunk, depth)).reduce(Survey::default, Survey::join)
    });
    let total: usize = rows.chunks.iter().map(Chunk::len).sum();
    // Zeros are not touched until they are filled, which the threads then share.
    let mut order: Vec<RowId> = vec![0; total].into_iter().map(RowId).collect();
    let mut numbers = vec![0; total + 1];
    let sizes =
        Dealer::new(rows, &packing, total).deal(Bucket { rows: &mut order, numbers: &mut numbers });

    let mut rest = Bucket { rows: &mut order, numbers: &mut numbers };
    let take = |size: &usize| (total - rest.rows.len(), rest.take_first(*size));
    let buckets: Vec<(usize, Bucket)> = sizes.iter().map(take).collect();
    // A sorted bucket needs its numbers no more, so its keys' starts take their room.
    let sort = |room: &mut Room, (base, bucket): (usize, Bucket)| {
        let entries = room.sorted(&bucket);
        settle(rows, entries, packing.unread);
        bucket.rows.iter_mut().zip(entries.iter()).for_each(|(slot, &entry)| *slot = id(entry));
        base..base + write_key_starts(entries, base as u32, bucket.numbers)
    };
    let filled: Vec<Range<usize>> = buckets.into_par_iter().map_init(Room::default, sort).collect();

    let (mut starts, mut keys) = (numbers, 0);
    for part in filled {
        starts.copy_within(part.clone(), keys);
        keys += part.len();
    }
    starts.truncate(keys);
    starts.push(total as u32);
    (order, starts)
}

/// Writes the places, counted from `base`, of the settled entries that are a key's first. Returns
/// how many there are.
fn write_key_starts(entries: &[Entry], base: u32, starts: &mut [u32]) -> usize {
    let mut keys = 0;
    for (position, entry) in (base..).zip(entries) {
        starts[keys] = position;
        keys += (entry >> 32) as usize;
    }
    keys
}

#[inline(always)]
fn entry_of(number: u32, row: RowId) -> Entry {
    u64::from(number) << 32 | u64::from(row.0)
}

#[inline(always)]
fn id(entry: Entry) -> RowId {
    RowId(entry as u32)
}

#[inline(always)]
fn ties(a: &Entry, b: &Entry) -> bool {
    a >> 32 == b >> 32
}

#[inline(always)]
fn window_of(rows: &Rows, entry: Entry, depth: usize) -> u128 {
    let (chunk, position) = rows.locate(id(entry));
    chunk.keys.window(position, depth)
}

#[inline(never)]
fn survey_chunk(chunk: &Chunk, depth: usize) -> Survey {
    let keys = &chunk.keys;
    let Some(windows) = keys.uncut_windows(depth) else {
        return Survey::of(
            (0..chunk.len()).map(|position| keys.window(position, depth)),
            keys.longest(),
        );
    };
    let within = keys.within_longest(depth);
    Survey::of(windows.map(|window| u128::from_le_bytes(*window) & within), keys.longest())
}

fn survey(rows: &Rows, entries: &[Entry], depth: usize) -> Survey {
    let windows = entries.iter().map(|&entry| window_of(rows, entry, depth));
    let longest = entries.iter().map(|&entry| rows.key(id(entry)).0.len()).max();
    Survey::of(windows, longest.unwrap_or(0))
}

/// Gives each row a bucket by the first bits of its number. Keys are seldom spread evenly over
/// those, so a sample says which to put together for buckets of even size.
struct Dealer<'a> {
    rows: &'a Rows,
    packing: &'a Packing,
    bucket_of: Vec<u16>,
    shift: u32,
    buckets: usize,
}

impl<'a> Dealer<'a> {
    fn new(rows: &'a Rows, packing: &'a Packing, total: usize) -> Self {
        let buckets = total.div_ceil(BUCKET_ROWS).clamp(1, MOST_BUCKETS);
        let bits = (buckets.ilog2() + 7).min(16);
        let shift = packing.count.next_power_of_two().ilog2().saturating_sub(bits);
        let mut counts = vec![0_usize; 1 << bits];
        for chunk in &rows.chunks {
            for position in (0..chunk.len()).step_by((total / buckets / 16).max(1)) {
                let number =
                    packing.number(&chunk.keys.window(position, packing.depth).to_le_bytes());
                counts[(number >> shift) as usize] += 1;
            }
        }
        let (sampled, mut before) = (counts.iter().sum::<usize>(), 0);
        let bucket = |count: &usize| {
            let bucket = before * buckets / (sampled + 1);
            before += count;
            bucket as u16
        };
        Dealer { rows, packing, bucket_of: counts.iter().map(bucket).collect(), shift, buckets }
    }

    /// Calls `visit` with the place of each of some chunks, and the number and bucket of its rows.
    #[inline(always)]
    fn each_chunk(&self, chunks: &Range<usize>, mut visit: impl FnMut(usize, &[(u32, u16)])) {
        let mut dealt = Vec::new();
        for chunk in chunks.clone() {
            dealt.resize(self.rows.chunks[chunk].len(), (0, 0));
            self.number(&self.rows.chunks[chunk], &mut dealt);
            visit(chunk, &dealt);
        }
    }

    /// In a loop of its own, where no row waits for the last one's bucket to be written to.
    #[inline(never)]
    fn number(&self, chunk: &Chunk, dealt: &mut [(u32, u16)]) {
        let (packing, bucket_of, shift) = (self.packing, &self.bucket_of[..], self.shift);
        let deal = |window: &[u8; WINDOW]| {
            let number = packing.number(window);
            (number, bucket_of[(number >> shift) as usize])
        };
        let keys = &chunk.keys;
        match keys
            .uncut_windows(packing.depth)
            .filter(|_| packing.ignores_bytes_after(keys.longest()))
        {
            Some(windows) => {
                dealt.iter_mut().zip(windows).for_each(|(slot, window)| *slot = deal(window))
            }
            None => {
                for (position, slot) in dealt.iter_mut().enumerate() {
                    *slot = deal(&keys.window(position, packing.depth).to_le_bytes());
                }
            }
        }
    }

    /// Fills `rest` bucket by bucket, each in the order of reading. Returns their sizes.
    fn deal(&self, mut rest: Bucket) -> Vec<usize> {
        let chunks = self.rows.chunks.len();
        let tasks = (4 * rayon::current_num_threads()).min(self.buckets);
        let shares: Vec<Range<usize>> =
            (0..tasks).map(|task| chunks * task / tasks..chunks * (task + 1) / tasks).collect();
        let counts: Vec<Vec<usize>> = shares.par_iter().map(|share| self.count(share)).collect();

        let mut slots = Vec::from_iter(shares.iter().map(|_| Vec::new()));
        for bucket in 0..self.buckets {
            for (own, counts) in slots.iter_mut().zip(&counts) {
                own.push(rest.take_first(counts[bucket]));
            }
        }
        slots.into_par_iter().zip(&shares).for_each(|(slots, share)| self.fill(share, slots));
        (0..self.buckets).map(|bucket| counts.iter().map(|own| own[bucket]).sum()).collect()
    }

    #[inline(never)]
    fn count(&self, chunks: &Range<usize>) -> Vec<usize> {
        let mut counts = vec![0; self.buckets];
        self.each_chunk(chunks, |_, dealt| {
            dealt.iter().for_each(|&(_, bucket)| counts[usize::from(bucket)] += 1)
        });
        counts
    }

    #[inline(never)]
    fn fill(&self, chunks: &Range<usize>, mut slots: Vec<Bucket>) {
        let mut filled = vec![0_u32; slots.len()];
        self.each_chunk(chunks, |chunk, dealt| {
            for (position, &(number, bucket)) in dealt.iter().enumerate() {
                let bucket = usize::from(bucket);
                let (own, at) = (&mut slots[bucket], filled[bucket] as usize);
                prefetch_index(&*own.rows, at + 16);
                prefetch_index(&*own.numbers, at + 16);
                (own.rows[at], own.numbers[at]) = (RowId::new(chunk, position), number);
                filled[bucket] += 1;
            }
        });
    }
}

/// Room to sort a bucket in, used again for the next.
#[derive(Default)]
struct Room {
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    ends: Vec<u32>,
}

impl Room {
    /// Sorts entries that are in order of id, by as few digits as tell them apart.
    #[inline(never)]
    fn sorted(&mut self, bucket: &Bucket) -> &mut [Entry] {
        let (numbers, count) = (bucket.numbers.iter().copied(), bucket.rows.len());
        let (lowest, highest) =
            numbers.clone().fold((u32::MAX, 0), |(low, high), own| (low.min(own), high.max(own)));
        self.entries.clear();
        let entry = |(number, row): (u32, &RowId)| entry_of(number - lowest, *row);
        self.entries.extend(numbers.zip(bucket.rows.iter()).map(entry));
        if count < 256 {
            self.entries.sort_unstable();
            return &mut self.entries;
        }
        // A digit with many more values than there are entries costs more to count than it saves.
        let bits = 32 - (highest - lowest).leading_zeros();
        let passes = bits.div_ceil((count.ilog2() + 2).min(14));
        let width = bits.div_ceil(passes.max(1));
        (0..passes).for_each(|pass| self.sort_by_digit(32 + pass * width, width));
        &mut self.entries
    }

    /// A counting sort.
    fn sort_by_digit(&mut self, shift: u32, width: u32) {
        let Room { entries, spare, ends } = self;
        let digit = |entry: Entry| (entry >> shift) as usize & ((1 << width) - 1);
        ends.clear();
        ends.resize(1 << width, 0);
        spare.resize(entries.len(), 0);
        entries.iter().for_each(|&entry| ends[digit(entry)] += 1);
        let mut start = 0;
        for end in ends.iter_mut() {
            start += std::mem::replace(end, start);
        }
        for &entry in entries.iter() {
            let slot = &mut ends[digit(entry)];
            spare[*slot as usize] = entry;
            *slot += 1;
        }
        std::mem::swap(entries, spare);
    }
}

/// Finishes sorted entries: orders each tie by the rest of its keys, and marks each key's first
/// row.
fn settle(rows: &Rows, entries: &mut [Entry], unread: Option<usize>) {
    let Some(depth) = unread else {
        let mut previous = entries.first().map_or(0, |first| !first);
        for entry in entries {
            let is_first = !ties(&std::mem::replace(&mut previous, *entry), entry);
            *entry = (*entry % FIRST) + FIRST * u64::from(is_first);
        }
        return;
    };
    if entries.len() >= MANY {
        return entries.par_chunk_by_mut(ties).for_each(|tie| refine(rows, tie, depth));
    }
    // Keys are asked for a few hundred at a time, so that they are still in the cache when used.
    let mut rest = entries;
    while !rest.is_empty() {
        let last = rest[rest.len().min(256) - 1];
        let length = rest.partition_point(|entry| entry >> 32 <= last >> 32);
        let lot = rest.split_off_mut(..length).unwrap_or_default();
        let tied = lot.chunk_by(ties).filter(|tie| tie.len() > 1).flatten();
        rows.warm_keys(tied.map(|&entry| id(entry)));
        lot.chunk_by_mut(ties).for_each(|tie| refine(rows, tie, depth));
    }
}

/// Sorts rows whose keys agree before `depth`.
fn refine(rows: &Rows, entries: &mut [Entry], depth: usize) {
    // Keys that peel off a few at a time would otherwise recurse once per window.
    if entries.len() <= FEW || depth > 64 * WINDOW {
        return compare(rows, entries, depth);
    }
    let packing = Packing::from_depth(depth, |at| survey(rows, entries, at));
    for entry in entries.iter_mut() {
        *entry = entry_of(
            packing.number(&window_of(rows, *entry, packing.depth).to_le_bytes()),
            id(*entry),
        );
    }
    if entries.len() >= MANY {
        entries.par_sort_unstable()
    } else {
        entries.sort_unstable()
    }
    settle(rows, entries, packing.unread);
}

/// Sorts a few rows, which are mostly one key's, by their next four bytes and then by all.
fn compare(rows: &Rows, entries: &mut [Entry], depth: usize) {
    let key = |entry: &Entry| rows.key(id(*entry));
    let mark = |same: &mut [Entry]| {
        same.iter_mut().for_each(|entry| *entry %= FIRST);
        same[0] += FIRST;
    };
    let is_one_key = |tie: &[Entry]| {
        let first = key(&tie[0]);
        tie[1..].iter().all(|entry| key(entry) == first)
    };
    if entries.len() == 1 || is_one_key(entries) {
        return mark(entries);
    }
    for entry in entries.iter_mut() {
        *entry = entry_of((window_of(rows, *entry, depth) as u32).swap_bytes(), id(*entry));
    }
    entries.sort_unstable();
    for tie in entries.chunk_by_mut(ties) {
        if is_one_key(tie) {
            mark(tie);
        } else {
            tie.sort_by_key(key);
            tie.chunk_by_mut(|a, b| key(a) == key(b)).for_each(mark);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{Facts, Keys, Origin, PackedRow};

    fn rows_with(keys: &[Vec<u8>]) -> Rows {
        let chunk = |keys: &[Vec<u8>]| {
            let mut end = 0;
            let span = |key: &Vec<u8>| {
                end += key.len() as u32;
                end - key.len() as u32..end
            };
            Chunk {
                packed: vec![PackedRow { digest: 0, facts: Facts::default() }; keys.len() + 1]
                    .into(),
                keys: Keys::copied(&keys.concat(), &keys.iter().map(span).collect::<Vec<_>>()),
                origin: Origin::History,
                tail: 0,
                lines_per_row: 0,
                held: None,
                times: Default::default(),
                file: "".into(),
                lines_before: 0,
                lines: Vec::new(),
                original: None,
            }
        };
        Rows { chunks: keys.chunks(1500).map(chunk).collect() }
    }

    #[test]
    fn any_keys_sort_as_their_bytes_do_and_keep_their_rows_in_order() {
        for seed in 0..60 {
            let mut random = fastrand::Rng::with_seed(seed);
            let prefix = "p".repeat([0, 3, 9, 15, 16, 40][random.usize(..6)]);
            let letters: &[u8] = [&b"01"[..], b"0123456789", b"\x01a\xfe\xff"][random.usize(..3)];
            let longest = [1, 3, 8, 9, 20][random.usize(..5)];
            let shortest = if random.bool() { longest } else { 0 };
            let count = [0, 1, 90, 3000, 30_000][random.usize(..5)];
            let key = |_| {
                let length = random.usize(shortest..=longest);
                let own = (0..length).map(|_| letters[random.usize(..letters.len())]);
                prefix.bytes().chain(own).collect()
            };
            let rows = rows_with(&(0..count).map(key).collect::<Vec<_>>());
            let (order, starts) = by_key(&rows);
            let mut expected: Vec<RowId> =
                (0..count).map(|at| RowId::new(at / 1500, at % 1500)).collect();
            expected.sort_by_key(|row| rows.key(*row));
            let groups = expected.chunk_by(|a, b| rows.key(*a) == rows.key(*b));
            let sizes = starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize);
            assert!(order == expected && sizes.eq(groups.map(<[RowId]>::len)), "seed {seed}");
        }
    }
}

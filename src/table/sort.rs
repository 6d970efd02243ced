//! Sorts rows by key, and seldom compares two keys.
//!
//! Within a window of key bytes, only the bits that vary from row to row are kept, packed above the
//! row's id in one integer. Sorting those integers sorts the rows, and keeps the rows of a key in
//! the order they were read. Rows that tie go round again on the next window, so long shared
//! prefixes and UUIDs need no code of their own.

use rayon::prelude::*;

use super::key_list::WINDOW;
use super::{Chunk, RowId, Rows};

/// Rows are first dealt into buckets of about this many, which are sorted within a core's cache.
const BUCKET_ROWS: usize = 4096;
/// More buckets than this cost more to deal into than they save.
const MOST_BUCKETS: usize = 2048;
/// Below this many rows, comparing whole keys is cheaper than another round.
const FEW: usize = 96;
const MANY: usize = 1 << 16;

/// A row's id in the low half. After sorting, the high half is 1 on each key's first row.
type Entry = u64;
const FIRST: Entry = 1 << 32;

/// The rows in key order, and where each key starts in them, followed by their number.
pub fn by_key(rows: &Rows) -> (Vec<RowId>, Vec<u32>) {
    let packing = Packing::from_depth(0, |depth| {
        let chunks = rows.chunks.par_iter().with_min_len(8);
        chunks.map(|chunk| Survey::of_chunk(chunk, depth)).reduce(Survey::default, Survey::join)
    });
    let total: usize = rows.chunks.iter().map(Chunk::len).sum();
    let dealer = Dealer::new(rows, &packing, total);

    let chunks_per_task = rows.chunks.len().div_ceil(2 * rayon::current_num_threads()).clamp(1, 32);
    let deal = |entries: &mut Vec<Entry>, (task, chunks): (usize, &[Chunk])| {
        entries.resize(chunks.iter().map(Chunk::len).sum(), 0);
        let mut rest = entries.as_mut_slice();
        for (number, chunk) in (task * chunks_per_task..).zip(chunks) {
            packing.pack_chunk(
                chunk,
                number,
                rest.split_off_mut(..chunk.len()).unwrap_or_default(),
            );
        }
        Buckets::of(entries, &dealer)
    };
    let tasks = rows.chunks.par_chunks(chunks_per_task).enumerate();
    let dealt: Vec<Buckets> = tasks.map_init(Vec::new, deal).collect();

    let mut order = vec![RowId::default(); total];
    let mut rest = order.as_mut_slice();
    let size = |bucket| dealt.iter().map(|part| part.get(bucket).len()).sum();
    let slots: Vec<_> = (0..dealer.buckets)
        .filter_map(|bucket| {
            Some((bucket, total - rest.len(), rest.split_off_mut(..size(bucket))?))
        })
        .filter(|(.., slot)| !slot.is_empty())
        .collect();
    let sort_bucket = |(entries, spare): &mut (Vec<Entry>, Vec<Entry>),
                       (bucket, base, slot): (usize, usize, &mut [RowId])| {
        entries.clear();
        dealt.iter().for_each(|part| entries.extend_from_slice(part.get(bucket)));
        sort_entries(entries, spare);
        settle(rows, entries, packing.unread());
        slot.iter_mut().zip(entries.iter()).for_each(|(slot, &entry)| *slot = id(entry));
        key_starts(entries, base as u32)
    };
    let mut starts: Vec<Vec<u32>> =
        slots.into_par_iter().map_init(Default::default, sort_bucket).collect();
    drop(dealt);
    starts.push(vec![total as u32]);
    (order, starts.concat())
}

/// The places, counted from `base`, of the settled entries that are a key's first.
fn key_starts(entries: &[Entry], base: u32) -> Vec<u32> {
    let (mut starts, mut keys) = (vec![0; entries.len() + 1], 0);
    for (position, entry) in (base..).zip(entries) {
        starts[keys] = position;
        keys += (entry >> 32) as usize;
    }
    starts[..keys].to_vec()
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

/// Which bits of a window are ever set and ever clear, and the length of the longest key.
#[derive(Clone, Copy, Default)]
struct Survey {
    set: u128,
    clear: u128,
    longest: usize,
}

impl Survey {
    fn of_chunk(chunk: &Chunk, depth: usize) -> Survey {
        let (mut set, mut always) = (0, u128::MAX);
        chunk.keys.each_window(depth, |_, window| (set, always) = (set | window, always & window));
        Survey { set, clear: !always, longest: chunk.keys.longest() }
    }

    fn of_entries(rows: &Rows, entries: &[Entry], depth: usize) -> Survey {
        let of_entry = |entry: &Entry| {
            let window = window_of(rows, *entry, depth);
            Survey { set: window, clear: !window, longest: rows.key(id(*entry)).0.len() }
        };
        entries.iter().map(of_entry).fold(Survey::default(), Survey::join)
    }

    fn join(self, other: Survey) -> Survey {
        Survey {
            set: self.set | other.set,
            clear: self.clear | other.clear,
            longest: self.longest.max(other.longest),
        }
    }
}

/// How the varying bits of a window's first bytes fit in an entry.
struct Packing {
    /// Some bytes of the window, and for each value of each, its varying bits in their place.
    bytes: [usize; 8],
    placed: [[u32; 256]; 8],
    /// Where the window begins in the keys.
    depth: usize,
    /// How far into the keys it accounts for.
    reach: usize,
    longest: usize,
}

impl Packing {
    /// For the first window, from `depth` on, in which keys differ early enough to fill an entry.
    fn from_depth(mut depth: usize, survey_at: impl Fn(usize) -> Survey) -> Packing {
        loop {
            let survey = survey_at(depth);
            let shared = (survey.set & survey.clear).trailing_zeros() as usize / 8;
            if shared <= WINDOW / 2 || survey.longest <= depth + WINDOW {
                return Packing::new(survey, depth);
            }
            depth += shared;
        }
    }

    fn new(survey: Survey, depth: usize) -> Packing {
        let (bytes, placed, longest) = ([0; 8], [[0; 256]; 8], survey.longest);
        let mut packing = Packing { bytes, placed, depth, reach: depth, longest };
        let (mut fields, mut bits) = (0, 0);
        for (byte, varying) in (survey.set & survey.clear).to_le_bytes().into_iter().enumerate() {
            let width = 8 - varying.leading_zeros();
            if width > 0 {
                if bits + width > 32 || fields == bytes.len() {
                    break;
                }
                bits += width;
                let place = |value: usize| (value as u32 % (1 << width)) << (32 - bits);
                (packing.bytes[fields], packing.placed[fields]) =
                    (byte, std::array::from_fn(place));
                fields += 1;
            }
            packing.reach += 1;
        }
        packing
    }

    #[inline(always)]
    fn entry(&self, window: u128, row: RowId) -> Entry {
        let (window, mut packed) = (window.to_le_bytes(), 0);
        for (byte, placed) in self.bytes.iter().zip(&self.placed) {
            packed |= placed[usize::from(window[byte % WINDOW])];
        }
        u64::from(packed) << 32 | u64::from(row.0)
    }

    #[inline(never)]
    fn pack_chunk(&self, chunk: &Chunk, number: usize, entries: &mut [Entry]) {
        chunk.keys.each_window(self.depth, |position, window| {
            entries[position] = self.entry(window, RowId::new(number, position));
        });
    }

    /// The depth at which keys that tie on this packing may still differ.
    fn unread(&self) -> Option<usize> {
        (self.longest > self.reach).then_some(self.reach)
    }
}

/// Gives each entry a bucket by its first bits. Few of their values occur in digits or hex, so a
/// sample says which to put together for buckets of even size.
struct Dealer {
    bucket_of: Vec<u16>,
    shift: u32,
    buckets: usize,
}

impl Dealer {
    fn new(rows: &Rows, packing: &Packing, total: usize) -> Dealer {
        let buckets = total.div_ceil(BUCKET_ROWS).clamp(1, MOST_BUCKETS);
        let bits = (buckets.ilog2() + 8).min(16);
        let (shift, stride) = (64 - bits, (total / buckets / 16).max(1));
        let mut counts = vec![0_usize; 1 << bits];
        for chunk in &rows.chunks {
            for position in (0..chunk.len()).step_by(stride) {
                let window = chunk.keys.window(position, packing.depth);
                counts[(packing.entry(window, RowId::default()) >> shift) as usize] += 1;
            }
        }
        let (sampled, mut before) = (counts.iter().sum::<usize>(), 0);
        let bucket = |count: &usize| {
            let bucket = before * buckets / (sampled + 1);
            before += count;
            bucket as u16
        };
        Dealer { bucket_of: counts.iter().map(bucket).collect(), shift, buckets }
    }

    #[inline(always)]
    fn bucket(&self, entry: Entry) -> usize {
        self.bucket_of[(entry >> self.shift) as usize].into()
    }
}

/// Entries grouped by bucket, in their old order within each.
struct Buckets {
    entries: Vec<Entry>,
    ends: Vec<u32>,
}

impl Buckets {
    #[inline(never)]
    fn of(entries: &[Entry], dealer: &Dealer) -> Buckets {
        let mut grouped =
            Buckets { entries: vec![0; entries.len()], ends: vec![0; dealer.buckets] };
        distribute(entries, &mut grouped.entries, &mut grouped.ends, |entry| dealer.bucket(entry));
        grouped
    }

    fn get(&self, bucket: usize) -> &[Entry] {
        let start = bucket.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start as usize..self.ends[bucket] as usize]
    }
}

/// A counting sort. `ends` starts as zeros and finishes as each bucket's end.
#[inline]
fn distribute(from: &[Entry], to: &mut [Entry], ends: &mut [u32], bucket: impl Fn(Entry) -> usize) {
    from.iter().for_each(|&entry| ends[bucket(entry)] += 1);
    let mut start = 0;
    for end in ends.iter_mut() {
        start += std::mem::replace(end, start);
    }
    for &entry in from {
        let slot = &mut ends[bucket(entry)];
        to[*slot as usize] = entry;
        *slot += 1;
    }
}

/// Sorts entries that are in order of id, by as few digits as tell them apart.
#[inline(never)]
fn sort_entries(entries: &mut Vec<Entry>, spare: &mut Vec<Entry>) {
    if entries.len() < 256 {
        return entries.sort_unstable();
    }
    let packed = entries.iter().map(|entry| (entry >> 32) as u32);
    let (lowest, highest, used) = packed
        .fold((u32::MAX, 0, 0), |(low, high, used), own| (low.min(own), high.max(own), used | own));
    let unused = used.trailing_zeros().min(31);
    let bits = 32 - ((highest - lowest) >> unused).leading_zeros();
    // A digit with many more values than there are entries costs more to count than it saves.
    let passes = bits.div_ceil((entries.len().ilog2() + 1).min(13));
    let width = bits.div_ceil(passes.max(1));
    spare.resize(entries.len(), 0);
    for shift in (0..passes).map(|pass| unused + pass * width) {
        let digit = |entry: Entry| ((entry >> 32) as u32 - lowest) >> shift & ((1 << width) - 1);
        distribute(entries, spare, &mut vec![0; 1 << width], |entry| digit(entry) as usize);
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
        rows.warm_keys(lot.iter().map(|&entry| id(entry)));
        lot.chunk_by_mut(ties).for_each(|tie| refine(rows, tie, depth));
    }
}

/// Sorts rows whose keys agree before `depth`.
fn refine(rows: &Rows, entries: &mut [Entry], depth: usize) {
    // Keys that peel off a few at a time would otherwise recurse once per window.
    if entries.len() <= FEW || depth > 64 * WINDOW {
        return compare(rows, entries, depth);
    }
    let packing = Box::new(Packing::from_depth(depth, |at| Survey::of_entries(rows, entries, at)));
    for entry in entries.iter_mut() {
        *entry = packing.entry(window_of(rows, *entry, packing.depth), id(*entry));
    }
    if entries.len() >= MANY {
        entries.par_sort_unstable()
    } else {
        entries.sort_unstable()
    }
    settle(rows, entries, packing.unread());
}

/// Sorts a few rows by their next four bytes as they stand. Rows that tie then are mostly one
/// key's.
fn compare(rows: &Rows, entries: &mut [Entry], depth: usize) {
    let key = |entry: &Entry| rows.key(id(*entry));
    let mark = |same: &mut [Entry]| {
        same.iter_mut().for_each(|entry| *entry %= FIRST);
        same[0] += FIRST;
    };
    for entry in entries.iter_mut() {
        *entry = u64::from((window_of(rows, *entry, depth) as u32).swap_bytes()) << 32
            | (*entry % FIRST);
    }
    entries.sort_unstable();
    for tie in entries.chunk_by_mut(ties) {
        let first = key(&tie[0]);
        if tie[1..].iter().all(|entry| key(entry) == first) {
            mark(tie);
        } else {
            tie.sort_by_key(key);
            tie.chunk_by_mut(|a, b| key(a) == key(b)).for_each(mark);
        }
    }
}

//! Sorts rows by key, and seldom compares two keys.
//!
//! Within a window of 16 key bytes, only the bits that vary from row to row are kept, packed
//! above the row's id in one integer. Sorting those integers sorts the rows, and keeps the rows
//! of a key in the order they were read. Rows that tie go round again on the next window, so
//! long shared prefixes and UUIDs need no code of their own.

use rayon::prelude::*;

use super::{Chunk, RowId, Rows};

const WINDOW: usize = 16;
const BUCKET_BITS: u32 = 11;
/// Below this many rows, comparing whole keys is cheaper than another round.
const FEW: usize = 96;
const MANY: usize = 1 << 16;

/// A row's id in the low half. After sorting, the high half is 1 on each key's first row.
type Entry = u64;
const FIRST: Entry = 1 << 32;

/// The rows in key order, and where each key starts in them, followed by their number.
pub fn by_key(rows: &Rows) -> (Vec<RowId>, Vec<u32>) {
    let survey = rows
        .chunks
        .par_iter()
        .map(|chunk| Survey::of(windows(chunk)))
        .reduce(Survey::default, Survey::join);
    let packing = survey.packing();
    let total: usize = rows.chunks.iter().map(Chunk::len).sum();
    let bucket_bits = BUCKET_BITS.min((total / 256).max(1).ilog2());
    let bucket = |entry: Entry| (entry >> 32 >> (32 - bucket_bits)) as usize;

    let chunks_per_task = rows.chunks.len().div_ceil(2 * rayon::current_num_threads()).clamp(1, 64);
    let scatter = |(task, chunks): (usize, &[Chunk])| {
        let mut entries = Vec::with_capacity(chunks.iter().map(Chunk::len).sum());
        for (number, chunk) in (task * chunks_per_task..).zip(chunks) {
            entries.extend(
                windows(chunk)
                    .enumerate()
                    .map(|(at, (window, _))| packing.entry(window, RowId::new(number, at))),
            );
        }
        Buckets::of(&entries, 1 << bucket_bits, bucket)
    };
    let scattered: Vec<Buckets> =
        rows.chunks.par_chunks(chunks_per_task).enumerate().map(scatter).collect();

    let mut order = vec![RowId::default(); total];
    let mut rest = order.as_mut_slice();
    let size = |bucket| scattered.iter().map(|part| part.get(bucket).len()).sum();
    let slots: Vec<_> = (0..1 << bucket_bits)
        .filter_map(|bucket| {
            Some((bucket, total - rest.len(), rest.split_off_mut(..size(bucket))?))
        })
        .filter(|(.., slot)| !slot.is_empty())
        .collect();
    let sort_bucket = |(entries, spare): &mut (Vec<Entry>, Vec<Entry>),
                       (bucket, base, slot): (usize, usize, &mut [RowId])| {
        entries.clear();
        scattered.iter().for_each(|part| entries.extend_from_slice(part.get(bucket)));
        sort_entries(entries, spare, bucket_bits..packing.bits);
        settle(rows, entries, packing.unread(0));
        slot.iter_mut().zip(entries.iter()).for_each(|(slot, &entry)| *slot = id(entry));
        let mut starts = vec![0; entries.len() + 1];
        let mut keys = 0;
        for (position, entry) in (base as u32..).zip(entries.iter()) {
            starts[keys] = position;
            keys += (entry >> 32) as usize;
        }
        starts[..keys].to_vec()
    };
    let mut starts: Vec<Vec<u32>> =
        slots.into_par_iter().map_init(Default::default, sort_bucket).collect();
    drop(scattered);
    starts.push(vec![total as u32]);
    (order, starts.concat())
}

fn id(entry: Entry) -> RowId {
    RowId(entry as u32)
}

fn ties(a: &Entry, b: &Entry) -> bool {
    a >> 32 == b >> 32
}

impl Chunk {
    fn len(&self) -> usize {
        self.rows.len()
    }
}

/// The bytes of the key that lies within `bounds`, from `depth` on and padded with zeros, and how
/// many it has left.
#[inline(always)]
fn window(chunk: &Chunk, bounds: &[u32], depth: usize) -> (u128, usize) {
    let (from, end) = ((bounds[0] as usize + depth).min(bounds[1] as usize), bounds[1] as usize);
    let bytes = chunk.keys.bytes[from..]
        .first_chunk::<WINDOW>()
        .copied()
        .unwrap_or_else(|| last_window(&chunk.keys.bytes[from..]));
    (u128::from_le_bytes(bytes) & WITHIN_KEY[(end - from).min(WINDOW)], end - from)
}

#[inline(always)]
fn window_of(rows: &Rows, entry: Entry, depth: usize) -> (u128, usize) {
    let (chunk, position) = rows.locate(id(entry));
    window(chunk, &chunk.keys.bounds[position..], depth)
}

#[cold]
fn last_window(bytes: &[u8]) -> [u8; WINDOW] {
    std::array::from_fn(|at| *bytes.get(at).unwrap_or(&0))
}

fn windows(chunk: &Chunk) -> impl Iterator<Item = (u128, usize)> {
    chunk.keys.bounds.windows(2).map(|bounds| window(chunk, bounds, 0))
}

/// For each length, the bits of a window that so many bytes fill.
const WITHIN_KEY: [u128; WINDOW + 1] = {
    let (mut masks, mut length) = ([u128::MAX; WINDOW + 1], 0);
    while length < WINDOW {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// Which bits of a window are ever set and ever clear.
#[derive(Clone, Copy, Default)]
struct Survey {
    set: u128,
    clear: u128,
    longest: usize,
}

impl Survey {
    fn of(windows: impl Iterator<Item = (u128, usize)>) -> Survey {
        windows
            .map(|(bits, longest)| Survey { set: bits, clear: !bits, longest })
            .fold(Survey::default(), Survey::join)
    }

    fn join(self, other: Survey) -> Survey {
        Survey {
            set: self.set | other.set,
            clear: self.clear | other.clear,
            longest: self.longest.max(other.longest),
        }
    }

    fn packing(self) -> Packing {
        let mut packing = Packing { fields: Vec::new(), bits: 0, bytes: 0, longest: self.longest };
        for varying in (self.set & self.clear).to_le_bytes() {
            let width = 8 - varying.leading_zeros();
            if packing.bits + width > 32 {
                break;
            }
            if width > 0 {
                packing.bits += width;
                let place = |byte: usize| (byte as u32 % (1 << width)) << (32 - packing.bits);
                packing.fields.push((packing.bytes, std::array::from_fn(place)));
            }
            packing.bytes += 1;
        }
        packing.fields.resize(packing.fields.len().next_multiple_of(4), (0, [0; 256]));
        packing
    }
}

/// How the varying bits of a window's first bytes fit in an entry.
struct Packing {
    /// A byte of the window, and for each of its values, its varying bits in their place.
    fields: Vec<(usize, [u32; 256])>,
    bits: u32,
    bytes: usize,
    longest: usize,
}

impl Packing {
    #[inline(always)]
    fn entry(&self, window: u128, row: RowId) -> Entry {
        let bytes = window.to_le_bytes();
        let bits = |(byte, placed): &(usize, [u32; 256])| placed[usize::from(bytes[byte % WINDOW])];
        let packed = self
            .fields
            .as_chunks()
            .0
            .iter()
            .fold(0, |packed, [a, b, c, d]| packed | bits(a) | bits(b) | bits(c) | bits(d));
        u64::from(packed) << 32 | u64::from(row.0)
    }

    /// The depth at which keys that tie on this packing may still differ.
    fn unread(&self, depth: usize) -> Option<usize> {
        (self.longest > self.bytes).then_some(depth + self.bytes)
    }
}

/// Entries grouped by bucket, in their old order within each.
struct Buckets {
    entries: Vec<Entry>,
    ends: Vec<u32>,
}

impl Buckets {
    fn of(entries: &[Entry], buckets: usize, bucket: impl Fn(Entry) -> usize) -> Buckets {
        let mut grouped = Buckets { entries: vec![0; entries.len()], ends: vec![0; buckets] };
        distribute(entries, &mut grouped.entries, &mut grouped.ends, bucket);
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

/// Sorts entries that are in order of id and differ only in `bits`, counted from the top.
fn sort_entries(entries: &mut Vec<Entry>, spare: &mut Vec<Entry>, bits: std::ops::Range<u32>) {
    if entries.len() < 256 {
        return entries.sort_unstable();
    }
    spare.resize(entries.len(), 0);
    for shift in (64 - bits.end..64 - bits.start).step_by(9) {
        distribute(entries, spare, &mut [0; 512], |entry| (entry >> shift) as usize % 512);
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
    rows.warm_keys(entries.iter().map(|&entry| id(entry)));
    entries.chunk_by_mut(ties).for_each(|tie| refine(rows, tie, depth));
}

/// Sorts rows whose keys agree before `depth`.
fn refine(rows: &Rows, entries: &mut [Entry], mut depth: usize) {
    // Keys that peel off a few at a time would otherwise recurse once per window.
    if entries.len() <= FEW || depth > 64 * WINDOW {
        return compare(rows, entries, depth);
    }
    loop {
        let window = |entry: &Entry| window_of(rows, *entry, depth);
        let packing = Survey::of(entries.iter().map(window)).packing();
        if let (0, Some(next)) = (packing.bits, packing.unread(depth)) {
            depth = next;
            continue;
        }
        entries.iter_mut().for_each(|entry| *entry = packing.entry(window(entry).0, id(*entry)));
        if entries.len() >= MANY {
            entries.par_sort_unstable()
        } else {
            entries.sort_unstable()
        }
        return settle(rows, entries, packing.unread(depth));
    }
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
        *entry = u64::from((window_of(rows, *entry, depth).0 as u32).swap_bytes()) << 32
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

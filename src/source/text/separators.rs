//! Finds the separators of CSV 64 bytes at a time, and whether its lines are records as they stand.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

/// The commas and newlines outside quotes.
#[derive(Default)]
pub struct Separators {
    /// Grown but never cleared, since a thread uses it for block after block.
    positions: Vec<u32>,
    count: usize,
    words: Vec<Word>,
    pub records: usize,
    /// Whether there is nothing but records, each on one line and quoted only where it must be.
    pub regular: bool,
}

/// A bit for each of 64 bytes.
#[derive(Clone, Copy, Default)]
struct Word {
    separators: u64,
    newlines: u64,
    quotes: u64,
}

/// Shifts a mask to the following byte, across words.
#[derive(Clone, Copy, Default)]
struct After(u64);

impl After {
    #[inline]
    fn shift(&mut self, mask: u64) -> u64 {
        mask << 1 | std::mem::replace(&mut self.0, mask >> 63)
    }
}

/// What is carried from word to word while quotes are about.
#[derive(Default)]
struct Quotes {
    inside: u64,
    closed: After,
    opened: After,
    plain_run: bool,
    closed_plain: After,
}

impl Quotes {
    #[inline]
    fn is_idle(&self) -> bool {
        self.inside | self.closed.0 == 0
    }

    /// The bytes within quotes, and the places where quoting is wrong or needless.
    #[inline(always)]
    fn read(&mut self, quotes: u64, separators: u64, field_starts: u64) -> (u64, u64) {
        let inside =
            [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift)
                ^ self.inside;
        self.inside = ((inside as i64) >> 63) as u64;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let after_closing = self.closed.shift(closing);
        let misplaced =
            (opening & !field_starts & !after_closing) | (after_closing & !separators & !quotes);
        // Adding a bit at the start of a run of plain bytes carries it to the byte after the run.
        let plain = inside & !quotes & !separators;
        let run_starts = self.opened.shift(opening & !after_closing) & plain;
        let (sum, carry) = plain.carrying_add(run_starts, self.plain_run);
        self.plain_run = carry;
        (inside, misplaced | (self.closed_plain.shift(sum & closing) & separators))
    }
}

impl Separators {
    pub fn positions(&self) -> &[u32] {
        &self.positions[..self.count]
    }

    /// Scans `text`, which must end in a newline.
    pub fn find(&mut self, text: &[u8]) {
        if self.positions.len() < text.len() + 128 {
            self.positions = vec![0; text.len() + 128];
        }
        dispatch!(Level::new(), simd => self.find_with(simd, text));
    }

    /// Inlined so that it is compiled for each processor's own instructions. Three short loops are
    /// faster than one that does it all.
    #[inline(always)]
    fn find_with<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let (whole, tail) = text.as_chunks::<64>();
        let last: [u8; 64] = std::array::from_fn(|at| *tail.get(at).unwrap_or(&b' '));
        let (mut unusual, mut any_quotes) = (mask8x64::splat(simd, false), 0);
        self.words.resize(whole.len() + 1, Word::default());
        for (index, word) in self.words.iter_mut().enumerate() {
            let bytes = u8x64::load_array_ref(simd, whole.get(index).unwrap_or(&last));
            word.newlines = bytes.simd_eq(b'\n').to_bitmask();
            word.separators = bytes.simd_eq(b',').to_bitmask() | word.newlines;
            word.quotes = bytes.simd_eq(b'"').to_bitmask();
            any_quotes |= word.quotes;
            unusual = unusual | bytes.simd_eq(b'\r') | bytes.simd_eq(b'\\') | bytes.simd_eq(0);
        }
        let is_well_quoted = any_quotes == 0 || clear_quoted(&mut self.words);
        self.regular = is_well_quoted && unusual.to_bitmask() == 0;

        let (mut count, mut records, positions) = (0, 0, self.positions.as_mut_slice());
        for (index, word) in self.words.iter().enumerate() {
            let (base, room) = (index as u32 * 64, &mut positions[count..count + 64]);
            if has_compress(simd) {
                write_compressed(simd, word.separators, base, room);
            } else {
                write_one_by_one(word.separators, base, room);
            }
            count += word.separators.count_ones() as usize;
            records += word.newlines.count_ones() as usize;
        }
        (self.count, self.records) = (count, records);
    }

    /// Whether every record has `width` fields.
    pub fn all_have(&self, width: usize, text: &[u8]) -> bool {
        let mut record_ends = self.positions().iter().skip(width - 1).step_by(width);
        self.count == self.records * width && record_ends.all(|&end| text[end as usize] == b'\n')
    }
}

/// Clears the separators that are within quotes. Returns whether every field is quoted as a
/// record's would be, and on one line.
#[inline(always)]
fn clear_quoted(words: &mut [Word]) -> bool {
    let (mut state, mut field_ended, mut irregular) = (Quotes::default(), After(1), 0);
    for word in words {
        let field_starts = field_ended.shift(word.separators);
        if word.quotes != 0 || !state.is_idle() {
            let (inside, miswritten) = state.read(word.quotes, word.separators, field_starts);
            irregular |= miswritten | (word.newlines & inside);
            word.separators &= !inside;
            word.newlines &= !inside;
        }
    }
    irregular | state.inside == 0
}

/// Whether the processor gathers the chosen bytes of a word in one instruction.
#[inline(always)]
fn has_compress<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx512(_) => true,
        _ => false,
    }
}

/// Writes the places of the bits that are set, counted from `base`, and may write more after them.
#[inline(always)]
fn write_compressed<S: Simd>(simd: S, bits: u64, base: u32, room: &mut [u32]) {
    let places =
        u8x64::from_fn(simd, |place| place as u8).compress(mask8x64::from_bitmask(simd, bits));
    let sixteens = places.as_array().as_chunks::<16>().0.iter().zip(room.as_chunks_mut::<16>().0);
    for (index, (places, room)) in sixteens.enumerate() {
        *room = places.map(|place| base + u32::from(place));
        if bits.count_ones() as usize <= 16 * (index + 1) {
            break;
        }
    }
}

/// The same. Writing eight at a time, needed or not, spares a mispredicted branch per word.
#[inline(always)]
fn write_one_by_one(mut bits: u64, base: u32, room: &mut [u32]) {
    for eight in room.as_chunks_mut::<8>().0 {
        for position in eight {
            *position = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::split::{Splitter, Syntax};
    use super::*;
    use crate::table::{Dialect, record};

    fn carefully(text: &[u8]) -> Option<Vec<u8>> {
        let syntax = Syntax::of(Dialect::CSV);
        let (mut splitter, mut out) = (Splitter::new(text, &syntax), Vec::new());
        while splitter.next_record(&mut out, &mut Vec::new()).ok()?.is_some() {
            out.push(b'\n');
        }
        Some(out)
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn both_ways_write_the_same_places(bits in any::<u64>(), more in any::<u64>(), base in 0..1000_u32) {
            for bits in [0, bits & more, bits, bits | more, u64::MAX] {
                let expected: Vec<u32> = (0..64).filter(|bit| bits >> bit & 1 == 1).map(|bit| base + bit).collect();
                let [mut compressed, mut one_by_one] = [[0; 64]; 2];
                dispatch!(Level::new(), simd => write_compressed(simd, bits, base, &mut compressed));
                write_one_by_one(bits, base, &mut one_by_one);
                prop_assert_eq!([&compressed[..expected.len()], &one_by_one[..expected.len()]], [&expected; 2]);
            }
        }

        #[test]
        fn both_paths_agree_with_the_csv_crate(
            text in r#"(([a-c中]{0,70}|"([a-c]{0,70}|[a,\n\r]|""){0,3}"|a"b|"a)[,,,\n]){0,12}x\n"#
        ) {
            let mut separators = Separators::default();
            separators.find(text.as_bytes());
            let records = carefully(text.as_bytes());
            if separators.regular {
                prop_assert_eq!(records.as_deref(), Some(text.as_bytes()));
            }
            let Some(records) = records else { return Ok(()) };
            separators.find(&records);
            prop_assert_eq!(separators.regular, !record::records(&records).any(|r| r.contains(&b'\n') || r.contains(&b'\r')));
            let mut from = 0;
            let ours: Vec<Vec<u8>> = separators.positions().iter().filter_map(|&end| {
                let start = std::mem::replace(&mut from, end as usize + 1);
                let is_blank_line = records[start] == b'\n' && (start == 0 || records[start - 1] == b'\n');
                (!is_blank_line).then(|| record::Field(&records[start..end as usize]).bytes().into_owned())
            }).collect();
            let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
            let theirs: Vec<Vec<u8>> = reader.into_byte_records().flat_map(|r| r.unwrap().iter().map(Vec::from).collect::<Vec<_>>()).collect();
            prop_assert_eq!(ours, theirs);
        }
    }
}

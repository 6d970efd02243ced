//! Takes a sample of a text file's rows, without splitting those that it leaves.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use rayon::prelude::*;

use super::TextFile;
use super::blocks::{BLOCK_BYTES, lines_within};
use super::fit::{self, BadRows};
use super::split::{Stop, Syntax};
use crate::source::Pick;
use crate::source::shape::Shape;
use crate::table::Quoting;

/// Long enough to hold whole chains where the file is in order of key.
const WINDOW_BYTES: u64 = 16 << 10;

impl TextFile {
    pub(super) fn pick(
        &self,
        pick: Pick,
        shape: &Shape,
        syntax: &Syntax,
    ) -> Result<Vec<Vec<u8>>, Stop> {
        let (body, size) = (self.preamble.len() as u64, self.content.len());
        let (stride, length) = match pick {
            Pick::First(rows) => (size.max(1), rows * self.bytes_per_row * 2),
            Pick::Spread(rows) if rows * self.bytes_per_row < size => {
                (size / (rows * self.bytes_per_row).div_ceil(WINDOW_BYTES).max(1) + 1, WINDOW_BYTES)
            }
            Pick::Spread(_) | Pick::All => (size.max(1), size),
            Pick::Ending { .. } => (BLOCK_BYTES, BLOCK_BYTES),
        };
        let reader = self.content.reader()?;
        let records = |start: u64| -> Result<Vec<u8>, Stop> {
            let text = lines_within(&reader, body, start..start + length.min(stride))
                .map_or_else(|_| Default::default(), |(text, _)| text);
            let chosen = if let Pick::Ending { ending, column } = pick {
                let field = column.and_then(|column| shape.take[column].field());
                lines_with(&text, ending, field, syntax)
            } else {
                None
            };
            Ok(fit::fit(chosen.as_deref().unwrap_or(&text), syntax, shape, BadRows::PassOver)?.text)
        };
        let starts: Vec<u64> = (body..size).step_by(stride as usize).collect();
        starts.into_par_iter().map(records).collect()
    }
}

/// The lines in which a field, or any if none is named, may end in `ending`. `None` if rows are
/// not lines here.
fn lines_with(text: &[u8], ending: &str, field: Option<usize>, syntax: &Syntax) -> Option<Vec<u8>> {
    // JSON may write any other character as an escape.
    if syntax.dialect.row_end == "\r"
        || (syntax.is_json_lines && !ending.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    {
        return None;
    }
    let has_quoting = matches!(syntax.dialect.quoting, Quoting::Doubled | Quoting::Backslash)
        && !syntax.is_json_lines;
    let (mut lines, mut reached) = (Vec::new(), 0);
    for at in dispatch!(Level::new(), simd => last_bytes(simd, text, ending.as_bytes())) {
        let is_last = !text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
        if at < reached || !is_last || !text[..=at].ends_with(ending.as_bytes()) {
            continue;
        }
        let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline + 1);
        if has_quoting && memchr::memchr_iter(b'"', &text[start..end]).count() % 2 == 1 {
            return None;
        }
        if field.is_none_or(|field| may_end_in(&text[start..at], field, syntax.dialect.delimiter)) {
            lines.extend_from_slice(&text[start..end]);
            reached = end;
        }
    }
    Some(lines)
}

/// Whether the start of a line may reach just into a field. Past a quote or an escape, delimiters
/// cannot simply be counted.
fn may_end_in(start: &[u8], field: usize, delimiter: u8) -> bool {
    let special = memchr::memchr3(b'"', b'\\', 0, start);
    let before = memchr::memchr_iter(delimiter, &start[..special.unwrap_or(start.len())]).count();
    before == field || (before < field && special.is_some())
}

/// Every place at which `ending` may have its last byte, with no more of a word or date after it.
/// Digits are everywhere, so the two bytes by which `memmem` searches would stop it at every row.
#[inline(always)]
fn last_bytes<S: Simd>(simd: S, text: &[u8], ending: &[u8]) -> Vec<usize> {
    // Where each of its last three bytes is in a window that has the last at its third place.
    let wanted = [0, 1, 2].map(|back: usize| back.min(ending.len() - 1));
    let wanted = wanted.map(|back| (2 - back, ending[ending.len() - 1 - back]));
    let (mut found, mut at) = ((0..text.len().min(2)).collect::<Vec<usize>>(), 0);
    while let Some(window) = text[at..].first_chunk::<67>() {
        let word = |from: usize| u8x64::from_slice(simd, &window[from..from + 64]);
        let [(a, first), (b, second), (c, third)] = wanted;
        let fits = word(a).simd_eq(first) & word(b).simd_eq(second) & word(c).simd_eq(third);
        let (next, letter) = (word(3), word(3) | 0x20);
        let is_last = (next.simd_lt(b'-') | next.simd_gt(b'9'))
            & (letter.simd_lt(b'a') | letter.simd_gt(b'z'));
        let mut bits = (fits & is_last).to_bitmask();
        while bits != 0 {
            found.push(at + 2 + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
        at += 64;
    }
    found.extend(at + 2..text.len());
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::table::{Dialect, record};

    proptest! {
        #[test]
        fn no_row_with_the_ending_is_passed_over(
            text in r#"((([01]{1,6}|"[01]{1,2},[01]{1,3}"),){2}[01]{1,4}\n){1,40}"#,
            ending in "[01]{1,4}",
            field in 0..3_usize,
        ) {
            let with_ending = |text: &[u8]| -> Vec<Vec<u8>> {
                let has_it = |row: &&[u8]| record::fields(row).nth(field).unwrap().bytes().ends_with(ending.as_bytes());
                record::records(text).filter(has_it).map(Vec::from).collect()
            };
            let lines = lines_with(text.as_bytes(), &ending, Some(field), &Syntax::of(Dialect::CSV));
            prop_assert_eq!(with_ending(&lines.unwrap()), with_ending(text.as_bytes()));
        }
    }
}

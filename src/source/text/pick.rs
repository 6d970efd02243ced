//! Takes a sample of a text file's rows, without splitting those that it leaves.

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
    pub(super) fn pick(&self, pick: Pick, shape: &Shape, syntax: &Syntax) -> Result<Vec<u8>, Stop> {
        let (body, size) = (self.preamble.len() as u64, self.content.len());
        let (stride, length) = match pick {
            Pick::First(rows) => (size.max(1), rows * self.bytes_per_row * 2),
            Pick::Spread(rows) if rows * self.bytes_per_row < size => {
                (size / (rows * self.bytes_per_row).div_ceil(WINDOW_BYTES).max(1) + 1, WINDOW_BYTES)
            }
            Pick::Spread(_) | Pick::All => (size.max(1), size),
            Pick::Ending(_) => (BLOCK_BYTES, BLOCK_BYTES),
        };
        let reader = self.content.reader()?;
        let records = |start: u64| -> Result<Vec<u8>, Stop> {
            let text = lines_within(&reader, body, start..start + length.min(stride))
                .map_or_else(|_| Default::default(), |(text, _)| text);
            let chosen = if let Pick::Ending(ending) = pick {
                lines_with(&text, ending, syntax)
            } else {
                None
            };
            Ok(fit::fit(chosen.as_deref().unwrap_or(&text), syntax, shape, BadRows::PassOver)?.text)
        };
        let starts: Vec<u64> = (body..size).step_by(stride as usize).collect();
        Ok(starts.into_par_iter().map(records).collect::<Result<Vec<_>, Stop>>()?.concat())
    }
}

/// The lines in which some value may end in `ending`. `None` if rows are not lines here.
fn lines_with(text: &[u8], ending: &str, syntax: &Syntax) -> Option<Vec<u8>> {
    // JSON may write any other character as an escape.
    if syntax.dialect.row_end == "\r"
        || (syntax.is_json_lines && !ending.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    {
        return None;
    }
    let has_quoting = matches!(syntax.dialect.quoting, Quoting::Doubled | Quoting::Backslash)
        && !syntax.is_json_lines;
    let (mut lines, mut reached) = (Vec::new(), 0);
    for at in Occurrences::of(ending.as_bytes(), text) {
        if at < reached || text.get(at + ending.len()).is_some_and(u8::is_ascii_alphanumeric) {
            continue;
        }
        let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        reached = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline + 1);
        let line = &text[start..reached];
        if has_quoting && memchr::memchr_iter(b'"', line).count() % 2 == 1 {
            return None;
        }
        lines.extend_from_slice(line);
    }
    Some(lines)
}

/// Every place where a text occurs, overlapping ones too: `00` ends `1000` at its second place.
struct Occurrences<'a> {
    finder: memchr::memmem::Finder<'a>,
    text: &'a [u8],
    from: usize,
}

impl<'a> Occurrences<'a> {
    fn of(needle: &'a [u8], text: &'a [u8]) -> Self {
        Occurrences { finder: memchr::memmem::Finder::new(needle), text, from: 0 }
    }
}

impl Iterator for Occurrences<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let at = self.from + self.finder.find(self.text.get(self.from..)?)?;
        self.from = at + 1;
        Some(at)
    }
}

//! Splits text in any dialect into records, a field at a time. The careful path.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::table::{Dialect, Quoting, record};
use crate::words::{Error, ErrorKind, source as say};

/// How a file's text is read, and which parts of that its first rows have left open.
#[derive(Clone, Debug)]
pub struct Syntax {
    pub dialect: Dialect,
    pub is_json_lines: bool,
    /// The header as a record; empty if there is none.
    pub header: Vec<u8>,
    /// Words that would show themselves to be this file's NULL.
    pub unseen_nulls: &'static [&'static str],
    /// Whether a quote could yet show that this file knows no quoting.
    pub has_unseen_quoting: bool,
}

impl Syntax {
    pub fn of(dialect: Dialect) -> Syntax {
        Syntax {
            dialect,
            is_json_lines: false,
            header: Vec::new(),
            unseen_nulls: &[],
            has_unseen_quoting: false,
        }
    }

    /// Whether these lines of the file may be records as they stand.
    pub fn lines_may_be_records(&self, text: &[u8]) -> bool {
        self.dialect.is_plain_csv()
            && !self.is_json_lines
            && !(self.has_unseen_quoting && text.contains(&b'"'))
    }
}

/// Why reading stopped.
#[derive(Debug)]
pub enum Stop {
    Failed(Error),
    /// The text ended within the quotes opened on this line.
    OpenQuote(u32),
    /// The text has something that the file's first rows did not prepare for.
    Unforeseen,
}

impl Stop {
    /// Whether no other syntax could help.
    pub fn is_final(&self) -> bool {
        matches!(self, Stop::Failed(error) if error.kind() != ErrorKind::Input)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

pub struct Splitter<'a> {
    text: &'a [u8],
    syntax: &'a Syntax,
    /// A bit for each byte at which a field stops being a plain copy, and one for the end of the
    /// text.
    stops: Vec<u64>,
    longest_null: usize,
    value: Vec<u8>,
    pub at: usize,
    /// Line ends passed so far.
    pub lines: u32,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8], syntax: &'a Syntax) -> Self {
        let stops = dispatch!(Level::new(), simd => stops(simd, text, syntax.dialect.delimiter));
        let nulls = syntax.unseen_nulls.iter().copied().chain(syntax.dialect.null.as_deref());
        Splitter {
            text,
            syntax,
            stops,
            longest_null: nulls.map(str::len).max().unwrap_or(0),
            value: Vec::new(),
            at: 0,
            lines: 0,
        }
    }

    /// Appends the next record to `out`, and sets `ends` to where its fields end there.
    /// Returns its line, or `None` at the end of the text.
    pub fn next_record(
        &mut self,
        out: &mut Vec<u8>,
        ends: &mut Vec<usize>,
    ) -> Result<Option<u32>, Stop> {
        if self.at >= self.text.len() {
            return Ok(None);
        }
        let line = self.lines + 1;
        ends.clear();
        loop {
            // Most fields are longer than any word for NULL and hold nothing special.
            let (start, end) = (self.at, self.plain_until(self.at));
            if end > start + self.longest_null
                && self.ends_field(end)
                && !self.syntax.dialect.spaces[0]
            {
                record::push_start_of(out, &self.text[start..], end - start);
                self.at = end;
            } else {
                self.field(out)?;
            }
            ends.push(out.len());
            if self.pass_separator() {
                return Ok(Some(line));
            }
            out.push(b',');
        }
    }

    /// Where the fields of the next row are in the text, quotes included.
    pub fn next_raw_fields(&mut self) -> Result<Option<Vec<Range<usize>>>, Stop> {
        let (mut fields, mut unused) = (Vec::new(), Vec::new());
        while self.at < self.text.len() || !fields.is_empty() {
            let start = self.at.min(self.text.len());
            self.field(&mut unused)?;
            fields.push(start..self.at.min(self.text.len()));
            if self.pass_separator() {
                return Ok(Some(fields));
            }
        }
        Ok(None)
    }

    /// Moves past the end of a field. Returns whether that ends its row too.
    #[inline(always)]
    fn pass_separator(&mut self) -> bool {
        let stop = self.text.get(self.at).copied();
        self.at += 1;
        if stop == Some(self.syntax.dialect.delimiter) {
            self.at +=
                usize::from(self.syntax.dialect.spaces[1] && self.text.get(self.at) == Some(&b' '));
            return false;
        }
        self.at += usize::from(stop == Some(b'\r') && self.text.get(self.at) == Some(&b'\n'));
        self.lines += 1;
        true
    }

    #[inline]
    fn ends_field(&self, at: usize) -> bool {
        self.text.get(at).is_none_or(|&byte| {
            byte == self.syntax.dialect.delimiter || byte == b'\n' || byte == b'\r'
        })
    }

    #[inline]
    fn plain_until(&self, from: usize) -> usize {
        let from = from.min(self.text.len());
        let (mut word, mut bits) = (from / 64, self.stops[from / 64] >> (from % 64) << (from % 64));
        while bits == 0 {
            word += 1;
            bits = self.stops[word];
        }
        word * 64 + bits.trailing_zeros() as usize
    }

    #[inline]
    fn field(&mut self, out: &mut Vec<u8>) -> Result<(), Stop> {
        let Dialect { quoting, null, spaces, .. } = &self.syntax.dialect;
        let start = self.at.min(self.text.len());
        match (self.text.get(start), quoting) {
            (Some(b'"'), _) if self.syntax.has_unseen_quoting => return Err(Stop::Unforeseen),
            (Some(b'"'), Quoting::Doubled | Quoting::Backslash) => return self.quoted(b'"', out),
            (Some(0), Quoting::Nul) => return self.quoted(0, out),
            _ => {}
        }
        self.at = self.plain_until(start);
        let is_plain = self.ends_field(self.at);
        while !self.ends_field(self.at) {
            let escapes_next = *quoting == Quoting::Escapes && self.text[self.at] == b'\\';
            if escapes_next && self.text.get(self.at + 1) == Some(&b'\n') {
                if self.at + 2 == self.text.len() {
                    return Err(Stop::OpenQuote(self.lines + 1));
                }
                self.lines += 1;
            }
            self.at =
                self.plain_until(self.at + 1 + usize::from(escapes_next)).min(self.text.len());
        }
        let raw = &self.text[start..self.at];
        // Spaces on both sides are there to line the columns up, so they may be many.
        let raw = if spaces[0] { raw.trim_ascii() } else { raw };
        if raw.len() <= self.longest_null {
            if raw == null.as_deref().unwrap_or("").as_bytes() {
                return Ok(());
            }
            if self.syntax.unseen_nulls.iter().any(|word| word.as_bytes() == raw) {
                return Err(Stop::Unforeseen);
            }
        }
        if !is_plain && self.syntax.has_unseen_quoting && self.syntax.dialect.delimiter == b'\t' {
            let (is_escaped, doubled) =
                (*quoting == Quoting::Escapes, doubled_backslashes(raw, DATABASE_ESCAPES));
            let contradicts = if is_escaped { doubled.is_none() } else { doubled > Some(0) };
            if contradicts {
                return Err(Stop::Unforeseen);
            }
        }
        if is_plain && !raw.is_empty() {
            out.extend_from_slice(raw);
        } else if *quoting == Quoting::Escapes {
            record::push(out, &unescape(raw));
        } else {
            record::push(out, raw);
        }
        Ok(())
    }

    fn quoted(&mut self, quote: u8, out: &mut Vec<u8>) -> Result<(), Stop> {
        let start = self.at + 1;
        let plain = self.plain_until(start);
        if plain > start && self.text.get(plain) == Some(&quote) && self.ends_field(plain + 1) {
            record::push_start_of(out, &self.text[start..], plain - start);
            self.at = plain + 1;
            return Ok(());
        }
        let (line, backslashes) =
            (self.lines + 1, self.syntax.dialect.quoting == Quoting::Backslash);

        self.value.clear();
        self.at = start;
        loop {
            let Some(&byte) = self.text.get(self.at) else {
                return Err(Stop::OpenQuote(line));
            };
            let next = self.text.get(self.at + 1).copied();
            self.at += 1;
            match next {
                Some(next)
                    if (byte == quote && next == quote)
                        || (backslashes && byte == b'\\' && matches!(next, b'"' | b'\\')) =>
                {
                    self.value.push(next);
                    self.at += 1;
                }
                _ if byte == quote => break,
                _ => {
                    self.lines += u32::from(byte == b'\n');
                    self.value.push(byte);
                }
            }
        }
        while !self.ends_field(self.at) && self.text[self.at] == b' ' {
            self.at += 1;
        }
        if self.ends_field(self.at) {
            // Where every field is quoted, `""` is all that can be written for NULL.
            if !(self.value.is_empty()
                && self.syntax.dialect.quote_all
                && self.syntax.dialect.null.is_none())
            {
                record::push(out, &self.value);
            }
            Ok(())
        } else {
            Err(say::unclosed_quote().on_line(line).into())
        }
    }
}

#[inline(always)]
fn stops<S: Simd>(simd: S, text: &[u8], delimiter: u8) -> Vec<u64> {
    let (words, tail) = text.as_chunks::<64>();
    let last: [u8; 64] = std::array::from_fn(|at| *tail.get(at).unwrap_or(&b'\n'));
    let mut stops = vec![0; words.len() + 1];
    for (bits, word) in stops.iter_mut().zip(words.iter().chain([&last])) {
        let word = u8x64::load_array_ref(simd, word);
        let ends = word.simd_eq(delimiter) | word.simd_eq(b'\n') | word.simd_eq(b'\r');
        *bits = (ends
            | word.simd_eq(b',')
            | word.simd_eq(b'"')
            | word.simd_eq(b'\\')
            | word.simd_eq(0))
        .to_bitmask();
    }
    stops
}

/// What follows a backslash in the text of PostgreSQL and of MySQL.
pub const DATABASE_ESCAPES: &[u8] = b"Ntnrbfv0\t";

/// How many `\\` the text has, if every other backslash comes before one of `escapes`.
pub fn doubled_backslashes(text: &[u8], escapes: &[u8]) -> Option<usize> {
    let (mut doubled, mut from) = (0, 0);
    while let Some(at) = memchr::memchr(b'\\', &text[from..]).map(|at| from + at) {
        match text.get(at + 1)? {
            b'\\' => doubled += 1,
            other if escapes.contains(other) => {}
            _ => return None,
        }
        from = at + 2;
    }
    Some(doubled)
}

fn unescape(raw: &[u8]) -> Vec<u8> {
    let mut bytes = raw.iter().copied();
    let mut value = Vec::with_capacity(raw.len());
    while let Some(byte) = bytes.next() {
        value.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            Some(b'b') => 8,
            Some(b'f') => 12,
            Some(b'v') => 11,
            Some(b'0') => 0,
            escaped => escaped.unwrap_or(byte),
        });
    }
    value
}

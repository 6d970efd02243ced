//! Splits text in any dialect into records, a field at a time. The careful path.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::habits::{Habit, Kind, Stop};
use crate::table::{Dialect, Quoting, record};
use crate::words::read as say;

/// A dialect, and which parts of it are still open to evidence.
#[derive(Clone, Debug)]
pub struct Syntax {
    pub dialect: Dialect,
    pub kind: Kind,
    /// Words that would show themselves to be this file's NULL.
    pub null_words: &'static [&'static str],
}

impl Syntax {
    /// Hive and its consoles write values as they are, so there a quote may be just a character.
    pub fn may_lack_quoting(&self) -> bool {
        let (delimiter, has_header) = self.kind;
        matches!(delimiter, b'\t' | 1) || (!has_header && self.dialect.null.is_some())
    }
}

pub struct Splitter<'a> {
    text: &'a [u8],
    syntax: &'a Syntax,
    /// A bit for each byte at which a field stops being a plain copy, and one for the end of the text.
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
        let nulls = syntax.null_words.iter().copied().chain(syntax.dialect.null.as_deref());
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
    pub fn next_record(&mut self, out: &mut Vec<u8>, ends: &mut Vec<usize>) -> Result<Option<u32>, Stop> {
        if self.at >= self.text.len() {
            return Ok(None);
        }
        let line = self.lines + 1;
        ends.clear();
        loop {
            // Most fields are longer than any word for NULL and hold nothing special.
            let (start, end) = (self.at, self.plain_until(self.at));
            if end > start + self.longest_null && self.ends_field(end) && !self.syntax.dialect.spaces[0] {
                record::push_start_of(out, &self.text[start..], end - start);
                self.at = end;
            } else {
                self.field(out)?;
            }
            ends.push(out.len());
            let stop = self.text.get(self.at).copied();
            self.at += 1;
            if stop != Some(self.syntax.dialect.delimiter) {
                self.at += usize::from(stop == Some(b'\r') && self.text.get(self.at) == Some(&b'\n'));
                self.lines += 1;
                return Ok(Some(line));
            }
            self.at += usize::from(self.syntax.dialect.spaces[1] && self.text.get(self.at) == Some(&b' '));
            out.push(b',');
        }
    }

    #[inline]
    fn ends_field(&self, at: usize) -> bool {
        self.text.get(at).is_none_or(|&byte| byte == self.syntax.dialect.delimiter || byte == b'\n' || byte == b'\r')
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

    fn learned(&self, habit: Habit) -> Stop {
        Stop::Learned(self.syntax.kind, habit)
    }

    #[inline]
    fn field(&mut self, out: &mut Vec<u8>) -> Result<(), Stop> {
        let Dialect { quoting, null, spaces, .. } = &self.syntax.dialect;
        let start = self.at.min(self.text.len());
        match (self.text.get(start), quoting) {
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
            self.at = self.plain_until(self.at + 1 + usize::from(escapes_next)).min(self.text.len());
        }
        let raw = &self.text[start..self.at];
        // Spaces on both sides are there to line the columns up, so they may be many.
        let raw = if spaces[0] { raw.trim_ascii() } else { raw };
        if raw.len() <= self.longest_null {
            if raw == null.as_deref().unwrap_or("").as_bytes() {
                return Ok(());
            }
            if let Some(word) = self.syntax.null_words.iter().find(|word| word.as_bytes() == raw) {
                return Err(self.learned(Habit::Null(word)));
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
        let (line, backslashes) = (self.lines + 1, self.syntax.dialect.quoting == Quoting::Backslash);
        let may_be_spark =
            |value: &[u8]| !backslashes && (value.ends_with(b"\\") || value.windows(2).any(|pair| pair == b"\\\""));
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
            if !(self.value.is_empty() && self.syntax.dialect.quote_all && self.syntax.dialect.null.is_none()) {
                record::push(out, &self.value);
            }
            Ok(())
        } else if may_be_spark(&self.value) {
            Err(self.learned(Habit::Quoting(Quoting::Backslash)))
        } else if self.syntax.may_lack_quoting() && self.lines < line {
            Err(self.learned(Habit::Quoting(Quoting::None)))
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
        *bits = (ends | word.simd_eq(b',') | word.simd_eq(b'"') | word.simd_eq(b'\\') | word.simd_eq(0)).to_bitmask();
    }
    stops
}

fn unescape(raw: &[u8]) -> Vec<u8> {
    let mut bytes = raw.iter().copied();
    let mut value = Vec::with_capacity(raw.len());
    while let Some(byte) = bytes.next() {
        value.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            escaped => escaped.unwrap_or(byte),
        });
    }
    value
}

//! The one form in which rows are held, whatever file they came from.
//!
//! A record is a line of UTF-8 CSV, quoted only where it must be. NULL is an empty field and the
//! empty string is `""`. Equal rows are therefore equal bytes, and most files are in this form
//! already, so reading them and writing results is mostly copying.

use std::borrow::Cow;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};

/// A field as it stands in a record, quotes included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field<'a>(pub &'a [u8]);

impl<'a> Field<'a> {
    pub fn is_null(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn hash(self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.0)
    }

    /// The value's bytes; none for NULL.
    #[inline]
    pub fn bytes(self) -> Cow<'a, [u8]> {
        let [b'"', inner @ .., b'"'] = self.0 else { return self.0.into() };
        if !inner.contains(&b'"') {
            return inner.into();
        }
        let mut second_quote = false;
        let keep = |byte: &u8| {
            second_quote = *byte == b'"' && !second_quote;
            *byte != b'"' || second_quote
        };
        inner.iter().copied().filter(keep).collect::<Vec<u8>>().into()
    }

    pub fn value(self) -> Option<Cow<'a, str>> {
        (!self.is_null()).then(|| match self.bytes() {
            Cow::Borrowed(bytes) => text(bytes),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        })
    }
}

/// Bytes as text, which they nearly always are already. Checking is far faster than mending.
#[inline]
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

/// Where the first `stop` outside quotes is, or the length of `text`.
#[inline]
fn end_of(text: &[u8], stop: u8) -> usize {
    let mut quoted = false;
    let is_end = |byte: &u8| {
        quoted ^= *byte == b'"';
        *byte == stop && !quoted
    };
    text.iter().position(is_end).unwrap_or(text.len())
}

/// The fields of one record.
pub fn fields(record: &[u8]) -> impl Iterator<Item = Field<'_>> + Clone {
    let mut rest = Some(record);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = end_of(text, b',');
        rest = text.get(end + 1..);
        Some(Field(&text[..end]))
    })
}

/// The length of the record at the start of `text`, without its newline.
#[inline]
pub fn length(text: &[u8]) -> usize {
    match memchr::memchr2(b'\n', b'"', text) {
        Some(at) if text[at] == b'"' => at + end_of(&text[at..], b'\n'),
        found => found.unwrap_or(text.len()),
    }
}

/// A record without so many of its last fields.
#[inline]
pub fn without_last(mut record: &[u8], fields: usize) -> &[u8] {
    if fields == 0 {
        return record;
    }
    // Two dates end most records, and one look at their bytes finds both commas.
    if let Some(last) = record.last_chunk::<32>() {
        let [commas, quotes] = places_of(*b",\"", last);
        let sought = (1..fields)
            .fold(commas, |rest, _| rest & (u32::MAX >> 1).unbounded_shr(rest.leading_zeros()));
        if sought != 0 && quotes >> sought.ilog2() == 0 {
            return &record[..record.len() - 32 + sought.ilog2() as usize];
        }
    }
    for _ in 0..fields {
        record = &record[..last_comma(record)];
    }
    record
}

/// For each of two bytes, a bit for each of its places.
#[inline(always)]
fn places_of([first, second]: [u8; 2], text: &[u8; 32]) -> [u32; 2] {
    dispatch!(Level::baseline(), simd => {
        let text = u8x32::from_slice(simd, text);
        [text.simd_eq(first).to_bitmask() as u32, text.simd_eq(second).to_bitmask() as u32]
    })
}

/// Where the last comma outside quotes is.
fn last_comma(record: &[u8]) -> usize {
    let mut quoted = false;
    let is_separator = |byte: &u8| {
        quoted ^= *byte == b'"';
        *byte == b',' && !quoted
    };
    record.iter().rposition(is_separator).unwrap_or(0)
}

/// The records of `text`, each of which ends in a newline there.
pub fn records(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (record, rest) = text.split_at(length(text));
        text = rest.get(1..)?;
        Some(record)
    })
}

/// Where each record of `text` begins, and last where they end.
pub fn bounds(text: &[u8]) -> Vec<usize> {
    let mut end = 0;
    let ends = records(text).map(|record| {
        end += record.len() + 1;
        end
    });
    std::iter::once(0).chain(ends).collect()
}

/// Appends a value as a field.
#[inline]
pub fn push(out: &mut Vec<u8>, value: &[u8]) {
    let special =
        value.iter().fold(false, |found, byte| found | matches!(byte, b',' | b'"' | b'\n' | b'\r'));
    if special || value.is_empty() {
        push_quoted(out, value, b"\"\"")
    } else {
        out.extend_from_slice(value)
    }
}

/// Appends the first `len` bytes of `from`. Copying a fixed 16 and cutting back needs no call.
#[inline(always)]
pub fn push_start_of(out: &mut Vec<u8>, from: &[u8], len: usize) {
    let end = out.len() + len;
    match from.first_chunk::<16>().filter(|_| len <= 16) {
        Some(sixteen) => out.extend_from_slice(sixteen),
        None => out.extend_from_slice(&from[..len]),
    }
    out.truncate(end);
}

/// Appends a value in quotes, with `quote` for each quote in it.
pub fn push_quoted(out: &mut Vec<u8>, value: &[u8], quote: &[u8]) {
    out.push(b'"');
    for (index, piece) in value.split(|byte| *byte == b'"').enumerate() {
        if index > 0 {
            out.extend_from_slice(quote);
        }
        out.extend_from_slice(piece);
    }
    out.push(b'"');
}

/// Appends a whole record with its newline.
pub fn push_record<T: AsRef<str>>(out: &mut Vec<u8>, values: impl IntoIterator<Item = Option<T>>) {
    for (index, value) in values.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        if let Some(value) = value {
            push(out, value.as_ref().as_bytes());
        }
    }
    out.push(b'\n');
}

/// The values of one record.
pub fn values(record: &[u8]) -> Vec<Option<String>> {
    fields(record).map(|field| field.value().map(Cow::into_owned)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_last_fields_are_cut_off_where_they_begin(
            values in prop::collection::vec("[a,\"]{0,3}|a{0,24}", 4..8),
            count in 0..4_usize,
        ) {
            let [mut whole, mut first] = [Vec::new(), Vec::new()];
            push_record(&mut whole, values.iter().map(Some));
            push_record(&mut first, values[..values.len() - count].iter().map(Some));
            prop_assert_eq!(without_last(whole.trim_ascii_end(), count), first.trim_ascii_end());
        }
    }
}

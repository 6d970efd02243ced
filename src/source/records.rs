//! Records whose separators have been found, so that any field is at hand.

use std::ops::Range;

use crate::table::record::Field;
use crate::table::{Chunk, Column, Facts, Keys, key};

/// A record and where its fields end.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    text: &'a [u8],
    pub start: usize,
    ends: &'a [u32],
}

impl<'a> Record<'a> {
    #[inline(always)]
    fn span(&self, columns: Range<usize>) -> Range<usize> {
        let from = columns
            .start
            .checked_sub(1)
            .map_or(self.start, |before| self.ends[before] as usize + 1);
        from..self.ends[columns.end - 1] as usize
    }

    #[inline(always)]
    pub fn fields(&self, columns: Range<usize>) -> &'a [u8] {
        &self.text[self.span(columns)]
    }

    #[inline(always)]
    pub fn field(&self, column: Column) -> Field<'a> {
        Field(self.fields(column.0..column.0 + 1))
    }

    /// All of it, with its newline.
    #[inline(always)]
    pub fn line(&self) -> &'a [u8] {
        &self.text[self.start..=self.ends[self.ends.len() - 1] as usize]
    }
}

/// Neighbouring records of a text.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub text: &'a [u8],
    /// Where the first begins in the text.
    pub start: usize,
    pub separators: &'a [u32],
    pub width: usize,
}

impl<'a> Records<'a> {
    pub fn len(self) -> usize {
        self.separators.len() / self.width
    }

    /// Where they are in the text.
    pub fn span(self) -> Range<usize> {
        self.start..self.separators.last().map_or(self.start, |last| *last as usize + 1)
    }

    /// Takes as many of the first as fit in a chunk, which is none if the first is too long.
    pub fn split_off_chunk(&mut self) -> Records<'a> {
        let fitting =
            self.separators.partition_point(|&at| at as usize + 1 - self.start < Facts::MOST_BYTES);
        let count = (fitting / self.width).min(Chunk::CAPACITY);
        let (separators, rest) = self.separators.split_at(count * self.width);
        let first = Records { separators, ..*self };
        (self.start, self.separators) = (first.span().end, rest);
        first
    }

    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Record<'a>> + Clone {
        let mut next = self.start;
        self.separators.chunks_exact(self.width).map(move |ends| Record {
            text: self.text,
            start: std::mem::replace(&mut next, ends[ends.len() - 1] as usize + 1),
            ends,
        })
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Record<'a> {
        let first = index * self.width;
        let start =
            first.checked_sub(1).map_or(self.start, |before| self.separators[before] as usize + 1);
        Record { text: self.text, start, ends: &self.separators[first..first + self.width] }
    }

    /// The last two fields of each, which in a stored row are its start and its end.
    #[inline(always)]
    pub fn intervals(self) -> impl ExactSizeIterator<Item = [Field<'a>; 2]> {
        self.separators.chunks_exact(self.width).map(move |ends| {
            let [values, start, end] =
                ends.last_chunk().map_or([0; 3], |last| last.map(|end| end as usize));
            [Field(&self.text[values + 1..start]), Field(&self.text[start + 1..end])]
        })
    }
}

/// Which columns make a record's key.
#[derive(Clone, Copy)]
pub struct KeyColumns<'a> {
    pub columns: &'a [Column],
    pub has_no_nul: bool,
}

impl KeyColumns<'_> {
    /// The keys of some records of `text`.
    #[inline(never)]
    pub fn keys<'r>(self, text: &[u8], records: impl Iterator<Item = Record<'r>> + Clone) -> Keys {
        // An unquoted field without NUL is its own key.
        if let ([column], true) = (self.columns, self.has_no_nul) {
            let mut are_plain = true;
            let span = |record: Record| {
                let span = record.span(column.0..column.0 + 1);
                are_plain &= !span.is_empty() & (text[span.start] != b'"');
                span.start as u32..span.end as u32
            };
            let spans: Vec<Range<u32>> = records.clone().map(span).collect();
            if are_plain {
                return Keys::copied(text, &spans);
            }
        }
        let mut encoded = Vec::new();
        let span = |record: Record| {
            let start = encoded.len() as u32;
            key::encode(&mut encoded, self.columns.iter().map(|&column| record.field(column)));
            start..encoded.len() as u32
        };
        let spans: Vec<Range<u32>> = records.map(span).collect();
        Keys::copied(&encoded, &spans)
    }
}

//! Records whose separators have been found, so that any field is at hand.

use std::ops::Range;

use super::cells::Cells;
use crate::table::record::Field;
use crate::table::{Chunk, Column, Facts, Keys};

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
    pub has_no_nul: bool,
}

impl<'a> Records<'a> {
    #[inline(always)]
    fn field_span(self, row: usize, column: Column) -> Range<usize> {
        let place = row * self.width + column.0;
        let start =
            place.checked_sub(1).map_or(self.start, |before| self.separators[before] as usize + 1);
        start..self.separators[place] as usize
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
}

impl<'a> Cells<'a> for Records<'a> {
    fn len(self) -> usize {
        self.separators.len() / self.width
    }

    #[inline(always)]
    fn field(self, row: usize, column: Column) -> Field<'a> {
        Field(&self.text[self.field_span(row, column)])
    }

    #[inline(always)]
    fn intervals(self) -> impl ExactSizeIterator<Item = [Field<'a>; 2]> {
        self.separators.chunks_exact(self.width).map(move |ends| {
            let [values, start, end] =
                ends.last_chunk().map_or([0; 3], |last| last.map(|end| end as usize));
            [Field(&self.text[values + 1..start]), Field(&self.text[start + 1..end])]
        })
    }

    fn written_end(self, row: usize) -> Vec<u8> {
        self.field(row, Column(self.width - 1)).0.to_vec()
    }

    #[inline(never)]
    fn keys(self, key: &[Column], rows: impl Iterator<Item = usize> + Clone) -> Keys {
        // An unquoted field without NUL is its own key.
        if let ([column], true) = (key, self.has_no_nul) {
            let mut are_plain = true;
            let span = |row: usize| {
                let span = self.field_span(row, *column);
                are_plain &= !span.is_empty() & (self.text[span.start] != b'"');
                span.start as u32..span.end as u32
            };
            let spans: Vec<Range<u32>> = rows.clone().map(span).collect();
            if are_plain {
                return Keys::copied(self.text, &spans);
            }
        }
        self.encoded_keys(key, rows)
    }
}

//! One column's values as fields, and records made of such columns.

use arrow::array::{Array, StringArray, StringViewArray};

use crate::table::Keys;
use crate::table::record::{self};

/// A text no longer than this is held in its view, after its length.
pub const INLINE_BYTES: usize = 12;

/// So many bytes are copied at once, and what is too much is then overwritten.
const WINDOW: usize = 16;

#[derive(Default)]
pub struct Fields {
    /// With a window's length to spare after the last.
    text: Vec<u8>,
    /// Where each begins, and last where they end.
    bounds: Vec<usize>,
}

impl Fields {
    /// `print` appends the field of a row that is not NULL.
    #[inline]
    pub fn printed(array: &dyn Array, mut print: impl FnMut(usize, &mut Vec<u8>)) -> Fields {
        let (mut text, mut bounds) =
            (Vec::with_capacity((array.len() + 1) * WINDOW), vec![0; array.len() + 1]);
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        for (row, end) in bounds[1..].iter_mut().enumerate() {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                print(row, &mut text);
            }
            *end = text.len();
        }
        text.extend([0; WINDOW]);
        Fields { text, bounds }
    }

    /// The same value in every row.
    pub fn repeated(value: Option<&str>, rows: usize) -> Fields {
        let mut field = Vec::new();
        value.into_iter().for_each(|value| record::push(&mut field, value.as_bytes()));
        let bounds = (0..=rows).map(|row| row * field.len()).collect();
        Fields { text: [&field.repeat(rows)[..], &[0; WINDOW]].concat(), bounds }
    }

    pub fn of_texts(array: &StringArray) -> Fields {
        let offsets = array.value_offsets();
        let (first, last) = (offsets[0] as usize, offsets[array.len()] as usize);
        let bounds = offsets.iter().map(|&offset| offset as usize - first).collect();
        let text = [&array.value_data()[first..last], &[0; WINDOW]].concat();
        Fields { text, bounds }.quoted_where_needed(array)
    }

    pub fn of_views(array: &StringViewArray) -> Fields {
        let mut bounds = vec![0; array.len() + 1];
        let mut end = 0;
        for (bound, length) in bounds[1..].iter_mut().zip(array.lengths()) {
            end += length as usize;
            *bound = end;
        }
        let mut text = vec![0; end + WINDOW];
        for (row, (view, &[start, end])) in
            array.views().iter().zip(bounds.array_windows()).enumerate()
        {
            if end - start <= INLINE_BYTES {
                text[start..start + WINDOW].copy_from_slice(&(view >> 32).to_le_bytes());
            } else {
                text[start..end].copy_from_slice(array.value(row).as_bytes());
            }
        }
        Fields { text, bounds }.quoted_where_needed(array)
    }

    /// Most columns of text need no quotes and have no NULL, and are their own fields.
    fn quoted_where_needed(self, array: &dyn Array) -> Fields {
        let needs_quotes =
            memchr::memchr3(b',', b'"', b'\n', &self.text).or(memchr::memchr(b'\r', &self.text));
        if needs_quotes.is_none() && !self.has_empty() && array.null_count() == 0 {
            return self;
        }
        Fields::printed(array, |row, out| record::push(out, self.get(row)))
    }

    fn has_empty(&self) -> bool {
        self.bounds.array_windows().fold(false, |any, [start, end]| any | (start == end))
    }

    /// The keys of some rows, if these fields are their own keys.
    pub fn as_keys(&self, rows: impl Iterator<Item = usize>) -> Option<Keys> {
        let fields = &self.text[..self.text.len() - WINDOW];
        if self.has_empty() || memchr::memchr2(b'"', 0, fields).is_some() {
            return None;
        }
        let span = |row: usize| self.bounds[row] as u32..self.bounds[row + 1] as u32;
        Some(Keys::copied(&self.text, &rows.map(span).collect::<Vec<_>>()))
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.text[self.bounds[row]..self.bounds[row + 1]]
    }

    /// The records that have these columns.
    #[inline(never)]
    pub fn side_by_side(columns: &[&Fields], rows: usize) -> Vec<u8> {
        let size: usize = columns.iter().map(|column| column.bytes() + rows).sum();
        let (mut records, mut at) = (vec![0; size], 0);
        let mut columns: Vec<_> =
            columns.iter().map(|own| (&own.text[..], own.bounds.array_windows())).collect();
        for _ in 0..rows {
            for (text, bounds) in &mut columns {
                let &[start, end] = bounds.next().unwrap_or(&[0; 2]);
                let (from, room, length) = (&text[start..], &mut records[at..], end - start);
                match from.first_chunk::<WINDOW>().zip(room.first_chunk_mut()) {
                    Some((window, room)) if length < WINDOW => {
                        *room = *window;
                        room[length] = b',';
                    }
                    _ => {
                        room[..length].copy_from_slice(&from[..length]);
                        room[length] = b',';
                    }
                }
                at += length + 1;
            }
            records[at - 1] = b'\n';
        }
        records.truncate(at);
        records
    }
}

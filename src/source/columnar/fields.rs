//! One column's values as fields, and records made of such columns.

use arrow::array::{Array, StringArray};

use crate::table::record;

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

    pub fn nulls(rows: usize) -> Fields {
        Fields { text: vec![0; WINDOW], bounds: vec![0; rows + 1] }
    }

    /// Most columns of text need no quotes and have no NULL, and are their own fields.
    pub fn of_texts(array: &StringArray) -> Fields {
        let offsets = array.value_offsets();
        let (first, last) = (offsets[0] as usize, offsets[array.len()] as usize);
        let bytes = &array.value_data()[first..last];
        let needs_quotes =
            memchr::memchr3(b',', b'"', b'\n', bytes).or(memchr::memchr(b'\r', bytes));
        let has_empty = offsets.iter().zip(&offsets[1..]).fold(false, |any, (a, b)| any | (a == b));
        if needs_quotes.is_some() || has_empty || array.null_count() > 0 {
            return Fields::printed(array, |row, out| {
                record::push(out, array.value(row).as_bytes())
            });
        }
        let bounds = offsets.iter().map(|&offset| offset as usize - first).collect();
        Fields { text: [bytes, &[0; WINDOW]].concat(), bounds }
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

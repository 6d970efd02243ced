//! The keys of a chunk's rows, end to end.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::Key;

/// So many bytes of a key are copied or compared at once.
pub const WINDOW: usize = 16;

/// For each length, the bits of a window that so many bytes fill.
const WITHIN_KEY: [u128; WINDOW + 1] = {
    let (mut masks, mut length) = ([u128::MAX; WINDOW + 1], 0);
    while length < WINDOW {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// A window with zeros after its first `length` bytes.
#[inline(always)]
fn cut(window: [u8; WINDOW], length: usize) -> u128 {
    u128::from_le_bytes(window) & WITHIN_KEY[length.min(WINDOW)]
}

#[derive(Clone, Debug)]
pub struct Keys {
    /// With a window's length to spare after the last key.
    bytes: Vec<u8>,
    /// Where each begins, and last where they end. None are kept for keys of one length.
    bounds: Vec<u32>,
    longest: usize,
    count: usize,
}

impl Keys {
    /// Copies these parts of a text.
    #[inline]
    pub fn copied(text: &[u8], spans: &[Range<u32>]) -> Keys {
        let lengths = spans.iter().map(|span| span.end - span.start);
        let (total, longest) = (lengths.clone().sum::<u32>(), lengths.clone().max().unwrap_or(0));
        let (mut bytes, mut at) = (vec![0; total as usize + WINDOW], 0);
        let last_start = spans.iter().map(|span| span.start as usize).max().unwrap_or(0);
        if longest as usize <= WINDOW && last_start + WINDOW <= text.len() {
            // Copying a whole window needs no call. The next key overwrites what is too much.
            for span in spans {
                bytes[at..][..WINDOW].copy_from_slice(&text[span.start as usize..][..WINDOW]);
                at += (span.end - span.start) as usize;
            }
        } else {
            for span in spans {
                let key = &text[span.start as usize..span.end as usize];
                bytes[at..at + key.len()].copy_from_slice(key);
                at += key.len();
            }
        }
        let mut bounds = Vec::new();
        if total as usize != longest as usize * spans.len() {
            let mut end = 0;
            bounds.reserve_exact(spans.len() + 1);
            bounds.push(0);
            bounds.extend(lengths.map(|length| {
                end += length;
                end
            }));
        }
        Keys { bytes, bounds, longest: longest as usize, count: spans.len() }
    }

    /// The length that they all have, if they do.
    pub fn one_length(&self) -> Option<usize> {
        self.bounds.is_empty().then_some(self.longest)
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    /// All of them, with nothing between.
    pub fn joined(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - WINDOW]
    }

    #[inline(always)]
    fn span(&self, position: usize) -> Range<usize> {
        match self.bounds.get(position..position + 2) {
            Some(bounds) => bounds[0] as usize..bounds[1] as usize,
            None => position * self.longest..(position + 1) * self.longest,
        }
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> Key<'_> {
        Key(&self.bytes[self.span(position)])
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Key<'_>> + Clone {
        (0..self.count).map(|position| self.get(position))
    }

    /// A key's bytes from `depth` on, padded with zeros. The first is the lowest.
    #[inline(always)]
    pub fn window(&self, position: usize, depth: usize) -> u128 {
        let span = self.span(position);
        let from = span.end.min(span.start + depth);
        let bytes = self.bytes[from..].first_chunk().copied().unwrap_or_default();
        cut(bytes, span.end - from)
    }

    /// Each key's bytes from `depth` on, if all have one length and reach that far. Bytes of the
    /// next key may follow its own.
    #[inline(always)]
    pub fn uncut_windows(&self, depth: usize) -> Option<impl Iterator<Item = &[u8; WINDOW]>> {
        let length = self.one_length().filter(|length| *length > depth)?;
        Some(self.bytes[depth..].array_windows().step_by(length).take(self.count))
    }

    /// The bits of a window at `depth` that the longest key fills.
    pub fn within_longest(&self, depth: usize) -> u128 {
        cut([u8::MAX; WINDOW], self.longest.saturating_sub(depth))
    }

    /// Asks for what says where a key is, ahead of [`Keys::warm`].
    #[inline(always)]
    pub fn warm_bounds(&self, position: usize) {
        if !self.bounds.is_empty() {
            prefetch_index(&self.bounds, position);
        }
    }

    /// Asks for a key ahead of its use.
    #[inline(always)]
    pub fn warm(&self, position: usize) {
        let span = self.span(position);
        prefetch_index(&self.bytes, span.start);
        prefetch_index(&self.bytes, span.end);
    }
}

//! A key as bytes that sort as its parts do.

use super::record::{self, Field};

// UTF-8 has none of these, so no two keys share an encoding.
const NULL: u8 = 0xff;
const ESCAPED_NUL: u8 = 0xfe;
const SEPARATOR: u8 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key<'a>(pub &'a [u8]);

/// A mix of a key's first and last bytes. Keys that share one only make a load less narrow.
#[derive(Clone, Copy, Debug)]
pub struct RoughHash(pub u64);

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn rough_hash(self) -> RoughHash {
        let ends = self
            .0
            .first_chunk()
            .zip(self.0.last_chunk())
            .map(|(first, last)| (u64::from_le_bytes(*first), u64::from_le_bytes(*last)));
        let (first, last) = ends.unwrap_or_else(|| {
            (0, self.0.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)))
        });
        let product =
            u128::from(first ^ 0x9e37_79b9_7f4a_7c15) * u128::from(last ^ 0xc2b2_ae3d_27d4_eb4f);
        RoughHash(((product >> 64) as u64 ^ product as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    pub fn parts(self) -> Vec<Option<String>> {
        let text = |part: &[u8]| {
            let bytes: Vec<u8> =
                part.iter().map(|&byte| if byte == ESCAPED_NUL { 0 } else { byte }).collect();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        self.0
            .split(|byte| *byte == SEPARATOR)
            .map(|part| (part != [NULL]).then(|| text(part)))
            .collect()
    }

    /// Appends its parts as fields, each with a comma after it.
    #[inline]
    pub fn push_fields(self, out: &mut Vec<u8>) {
        for part in self.0.split(|byte| *byte == SEPARATOR) {
            if part != [NULL] {
                let start = out.len();
                record::push(out, part);
                out[start..].iter_mut().for_each(|byte| *byte *= u8::from(*byte != ESCAPED_NUL));
            }
            out.push(b',');
        }
    }

    /// The same for keys that differ only in one part.
    pub fn hash_without(self, part: usize) -> u64 {
        let parts = self.0.split(|byte| *byte == SEPARATOR).enumerate();
        let others = parts.filter(|(index, _)| *index != part);
        others.fold(0, |hash, (_, bytes)| xxhash_rust::xxh3::xxh3_64_with_seed(bytes, hash))
    }

    /// The parts with commas between, as `show` takes them.
    pub fn label(self) -> String {
        let parts = self.parts().into_iter().map(|part| part.unwrap_or_else(|| "NULL".into()));
        parts.collect::<Vec<_>>().join(",")
    }

    /// Whether every part is NULL, so that it names nothing.
    #[inline]
    pub fn is_null(self) -> bool {
        self.0.first() == Some(&NULL) && self.0.iter().all(|byte| matches!(*byte, NULL | SEPARATOR))
    }

    /// Whether any part is NULL, so that `=` never matches it.
    pub fn has_null(self) -> bool {
        self.0.contains(&NULL)
    }

    /// Whether two keys differ at most by the spaces around their parts and by leading zeros.
    #[inline]
    pub fn resembles(self, other: Key) -> bool {
        let last = |key: Key| key.0.trim_ascii_end().last().copied();
        last(self) == last(other) && self.bare_parts().eq(other.bare_parts())
    }

    fn bare_parts(self) -> impl Iterator<Item = &'a [u8]> {
        self.0.split(|byte| *byte == SEPARATOR).map(|part| {
            let part = part.trim_ascii();
            let zeros = part.iter().take_while(|byte| **byte == b'0').count();
            &part[zeros.min(part.len().saturating_sub(1))..]
        })
    }

    /// The key without the spaces around its parts or their leading zeros.
    pub fn bare(self, out: &mut Vec<u8>) {
        for part in self.bare_parts() {
            out.extend_from_slice(part);
            out.push(SEPARATOR);
        }
    }
}

/// The key that has these values.
pub fn of_values<'a>(values: impl Iterator<Item = Option<&'a str>>) -> Vec<u8> {
    let (mut fields, mut key) = (Vec::new(), Vec::new());
    record::push_record(&mut fields, values);
    encode(&mut key, record::fields(&fields[..fields.len() - 1]));
    key
}

/// Appends the key that has these parts.
#[inline]
pub fn encode<'a>(out: &mut Vec<u8>, parts: impl Iterator<Item = Field<'a>>) {
    for (index, part) in parts.enumerate() {
        if index > 0 {
            out.push(SEPARATOR);
        }
        if part.is_null() {
            out.push(NULL);
        } else {
            out.extend(part.bytes().iter().map(|&byte| if byte == 0 { ESCAPED_NUL } else { byte }));
        }
    }
}

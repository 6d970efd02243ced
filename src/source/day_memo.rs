//! Remembers the days that short texts stand for, since a column repeats the same few dates.

use crate::table::stamp::{self, FAR_FUTURE, Form};
use crate::table::{Day, DayCode};

const SLOT_BITS: u32 = 13;

/// A day and its code, which in the far future is the open end's.
#[derive(Clone, Copy)]
pub struct KnownDay {
    pub day: Day,
    pub code: DayCode,
}

/// The first and last eight bytes of a text of 8 to 16, which with its length are all of it.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Slot {
    ends: [u64; 2],
    len: usize,
    known: KnownDay,
}

pub struct DayMemo(Box<[Slot; 1 << SLOT_BITS]>);

impl Default for DayMemo {
    fn default() -> Self {
        let known = KnownDay { day: Day::LAST, code: DayCode::OPEN };
        DayMemo(Box::new([Slot { ends: [0; 2], len: 0, known }; 1 << SLOT_BITS]))
    }
}

impl DayMemo {
    /// The day, if `text` is plainly a date: one with no time, no offset and no doubt of its order.
    #[inline(always)]
    pub fn day(&mut self, text: &[u8]) -> Option<KnownDay> {
        let ends =
            [u64::from_le_bytes(*text.first_chunk()?), u64::from_le_bytes(*text.last_chunk()?)];
        let slot =
            &mut self.0[(ends[1].wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
        if (slot.ends[0] ^ ends[0]) | (slot.ends[1] ^ ends[1]) | (slot.len ^ text.len()) as u64 != 0
        {
            *slot = Slot { ends, len: text.len(), known: read(text)? };
        }
        Some(slot.known)
    }
}

#[cold]
fn read(text: &[u8]) -> Option<KnownDay> {
    let stamp = stamp::parse(Some(text).filter(|text| text.len() <= 16)?, Default::default())?;
    if stamp.form != Form::Plain || stamp.offset.is_some() || !stamp.wall.is_midnight() {
        return None;
    }
    let code = if stamp.wall >= FAR_FUTURE { DayCode::OPEN } else { DayCode::of(stamp.wall)? };
    Some(KnownDay { day: stamp.wall.day(), code })
}

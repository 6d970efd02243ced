//! Turns the first bytes in which keys differ into one number that sorts as they do.
//!
//! Each byte is a digit in a base of its own, as wide as the values seen at its place. So keys of
//! decimal digits get numbers with none unused between them, which one counting pass can sort.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::key_list::WINDOW;

/// So many bytes of a key at most go into its number.
const DIGITS: usize = 8;

/// The range of the bytes at each place of a window, and the length of the longest key.
#[derive(Clone, Copy)]
pub struct Survey {
    /// One less than the lowest byte but zero, which pads short keys and is counted apart.
    below: [u8; WINDOW],
    lowest: [u8; WINDOW],
    highest: [u8; WINDOW],
    pub longest: usize,
}

impl Default for Survey {
    fn default() -> Survey {
        Survey {
            below: [u8::MAX; WINDOW],
            lowest: [u8::MAX; WINDOW],
            highest: [0; WINDOW],
            longest: 0,
        }
    }
}

impl Survey {
    #[inline(always)]
    pub fn of(windows: impl Iterator<Item = u128>, longest: usize) -> Survey {
        dispatch!(Level::baseline(), simd => {
            let [mut below, mut lowest, mut highest] = [u8::MAX, u8::MAX, 0].map(|byte| u8x16::splat(simd, byte));
            for window in windows {
                let bytes = u8x16::from_slice(simd, &window.to_le_bytes());
                (below, lowest, highest) = (below.min(bytes - 1), lowest.min(bytes), highest.max(bytes));
            }
            Survey { below: below.into(), lowest: lowest.into(), highest: highest.into(), longest }
        })
    }

    pub fn join(mut self, other: Survey) -> Survey {
        for place in 0..WINDOW {
            self.below[place] = self.below[place].min(other.below[place]);
            self.lowest[place] = self.lowest[place].min(other.lowest[place]);
            self.highest[place] = self.highest[place].max(other.highest[place]);
        }
        Survey { longest: self.longest.max(other.longest), ..self }
    }

    /// A byte's rank among the values at its place.
    fn digit(&self, place: usize, byte: u8) -> u64 {
        let above = byte.saturating_sub(self.below[place]);
        u64::from(if self.lowest[place] == 0 { above } else { above.saturating_sub(1) })
    }

    fn base(&self, place: usize) -> u64 {
        self.digit(place, self.highest[place]) + 1
    }
}

pub struct Packing {
    /// For each byte from `depth` on, what each of its values adds to the number.
    worth: [[u32; 256]; DIGITS],
    pub depth: usize,
    /// How many numbers there can be.
    pub count: u64,
    /// The depth past which no byte counts.
    reach: usize,
    /// The depth at which keys with one number may still differ.
    pub unread: Option<usize>,
}

impl Packing {
    /// For keys that agree before `depth`. `survey_at` surveys their windows at a depth.
    pub fn from_depth(mut depth: usize, survey_at: impl Fn(usize) -> Survey) -> Box<Packing> {
        loop {
            let survey = survey_at(depth);
            let shared = (0..WINDOW).take_while(|&place| survey.base(place) == 1).count();
            if shared + DIGITS <= WINDOW || survey.longest <= depth + WINDOW {
                return Packing::new(&survey, depth, shared.min(WINDOW - DIGITS));
            }
            depth += shared;
        }
    }

    /// Of a window at `depth`, from its place `first` on.
    fn new(survey: &Survey, depth: usize, first: usize) -> Box<Packing> {
        let (mut count, mut digits) = (1, 0);
        while digits < DIGITS && count * survey.base(first + digits) <= 1 << 32 {
            count *= survey.base(first + digits);
            digits += 1;
        }
        let (mut worth, mut unit) = ([[0; 256]; DIGITS], count);
        for (place, worth) in (first..).zip(&mut worth[..digits]) {
            unit /= survey.base(place);
            for byte in survey.lowest[place]..=survey.highest[place] {
                worth[usize::from(byte)] = (survey.digit(place, byte) * unit) as u32;
            }
        }
        let reach = depth + first + digits;
        let unread = (survey.longest > reach).then_some(reach);
        Box::new(Packing {
            worth,
            depth: depth + first,
            count,
            reach: reach.min(survey.longest),
            unread,
        })
    }

    /// The number of a key, given its window at this packing's depth.
    #[inline(always)]
    pub fn number(&self, window: &[u8; WINDOW]) -> u32 {
        let worth = |(worth, byte): (&[u32; 256], &u8)| worth[usize::from(*byte)];
        self.worth.iter().zip(window).map(worth).sum()
    }

    /// Whether bytes past the end of a key of this length add nothing to its number.
    pub fn ignores_bytes_after(&self, length: usize) -> bool {
        length >= self.reach
    }
}

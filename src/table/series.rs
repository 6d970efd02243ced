//! A value for each day or each run, found without hashing.

use std::marker::PhantomData;

use super::Day;

/// Something that is counted one after another.
pub trait Ordinal: Copy {
    fn number(self) -> i32;
    fn from_number(number: i32) -> Self;
}

impl Ordinal for Day {
    fn number(self) -> i32 {
        self.0
    }

    fn from_number(number: i32) -> Day {
        Day(number)
    }
}

pub type ByDay<T> = Series<Day, T>;

#[derive(Clone, Debug)]
pub struct Series<K, T> {
    first: i32,
    values: Vec<T>,
    index: PhantomData<K>,
}

impl<K, T> Default for Series<K, T> {
    fn default() -> Self {
        Series { first: 0, values: Vec::new(), index: PhantomData }
    }
}

impl<K: Ordinal, T: Clone + Default> Series<K, T> {
    #[inline]
    pub fn get(&self, at: K) -> Option<&T> {
        self.values.get(at.number().wrapping_sub(self.first) as usize)
    }

    pub fn cloned(&self, at: K) -> T {
        self.get(at).cloned().unwrap_or_default()
    }

    #[inline(always)]
    pub fn entry(&mut self, at: K) -> &mut T {
        if self.get(at).is_none() {
            self.reach(at.number());
        }
        &mut self.values[(at.number() - self.first) as usize]
    }

    #[cold]
    fn reach(&mut self, number: i32) {
        if self.values.is_empty() {
            self.first = number;
        }
        if number < self.first {
            // Doubling keeps a table that is read from its newest day backwards linear.
            let more = ((self.first - number) as usize).max(self.values.len());
            self.values.splice(0..0, std::iter::repeat_n(T::default(), more));
            self.first -= more as i32;
        }
        self.values.resize(self.values.len().max((number - self.first) as usize + 1), T::default());
    }

    /// Everything in range, in order, including some that was never touched.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &T)> {
        self.values
            .iter()
            .enumerate()
            .map(|(index, value)| (K::from_number(self.first + index as i32), value))
    }

    pub fn absorb(mut self, other: &Self, add: impl Fn(&mut T, &T)) -> Self
    where
        T: PartialEq,
    {
        for (at, value) in other.iter().filter(|(_, value)| **value != T::default()) {
            add(self.entry(at), value);
        }
        self
    }
}

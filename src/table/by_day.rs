//! A value for each day, found without hashing.

use super::Day;

#[derive(Clone, Debug)]
pub struct ByDay<T> {
    first: Day,
    values: Vec<T>,
}

impl<T> Default for ByDay<T> {
    fn default() -> Self {
        ByDay { first: Day(0), values: Vec::new() }
    }
}

impl<T: Clone + Default> ByDay<T> {
    #[inline]
    pub fn get(&self, day: Day) -> Option<&T> {
        self.values.get((day - self.first) as usize)
    }

    pub fn cloned(&self, day: Day) -> T {
        self.get(day).cloned().unwrap_or_default()
    }

    #[inline(always)]
    pub fn entry(&mut self, day: Day) -> &mut T {
        if self.get(day).is_none() {
            self.reach(day);
        }
        &mut self.values[(day - self.first) as usize]
    }

    #[cold]
    fn reach(&mut self, day: Day) {
        if self.values.is_empty() {
            self.first = day;
        }
        if day < self.first {
            // Doubling keeps a table that is read from its newest day backwards linear.
            let more = ((self.first - day) as usize).max(self.values.len());
            self.values.splice(0..0, std::iter::repeat_n(T::default(), more));
            self.first = self.first - more as i32;
        }
        self.values.resize(self.values.len().max((day - self.first) as usize + 1), T::default());
    }

    /// Every day in range, in order, including some that were never touched.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Day, &T)> {
        self.values.iter().enumerate().map(|(index, value)| (self.first + index as i32, value))
    }

    pub fn absorb(mut self, other: &ByDay<T>, add: impl Fn(&mut T, &T)) -> ByDay<T>
    where
        T: PartialEq,
    {
        other.iter().filter(|(_, value)| **value != T::default()).for_each(|(day, value)| add(self.entry(day), value));
        self
    }
}

//! What a mistaken job does to a version's values. Rows are never rewritten to show it.

use super::Column;
use super::record::Field;

/// A column, and perhaps a second soon after it. It is this small so that a version stays so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed)]
pub struct ColumnPair {
    first: u16,
    distance: u8,
}

impl ColumnPair {
    /// `None` for more than two sorted columns, or two that are far apart.
    pub fn of(columns: &[Column]) -> Option<ColumnPair> {
        let (first, last) = (columns.first()?.0, columns.last()?.0);
        let distance = (last - first).try_into().ok().filter(|_| columns.len() <= 2)?;
        Some(ColumnPair { first: first.try_into().ok()?, distance })
    }

    pub fn columns(self) -> [Column; 2] {
        let first = usize::from(self.first);
        [Column(first), Column(first + usize::from(self.distance))]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Garble {
    #[default]
    None,
    Null(ColumnPair),
    Swapped(ColumnPair),
    /// A column keeps only so many characters.
    Cut(u16, u8),
    /// Its NULLs have the values of the row that replaced it.
    NullsFilled,
    /// There is no saying what these columns hold, so they are not compared.
    Anything(ColumnPair),
}

impl Garble {
    /// What becomes of a column's value, given the row's other values and its successor's.
    pub(super) fn apply<'a>(
        self,
        column: Column,
        value: Field<'a>,
        own: impl Fn(Column) -> Field<'a>,
        successors: impl Fn(Column) -> Field<'a>,
    ) -> Field<'a> {
        match self {
            Garble::Null(pair) if pair.columns().contains(&column) => Field::default(),
            Garble::Swapped(pair) => match pair.columns() {
                [first, second] if column == first => own(second),
                [first, second] if column == second => own(first),
                _ => value,
            },
            Garble::Cut(cut, length) if column.0 == usize::from(cut) => cut_to(value, length),
            Garble::NullsFilled if value.is_null() => successors(column),
            _ => value,
        }
    }

    pub fn columns(self) -> Vec<Column> {
        let mut columns = match self {
            Garble::Null(pair) | Garble::Swapped(pair) | Garble::Anything(pair) => {
                pair.columns().into()
            }
            Garble::Cut(column, _) => vec![Column(column.into())],
            Garble::None | Garble::NullsFilled => Vec::new(),
        };
        columns.dedup();
        columns
    }

    pub fn hides(self, column: Column) -> bool {
        matches!(self, Garble::Anything(pair) if pair.columns().contains(&column))
    }

    /// The same, with the true values where there is no saying.
    pub fn or_true_values(self) -> Garble {
        if matches!(self, Garble::Anything(_)) { Garble::None } else { self }
    }
}

/// A quoted field cannot be cut where it stands, and stays whole.
fn cut_to(value: Field, length: u8) -> Field {
    let text = str::from_utf8(value.0).ok().filter(|text| !text.starts_with('"'));
    let end = text.and_then(|text| text.char_indices().nth(length.into()));
    end.map_or(value, |(end, _)| Field(&value.0[..end]))
}

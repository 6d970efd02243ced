//! Where a file has each of the table's columns.

use crate::job::{DateReading, Expression};
use crate::table::Day;

/// Where a file has a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Take {
    Field(usize),
    /// Within a field that holds JSON.
    Json {
        field: usize,
        path: String,
    },
    /// The same for every row, as a folder's value is.
    Fixed(Option<String>),
    /// Nowhere, so it is NULL.
    Lacking,
}

impl Take {
    pub fn field(&self) -> Option<usize> {
        if let Take::Field(field) = self { Some(*field) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The fields that a row of the file should have.
    pub width: usize,
    pub take: Vec<Take>,
    /// The record's fields as expressions of what is taken; none if that is the record itself.
    pub computed: Vec<Expression>,
    pub dates: DateReading,
    /// The fields that hold dates, which give a shift away.
    pub dated: Vec<usize>,
    /// Whether rows that are all alike in having more fields may lose them.
    pub surplus_is_usual: bool,
    /// The partition's day; a history has none.
    pub day: Option<Day>,
}

impl Shape {
    /// The same file, giving these expressions of the columns that it takes now.
    pub fn computing(mut self, fields: &[Expression], dates: DateReading) -> Shape {
        let plain = |field: &Expression| match field {
            Expression::Column { index, .. } => Some(self.take[*index].clone()),
            Expression::Literal(text) => Some(Take::Fixed(text.clone())),
            _ => None,
        };
        if let Some(take) = fields.iter().map(plain).collect() {
            return Shape { take, ..self };
        }
        let mut needed = vec![Take::Lacking; self.take.len()];
        for index in fields.iter().flat_map(Expression::columns) {
            needed[index] = self.take[index].clone();
        }
        (self.take, self.computed, self.dates) = (needed, fields.to_vec(), dates);
        self
    }

    /// How many fields its records have.
    pub fn record_width(&self) -> usize {
        if self.computed.is_empty() { self.take.len() } else { self.computed.len() }
    }

    /// For each of so many fields, whether anything is taken from it.
    pub fn needed_fields(&self, width: usize) -> Vec<bool> {
        let mut is_needed = vec![false; width];
        for take in &self.take {
            if let Take::Field(field) | Take::Json { field, .. } = take {
                is_needed[*field] = true;
            }
        }
        is_needed
    }

    /// Whether each row gives one record, whose fields are its own or the same for all.
    pub fn only_copies(&self) -> bool {
        self.computed.is_empty() && self.take.iter().all(|take| !matches!(take, Take::Json { .. }))
    }

    pub fn takes_rows_whole(&self) -> bool {
        let is_in_place = |(index, take): (usize, &Take)| *take == Take::Field(index);
        self.computed.is_empty()
            && self.take.len() == self.width
            && self.take.iter().enumerate().all(is_in_place)
    }
}

/// The start of a row, to show with an error.
pub fn excerpt(text: &str) -> String {
    text.chars().take(100).collect()
}

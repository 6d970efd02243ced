//! The job: everything about how partitions become the history, and its form in flags and in
//! `lalian.toml`. No I/O.

mod choices;
mod column_settings;
mod describe;
mod expression;
pub mod functions;
pub mod parse;
mod record;
mod rules;
mod sample;
mod settings;
mod to_settings;
pub mod typed;

pub use column_settings::{ColumnSetting, GeneratedKind};
pub use expression::{DateReading, Expression, Respelling};
pub use functions::{Comparison, Function};
pub use record::{Extra, RecordPlan};
pub use rules::{Deletes, Feed, FirstStart, Rules, Runs, Starts, Unchanged};
pub use sample::Sample;
pub use settings::{FILE_NAME, Settings};

use crate::table::stamp::DateOrder;
use crate::table::{Column, Convention, Role, Schema};

/// One value for a table, whichever command opens it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    pub schema: Schema,
    pub convention: Convention,
    pub date_order: Option<DateOrder>,
    /// The names of the partitions' columns, to which rules and expressions refer.
    pub partition_columns: Vec<String>,
    /// How each value column is made from a partition's row, if it is.
    pub expressions: Vec<Option<Expression>>,
    pub rules: Rules,
}

impl Job {
    pub fn dates(&self) -> DateReading {
        DateReading { order: self.date_order, zone: self.convention.zone }
    }

    pub fn partition_column(&self, index: usize) -> Expression {
        Expression::column(&self.partition_columns, index)
    }

    pub fn expression(&self, column: Column) -> Option<&Expression> {
        self.expressions.get(column.0)?.as_ref()
    }

    /// The columns that are hashes of several of the partitions'.
    pub fn row_hashes(&self) -> Vec<Column> {
        let is_of_several = |made: &Expression| {
            let columns = made.columns();
            made.is_hash() && columns.iter().any(|column| *column != columns[0])
        };
        self.schema
            .columns()
            .filter(|column| self.expression(*column).is_some_and(is_of_several))
            .collect()
    }

    /// For each of the partitions' columns, whether some column of the history is made from it.
    pub fn stored_partition_columns(&self) -> Vec<bool> {
        let mut is_stored = vec![false; self.partition_columns.len()];
        for index in self.expressions.iter().flatten().flat_map(Expression::columns) {
            is_stored[index] = true;
        }
        is_stored
    }

    /// The partitions' columns that the job neither stores nor acts on.
    pub fn unused_partition_columns(&self) -> Vec<usize> {
        let mut is_used = self.stored_partition_columns();
        for role in self.schema.roles() {
            if let Role::Opaque { follows } = role
                && let Some(index) = self.partition_columns.iter().position(|name| name == follows)
            {
                is_used[index] = true;
            }
        }
        for index in RecordPlan::of(self).extras.iter().flat_map(|(_, extra)| extra.columns()) {
            is_used[index] = true;
        }
        (0..is_used.len()).filter(|&index| !is_used[index]).collect()
    }

    /// What a row equal to the open version does. `None` where a version that seems to repeat the
    /// one before may be a change in a column that is not compared.
    pub fn known_unchanged(&self) -> Option<Unchanged> {
        let unchanged = self.rules.unchanged;
        (unchanged == Unchanged::Skip || self.schema.not_compared().is_empty()).then_some(unchanged)
    }
}

/// A decision that the rows leave open. What is neither given nor assumed is proved.
#[derive(Clone, Debug)]
pub struct Assumption {
    pub about: Decision,
    /// A job that decides otherwise and fits the rows as well; none if there are too many to name.
    pub rival: Option<Job>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Key,
    Ends,
    Zone,
    Feed,
    Deletes,
    FirstStart,
    /// How a column is made.
    Column(Column),
}

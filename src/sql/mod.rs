//! SQL that runs the jobs in a warehouse and gives the rows that lalian gives. No I/O.

mod arriving;
mod dates;
mod expression;
mod facts;
mod quote;
mod refuse;
mod render;
mod reserved;
#[cfg(test)]
mod tests;

pub use dates::{DateFormat, DateType};
pub use quote::{Dialect, TableName};

use crate::job::{Expression, Feed, Unchanged};
use crate::query::When;
use crate::table::{Convention, Day, Schema};

/// One line of a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    pub phase: Option<Phase>,
}

/// A merge's script as far as its last phase, with plain names for the columns that it makes up.
pub fn for_teaching(mut lines: Vec<Line>) -> Vec<Line> {
    let first = lines.iter().position(|line| line.text == "WITH").unwrap_or(0);
    lines.truncate(lines.iter().rposition(|line| line.phase.is_some()).map_or(0, |last| last + 1));
    lines.drain(..first.min(lines.len()));
    lines.extend(
        [")", "SELECT * FROM new_rows;"].map(|text| Line { text: text.into(), phase: None }),
    );
    for line in &mut lines {
        for (own, plain) in
            [("lalian_row", "row_num"), ("lalian_rank", "row_rank"), ("lalian_", "is_")]
        {
            line.text = line.text.replace(own, plain);
        }
    }
    lines
}

/// The part of a merge that a line does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Join,
    Close,
    Append,
}

/// A zipper table as a warehouse holds it.
#[derive(Clone, Debug)]
pub struct Warehouse {
    pub dialect: Dialect,
    pub history: TableName,
    pub partitions: TableName,
    pub schema: Schema,
    pub convention: Convention,
    /// Other ends that open versions were seen to have; `None` is NULL.
    pub other_open_ends: Vec<Option<String>>,
    /// The type of the start and the end, if it was given.
    pub date_type: Option<DateType>,
    pub day_column: String,
    pub day_format: DateFormat,
    pub day_offset: i32,
    /// The column that dates each whole copy, and how it is spelled.
    pub copies: Option<(String, DateFormat)>,
    pub feed: Feed,
    pub unchanged: Unchanged,
    /// The columns by which the history is partitioned, other than that of its copies.
    pub folders: Vec<String>,
    /// Whether Spark would refuse to truncate the history.
    pub is_external: bool,
    /// The columns that are not copies of the partitions' columns of the same names.
    pub computed: Vec<(String, Expression)>,
    pub filter: Option<Expression>,
    /// A column and its values; none is any but NULL.
    pub deleted_when: Option<(String, Vec<String>)>,
    pub order_by: Option<String>,
    pub created: Option<String>,
}

/// What a script does. The days of `Init`, `Merge` and `Rollback` are the partition's, before any
/// offset.
#[derive(Clone, Debug)]
pub enum Script {
    Init { day: Day },
    Merge { day: Day, keep: Option<u16>, allow_gaps: bool, allow_deletes: bool },
    AsOf { when: When, copy: Option<Day> },
    Rollback { day: Day },
    Suspects(Export),
    Repair(Patch),
}

/// The rows of the keys that a repair mends, each with the values of the history's columns.
#[derive(Clone, Debug)]
pub struct Patch {
    pub rows: Vec<(Action, Vec<Option<String>>)>,
    pub keys: usize,
    pub copy: Option<Day>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Keep,
    Remove,
    Add,
}

/// Which keys `suspects` exports, and where to.
#[derive(Clone, Debug)]
pub struct Export {
    /// The history's path and the partitions', as the engine sees them.
    pub paths: [String; 2],
    pub limit: u32,
    /// Whether there are partitions to compare the history with.
    pub compares: bool,
    /// The first partition to compare.
    pub from: Option<Day>,
    /// The last day that the job should have merged.
    pub through: Option<Day>,
    pub copy: Option<Day>,
}

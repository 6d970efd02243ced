//! Finds the partitions' columns that hold a key's values, before any row has been paired.

use std::borrow::Cow;

use foldhash::HashSet;
use rayon::prelude::*;

use super::catalogue;
use crate::infer::Evidence;
use crate::infer::history_sample::HistorySample;
use crate::job::{Expression, Job, Settings};

use crate::table::{Column, NameIndex, Schema};
use crate::words::Result;

/// Of a sample in which most keys are on both sides, so many rows show which column has them.
const ROWS: usize = 256;

/// The partitions' columns with a column's own name, as `data.id` has that of `id`.
pub fn namesakes(name: &str, job: &Job, names: &NameIndex) -> Vec<usize> {
    if let Some(exact) = names.get(name) {
        return vec![exact];
    }
    let folded = Schema::fold(name);
    let is_namesake =
        |full: &String| full.rsplit_once('.').is_some_and(|(_, last)| Schema::fold(last) == folded);
    let mut found: Vec<usize> = (0..job.partition_columns.len())
        .filter(|&index| is_namesake(&job.partition_columns[index]))
        .collect();
    // A binlog also has what the row was before.
    found.sort_by_key(|&index| {
        job.partition_columns[index]
            .split('.')
            .any(|part| matches!(part, "old" | "before" | "source"))
    });
    found
}

/// For each of `columns`, the expression that gives its values from a partition's row, if any does.
pub fn join_columns(
    job: &Job,
    history: &HistorySample,
    evidence: &Evidence,
    columns: &[Column],
    settings: &Settings,
) -> Result<Vec<Option<Expression>>> {
    let (given, names) =
        (super::settings_by_column(job, settings)?, NameIndex::of(&job.partition_columns));
    let stored_names = NameIndex::of(&job.schema.values);
    let join = |&column: &Column| -> Result<Option<Expression>> {
        if given[column.0].from.is_some() || !evidence.has_partitions() {
            return super::given_source(column, &given, job, settings);
        }
        let namesake = namesakes(job.schema.name(column), job, &names)
            .first()
            .map(|&index| job.partition_column(index));
        let stored: HashSet<&str> = history.values(column).collect();
        // Rows were also sampled for having the ending in some other column, and say nothing here.
        let ending = evidence.ending_of(column).filter(|_| namesake.is_none());
        let overlap_in = |expression: &Expression, rows: usize| {
            let partitions = &evidence.partitions;
            let step = if ending.is_some() && expression.as_column().is_some() {
                1
            } else {
                partitions.len() / rows + 1
            };
            let values = partitions
                .rows()
                .step_by(step)
                .filter_map(|row| partitions.evaluate(expression, row, job.dates()));
            Overlap::of(
                values.filter(|value| value.ends_with(ending.unwrap_or(""))).take(rows).collect(),
                &stored,
            )
        };
        let overlap = |expression: &Expression| overlap_in(expression, ROWS);
        let own = namesake.as_ref().map_or(Overlap::default(), overlap);
        // Without a header, a name says only where the field stands.
        let is_positional = job.schema.name(column) == crate::table::names::numbered(column.0);
        if stored.is_empty()
            || own.is_most()
            || (own.shared > 0 && !is_positional && !own.may_be_improved(&stored))
        {
            return Ok(namesake);
        }
        let is_free = |index: &usize| {
            is_positional || stored_names.get(&job.partition_columns[*index]).is_none()
        };
        let others = (0..job.partition_columns.len())
            .filter(is_free)
            .map(|index| job.partition_column(index));
        let sources: Vec<Expression> = namesake
            .iter()
            .cloned()
            .chain(others.filter(|_| namesake.is_none() || is_positional))
            .collect();
        let best = |expressions: Vec<Expression>| {
            // What gives half of many stored values gives some in a few rows.
            let is_hopeful = |expression: &Expression| {
                stored.len() < ROWS || overlap_in(expression, ROWS / 12).shared > 0
            };
            let hopeful = expressions.into_iter().filter(is_hopeful);
            let measured = hopeful.map(|expression| (overlap(&expression), expression));
            measured
                .filter(|(found, _)| found.is_most() && found.shared > own.shared.max(1))
                .rev()
                .max_by_key(|(found, _)| found.shared)
        };
        let examples: Vec<&str> = history.values(column).take(64).collect();
        let recast = || {
            best(
                sources
                    .iter()
                    .take(32)
                    .flat_map(|source| catalogue::of_one_column(source, &examples, job.date_order))
                    .collect(),
            )
        };
        Ok(best(sources.clone()).or_else(recast).map(|(_, expression)| expression).or(namesake))
    };
    let joins: Vec<_> = columns.par_iter().map(join).collect();
    joins.into_iter().collect()
}

/// The different values that an expression gives, and how many of them the history has.
#[derive(Clone, Copy, Default)]
struct Overlap {
    distinct: usize,
    shared: usize,
    stored: usize,
}

impl Overlap {
    fn of(values: HashSet<Cow<str>>, stored: &HashSet<&str>) -> Overlap {
        Overlap {
            distinct: values.len(),
            shared: values.iter().filter(|value| stored.contains(&***value)).count(),
            stored: stored.len(),
        }
    }

    /// Some of a partition's keys are new, and some of the history's are not in it.
    fn is_most(&self) -> bool {
        self.shared > 0 && self.shared * 2 >= self.distinct.min(self.stored)
    }

    /// A key that the job puts in one letter case, or trims, may be so already in some rows.
    fn may_be_improved(&self, stored: &HashSet<&str>) -> bool {
        self.shared < self.distinct
            && stored.iter().any(|value| value.contains(char::is_alphabetic))
    }
}

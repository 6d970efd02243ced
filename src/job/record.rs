//! The record that a job makes of each row of a partition: the history's value columns, then
//! what the rules need to know of the row.

use super::{Expression, FirstStart, Job, Starts};
use crate::table::Column;

/// A field after the value columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    Filter,
    Delete,
    Order,
    Created,
    Day,
    Start,
    FirstLoadStart,
    FirstStart,
}

#[derive(Clone, Debug, Default)]
pub struct RecordPlan {
    /// An expression for each field; NULL for a column that the partitions do not supply.
    pub fields: Vec<Expression>,
    pub extras: Vec<(Extra, Expression)>,
}

impl RecordPlan {
    pub fn of(job: &Job) -> RecordPlan {
        let rules = &job.rules;
        let column = |index: Option<usize>| index.map(|index| job.partition_column(index));
        let of_row = |start: &Option<FirstStart>| match start {
            Some(FirstStart::Row(expression)) => Some(expression.clone()),
            _ => None,
        };
        let start = if let Starts::Row(start) = &rules.starts { Some(start.clone()) } else { None };
        let wanted = [
            (Extra::Filter, rules.filter.clone()),
            (Extra::Delete, column(rules.deletes.as_ref().map(|deletes| deletes.column))),
            (Extra::Order, column(rules.order_by)),
            (Extra::Created, column(rules.created)),
            (Extra::Day, column(rules.day_column)),
            (Extra::Start, start),
            (Extra::FirstLoadStart, of_row(&rules.first_load_start)),
            (Extra::FirstStart, of_row(&rules.first_start)),
        ];
        let values =
            job.expressions.iter().map(|made| made.clone().unwrap_or(Expression::Literal(None)));
        let mut plan = RecordPlan { fields: values.collect(), extras: Vec::new() };
        for (extra, expression) in wanted {
            let Some(expression) = expression else { continue };
            // A field that is there already is not added again, so that most files' rows stay as
            // they are.
            if !plan.fields.contains(&expression) {
                plan.fields.push(expression.clone());
            }
            plan.extras.push((extra, expression));
        }
        plan
    }

    /// Where the record has an extra, if the job needs it.
    pub fn column(&self, extra: Extra) -> Option<Column> {
        let (_, expression) = self.extras.iter().find(|(known, _)| *known == extra)?;
        self.fields.iter().position(|field| field == expression).map(Column)
    }
}

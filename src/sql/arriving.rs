//! The partitions under the history's names: what a job renames, computes and leaves out.

use super::Warehouse;
use crate::job::Expression;
use crate::table::Column;
use crate::words::{Result, sql as say};

impl Warehouse {
    /// The columns that the partitions fill.
    pub(super) fn fed(&self) -> Vec<Column> {
        self.schema.columns().filter(|column| self.schema.is_supplied(*column)).collect()
    }

    /// The columns that steer the merge.
    fn controls(&self) -> impl Iterator<Item = &String> {
        let deletes = self.deleted_when.iter().map(|(column, _)| column);
        deletes.chain(&self.order_by).chain(&self.created).chain([&self.day_column])
    }

    /// The names of all that a job reads of a partition.
    pub(super) fn read_columns(&self) -> Vec<String> {
        let mut names = self.schema.names(&self.fed());
        for control in self.controls() {
            if !names.iter().any(|name| name.eq_ignore_ascii_case(control)) {
                names.push(control.clone());
            }
        }
        names
    }

    /// The partitions' table, or a query that gives it as the history has it.
    pub(super) fn arriving(&self) -> Result<String> {
        let (dialect, table) = (self.dialect, self.dialect.table(&self.partitions));
        if self.computed.is_empty() && self.filter.is_none() {
            return Ok(table);
        }
        let made = |name: &String, expression: &Expression| {
            // A rule that reads a partition's column by this name would get the computed one.
            let is_free = self.controls().all(|control| !control.eq_ignore_ascii_case(name));
            let value = dialect.value(expression).filter(|_| is_free);
            let value = value.ok_or_else(|| say::learned_rule(format!("{name} = {expression}")))?;
            Ok(format!("{value} AS {}", dialect.name(name)))
        };
        let column = |name: &String| match self.computed.iter().find(|(own, _)| own == name) {
            Some((_, expression)) => made(name, expression),
            None => Ok(dialect.name(name)),
        };
        let columns = self.read_columns().iter().map(column).collect::<Result<Vec<_>>>()?;
        let mut query = format!("(SELECT {}\n    FROM {table}", columns.join(",\n      "));
        if let Some(filter) = &self.filter {
            let condition = dialect
                .condition(filter)
                .ok_or_else(|| say::learned_rule(format!("where {filter}")))?;
            query += &format!("\n    WHERE {condition}");
        }
        Ok(query + ")")
    }
}

//! Describes a table to the `sql` module.

use super::Dataset;
use crate::job::{Runs, Settings, Starts, typed};
use crate::merge::RunId;
use crate::query::When;
use crate::sql::{DateFormat, Dialect, Line, Script, TableName, Warehouse};
use crate::table::record::Field;
use crate::table::{Column, Convention, Day, Instant, Schema};
use crate::words::{Lang, Result, Text, sql as say};

impl Dataset {
    /// The Spark SQL of a run, for reading: without its guards, and with plain names.
    pub(crate) fn merge_sql(&self, run: RunId) -> Result<Vec<Line>> {
        self.confirm_sql_follows_job()?;
        let day = self.zipper.calendar.day(run).unwrap_or(Day(1));
        let script = Script::Merge { day, keep: None, allow_gaps: false, allow_deletes: false };
        Ok(crate::sql::for_teaching(self.warehouse().script(&script, Lang::En)?))
    }

    /// A rule that the templates do not have is refused by name, and never left out.
    pub(super) fn confirm_sql_follows_job(&self) -> Result<()> {
        let (job, rules) = (self.job(), &self.job().rules);
        let has_own_starts = rules.starts != Starts::Partition && !job.convention.timed;
        if has_own_starts || rules.backdates() || rules.runs != Runs::Daily {
            return Err(say::learned_rule(Text::join(job.rules_in_words(), ", ")));
        }
        Ok(())
    }

    /// The `WHERE` of the `asof` job.
    pub(crate) fn as_of_where(&self, instant: Instant) -> String {
        self.warehouse().where_valid(When::at(instant))
    }

    pub(crate) fn warehouse(&self) -> Warehouse {
        let (table, job, rules) = (self.table(), self.job(), &self.job().rules);
        let mut described = describe(
            &self.location().title,
            table.schema.clone(),
            table.convention.clone(),
            self.settings(),
        );
        let name = |index: usize| job.partition_columns[index].clone();
        let made = |column: Column| {
            Some((job.schema.name(column).to_owned(), job.expression(column)?.clone()))
        };
        let copy = self
            .files()
            .copies
            .values()
            .next()
            .and_then(|copy| copy.folder.file_name()?.to_str()?.split_once('='));
        let open_ends =
            self.tally.open_ends.iter().map(|(end, _)| Field(end).value().map(String::from));
        Warehouse {
            other_open_ends: open_ends.collect(),
            folders: self
                .files()
                .history_columns
                .iter()
                .flat_map(|columns| columns.names[columns.width..].to_vec())
                .collect(),
            computed: job
                .schema
                .columns()
                .filter(|column| !job.is_plain_copy(*column))
                .filter_map(made)
                .collect(),
            filter: rules.filter.clone(),
            day_format: self.day_format().unwrap_or(described.day_format),
            copies: copy.map(|(column, day)| {
                (column.to_owned(), DateFormat::like(day).unwrap_or_default())
            }),
            feed: rules.feed,
            unchanged: rules.unchanged,
            day_offset: rules.day_offset,
            // Without partitions the job knows nothing of columns that only partitions have.
            deleted_when: rules
                .deletes
                .as_ref()
                .map(|deletes| (name(deletes.column), deletes.values.clone()))
                .or(described.deleted_when.take()),
            order_by: rules.order_by.map(name).or(described.order_by.take()),
            created: rules.created.map(name).or(described.created.take()),
            ..described
        }
    }

    /// How the partitions spell their day, in its column or in their folders' names.
    fn day_format(&self) -> Option<DateFormat> {
        let files = self.files();
        let first = files.partitions.iter().find(|partition| !partition.input.is_empty())?;
        match self.job().rules.day_column {
            Some(column) => {
                let head = files.partition_columns.sample(
                    std::slice::from_ref(first),
                    |_| crate::source::Pick::First(1),
                    Some(self.zone()),
                );
                DateFormat::like(head.ok()?.column(column).next()?)
            }
            None => first.input.file.path_columns().find_map(|(_, value)| DateFormat::like(value?)),
        }
    }
}

/// What the settings say, whether or not there are files.
pub(super) fn describe(
    title: &str,
    schema: Schema,
    convention: Convention,
    settings: &Settings,
) -> Warehouse {
    let history = TableName::from_title(title);
    let deleted_when =
        settings.deleted_when.as_deref().and_then(|text| typed::deleted_when(text, &schema.values));
    Warehouse {
        dialect: Dialect::Spark,
        partitions: history.with_suffix("_daily"),
        history,
        other_open_ends: Vec::new(),
        date_type: None,
        day_column: settings.day_column.clone().unwrap_or("dt".into()),
        day_format: DateFormat::of(&convention.start_spelling).unwrap_or_default(),
        day_offset: settings.day_offset.unwrap_or(0).into(),
        copies: None,
        folders: Vec::new(),
        is_external: false,
        computed: Vec::new(),
        filter: None,
        feed: settings.feed.unwrap_or_default(),
        unchanged: settings.unchanged.unwrap_or_default(),
        deleted_when: deleted_when.map(|(name, values)| (name.into(), values)),
        order_by: settings.order_by.clone(),
        created: settings.created.clone(),
        schema,
        convention,
    }
}

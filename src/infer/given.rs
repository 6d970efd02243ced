//! Puts the rules that the user has stated into a job.

use crate::job::{Deletes, Expression, Feed, FirstStart, Job, Settings, Starts, parse, typed};
use crate::words::Result;

/// Reads a setting that is an expression of the partitions' columns.
pub fn expression(sql: &str, setting: &str, job: &Job, settings: &Settings) -> Result<Expression> {
    parse::expression(sql, &job.partition_columns, job.date_order, setting)
        .map_err(|error| settings.locate(setting, error))
}

pub fn apply(job: &mut Job, settings: &Settings) -> Result<()> {
    let mut rules = job.rules.clone();
    rules.feed = settings.feed.unwrap_or(rules.feed);
    rules.unchanged = settings.unchanged.unwrap_or(rules.unchanged);
    rules.runs = settings.runs.unwrap_or(rules.runs);
    rules.day_offset = settings.day_offset.map_or(rules.day_offset, i32::from);
    rules.returns_without_gap = settings.returns_without_gap.unwrap_or_default();
    rules.last_event_only = settings.last_event_only.unwrap_or_default();
    // Without partitions there is nothing for the other rules to be about.
    if !job.partition_columns.is_empty() {
        let column = |setting: &str, name: &Option<String>| {
            name.as_deref()
                .map(|name| settings.column_in(setting, name, &job.partition_columns))
                .transpose()
        };
        rules.order_by =
            column("order-by", &settings.order_by)?.filter(|_| rules.feed != Feed::Journal);
        rules.created = column("created", &settings.created)?;
        rules.filter = settings
            .filter
            .as_deref()
            .filter(|sql| *sql != "true")
            .map(|sql| expression(sql, "where", job, settings))
            .transpose()?;
        rules.deletes = settings
            .deleted_when
            .as_deref()
            .map(|text| deletes(text, job, settings))
            .transpose()?
            .flatten();
        rules.starts = match settings.starts_at.as_deref() {
            None => rules.starts,
            Some("partition") => Starts::Partition,
            Some("run-time") => Starts::RunTime,
            Some(sql) => Starts::Row(expression(sql, "starts-at", job, settings)?),
        };
        rules.first_start = first_start(&settings.first_start, "first-start", job, settings)?;
        rules.first_load_start =
            first_start(&settings.first_load_start, "first-load-start", job, settings)?;
    }
    job.rules = rules;
    Ok(())
}

fn deletes(text: &str, job: &Job, settings: &Settings) -> Result<Option<Deletes>> {
    let Some((name, values)) = typed::deleted_when(text, &job.partition_columns) else {
        return Ok(None);
    };
    Ok(Some(Deletes {
        column: settings.column_in("deleted-when", name, &job.partition_columns)?,
        values,
    }))
}

fn first_start(
    text: &Option<String>,
    setting: &str,
    job: &Job,
    settings: &Settings,
) -> Result<Option<FirstStart>> {
    let Some(text) = text.as_deref().filter(|text| *text != "same") else { return Ok(None) };
    Ok(Some(match job.dates().instant(text) {
        Some(instant) => FirstStart::At(instant),
        None => FirstStart::Row(expression(text, setting, job, settings)?),
    }))
}

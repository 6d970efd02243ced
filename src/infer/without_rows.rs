//! The job of a table that is only described, which its settings and its columns' names must give.

use super::columns::settings_by_column;
use super::{Dating, Layout};
use crate::job::{GeneratedKind, Job, Sample, Settings, typed};
use crate::table::{Column, Generated, OnChange, Role, Schema, names};
use crate::words::Result;

/// The columns and conventions of a table of which there is not one row.
pub fn described_job(settings: &Settings) -> Result<Job> {
    let interval = settings.given_interval(settings.columns.len());
    let is_value = |name: &&String| {
        !interval.iter().flatten().any(|role| Schema::fold(role) == Schema::fold(name))
    };
    let values = Sample::empty(settings.columns.iter().filter(is_value).cloned().collect());
    let settings =
        &Settings { start: interval[0].clone(), end: interval[1].clone(), ..settings.clone() };
    let mut job = Layout::of_partitions(&values, &Dating::default(), settings)?.job(&[]);
    let schema = &mut job.schema;
    let key =
        settings.key.iter().map(|name| settings.column_in("key", name, &values.names).map(Column));
    schema.key = key.collect::<Result<_>>()?;
    let deletes = settings
        .deleted_when
        .as_deref()
        .and_then(|rule| typed::deleted_when(rule, &values.names))
        .map(|(name, _)| name);
    let given = settings_by_column(&job, settings)?;
    for column in job.schema.attributes().collect::<Vec<_>>() {
        let name = job.schema.name(column);
        let is_carried = names::is_bookkeeping(name)
            || deletes.and_then(|name| job.schema.find(name)) == Some(column);
        let generated = given[column.0].generated;
        let role = match given[column.0].on_change() {
            _ if names::is_delete_marker(name) => {
                Role::Generated(Generated::DeleteMarker(["true".into(), "false".into()]))
            }
            _ if generated == Some(GeneratedKind::SurrogateKey) => {
                Role::Generated(Generated::SurrogateKey)
            }
            _ if generated == Some(GeneratedKind::VersionNumber) => {
                Role::Generated(Generated::VersionNumber { first: 1 })
            }
            _ if generated.is_some() || given[column.0].follows.is_some() => Role::Unknown,
            Some(on_change) => Role::Supplied(on_change),
            None => Role::Supplied(if is_carried { OnChange::Carried } else { OnChange::Tracked }),
        };
        job.schema.set_role(column, role);
    }
    if names::is_tool_pair(&job.schema.start, &job.schema.end) {
        job.convention.timed = true;
    }
    Ok(job)
}

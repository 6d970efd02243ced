//! Decides the role of each of the history's columns, and what it is made from.

mod catalogue;
mod combined;
mod generated;
mod join;
mod opaque;
mod overwritten;
mod respelled;
mod row_hash;
mod source;

pub use join::join_columns;

use super::Evidence;
use super::given;
use super::history_sample::{HistorySample, SampleChain};
use super::pairs::Pairs;
use crate::job::{Assumption, ColumnSetting, Decision, Expression, Job, Settings, typed};
use crate::table::{Column, NameIndex, OnChange, Role, names};
use crate::words::Result;

/// A column that could as well be made in another way.
pub struct Doubt {
    column: Column,
    /// None if the other way cannot be followed, as when digits have been lost.
    rival: Option<Expression>,
}

impl Doubt {
    pub fn into_assumption(self, job: &Job) -> Assumption {
        let rival = self.rival.map(|expression| {
            let mut rival = job.clone();
            rival.expressions[self.column.0] = Some(expression);
            rival
        });
        Assumption { about: Decision::Column(self.column), rival }
    }
}

/// What the settings say of each column.
pub fn settings_by_column(job: &Job, settings: &Settings) -> Result<Vec<ColumnSetting>> {
    let values = &job.schema.values;
    let mut by_column = vec![ColumnSetting::default(); values.len()];
    for (name, setting) in &settings.column {
        let place = format!("column.{name}");
        by_column[typed::column(values, name, &place)
            .map_err(|error| settings.locate(&place, error))?] = setting.clone();
    }
    if !settings.track.is_empty() {
        by_column.iter_mut().for_each(|setting| setting.tracked = Some(false));
    }
    for (setting, list, is_tracked) in
        [("track", &settings.track, true), ("ignore", &settings.ignore, false)]
    {
        for name in list {
            by_column[settings.column_in(setting, name, values)?].tracked = Some(is_tracked);
        }
    }
    Ok(by_column)
}

/// The expression that the settings give for a column.
fn given_source(
    column: Column,
    given: &[ColumnSetting],
    job: &Job,
    settings: &Settings,
) -> Result<Option<Expression>> {
    let name = settings.column.keys().find(|name| job.schema.find(name) == Some(column));
    let sql = given[column.0].from.as_deref().filter(|_| !job.partition_columns.is_empty());
    sql.zip(name)
        .map(|(sql, name)| given::expression(sql, &format!("column.{name}"), job, settings))
        .transpose()
}

pub fn assign(
    job: &mut Job,
    history: &HistorySample,
    chains: &[SampleChain],
    pairs: &Pairs,
    evidence: &Evidence,
    settings: &Settings,
) -> Result<Vec<Doubt>> {
    let given = settings_by_column(job, settings)?;
    let (mut roles, mut doubts) = (vec![Role::Unknown; given.len()], Vec::new());
    let (before, names) = (job.clone(), NameIndex::of(&job.partition_columns));
    let made_up = generated::Look { job: &before, history, chains, evidence };
    let mut matcher = source::Matcher::new(&before, pairs, evidence, &names);

    // Columns with a namesake in the partitions go first, which leaves few to choose from for the
    // rest.
    let mut unmatched = Vec::new();
    for column in before.schema.columns() {
        let setting = &given[column.0];
        let stated = if setting.from.is_some() {
            given_source(column, &given, &before, settings)?
                .map(|given| respelled::with_own_decimals(given, column, history))
        } else {
            None
        };
        let found = if let Some(kind) = setting.generated {
            Some(Role::Generated(made_up.describe(kind, column).map_err(|error| {
                settings.locate(&format!("column.{}", before.schema.name(column)), error)
            })?))
        } else if let Some(follows) = &setting.follows {
            Some(Role::Opaque { follows: follows.clone() })
        } else if !evidence.has_partitions() {
            Some(made_up.by_name(column).map_or(Role::Supplied(OnChange::Tracked), Role::Generated))
        } else {
            let source = stated
                .clone()
                .or_else(|| before.expression(column).cloned())
                .or_else(|| matcher.by_name(column));
            job.expressions[column.0].clone_from(&source);
            source.map(|_| Role::Supplied(OnChange::Tracked))
        };
        if stated.is_none() && job.expression(column).is_some() {
            doubts.extend(combined::doubt(column, job, pairs, evidence));
            doubts.extend(respelled::adjust(job, column, history, evidence));
        }
        matcher.take(job.expression(column));
        match found {
            Some(role) => roles[column.0] = role,
            None => unmatched.push(column),
        }
    }
    for &column in &unmatched {
        if let Some(generated) = made_up.by_dates(column) {
            roles[column.0] = Role::Generated(generated);
        } else if let Some((source, rival)) = matcher.by_values(column) {
            matcher.take(Some(&source));
            (job.expressions[column.0], roles[column.0]) =
                (Some(source), Role::Supplied(OnChange::Tracked));
            doubts.extend(rival.map(|rival| Doubt { column, rival: Some(rival) }));
            doubts.extend(combined::doubt(column, job, pairs, evidence));
            doubts.extend(respelled::adjust(job, column, history, evidence));
        }
    }
    for column in
        unmatched.into_iter().filter(|column| roles[column.0] == Role::Unknown).collect::<Vec<_>>()
    {
        job.expressions[column.0] = row_hash::find(column, job, history);
        roles[column.0] = match matcher.namesake(column) {
            _ if job.expression(column).is_some() => Role::Supplied(OnChange::Tracked),
            Some(namesake) => Role::Opaque { follows: job.partition_columns[namesake].clone() },
            None => made_up
                .by_pattern(column)
                .map_or_else(|| opaque::role(column, job, history), Role::Generated),
        };
    }
    for column in before.schema.columns() {
        if matches!(roles[column.0], Role::Supplied(_)) || before.schema.key.contains(&column) {
            roles[column.0] =
                Role::Supplied(on_change(column, &given[column.0], job, pairs, settings));
        }
    }
    job.schema.set_roles(roles);
    Ok(doubts)
}

/// What a change to a column does, as far as can be said before the runs are known.
fn on_change(
    column: Column,
    given: &ColumnSetting,
    job: &Job,
    pairs: &Pairs,
    settings: &Settings,
) -> OnChange {
    let name = job.schema.name(column);
    // A surrogate key that the partitions supply is another table's, and says something of the row.
    let is_bookkeeping = names::is_bookkeeping(name)
        && (job.partition_columns.is_empty() || !names::is_surrogate(name));
    let deletes = settings
        .deleted_when
        .as_deref()
        .and_then(|text| typed::deleted_when(text, &job.schema.values));
    let marks_deletes = deletes.is_some_and(|(name, _)| job.schema.find(name) == Some(column));
    match given.on_change() {
        _ if job.schema.key.contains(&column) => OnChange::Tracked,
        None | Some(OnChange::Carried)
            if given.overwritten.is_none() && overwritten::is_always_latest(column, job, pairs) =>
        {
            OnChange::Overwritten
        }
        Some(given) => given,
        None if is_bookkeeping || marks_deletes => OnChange::Carried,
        None => OnChange::Tracked,
    }
}

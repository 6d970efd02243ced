//! Decides the key: the columns under which the history forms chains, and the partitions join them.

mod events;
mod fit;
mod search;

use std::cmp::Reverse;

use self::events::Events;
use self::search::{Search, Tried};
use super::history_sample::HistorySample;
use super::sampling::Extent;
use super::{Evidence, columns};
use crate::job::{Expression, Job, Settings};
use crate::table::{Column, names};
use crate::words::{Result, job as say};

/// Keys stand near the start of a table or are named like ids, so no more columns than this are
/// tried.
const MOST_CANDIDATES: usize = 32;
/// A write is worked out again under each of these.
const MOST_RIVALS: usize = 3;

/// The key's columns, each with how the partitions give it, if they do.
#[derive(Clone, Debug, PartialEq)]
pub struct Key(Vec<(Column, Option<Expression>)>);

impl Key {
    pub fn apply(&self, job: &mut Job) {
        job.schema.key = self.0.iter().map(|(column, _)| *column).collect();
        for (column, expression) in &self.0 {
            job.expressions[column.0].clone_from(expression);
        }
    }
}

pub struct Choice {
    pub best: Key,
    /// Other keys that the rows fit as well.
    pub rivals: Vec<Key>,
    /// How many sampled versions follow another under the best. None count if many overlap too.
    pub links: usize,
}

pub fn choose(job: &Job, evidence: &Evidence, settings: &Settings) -> Result<Choice> {
    let (schema, history) = (&job.schema, HistorySample::of(&evidence.history, job));
    if schema.values.is_empty() {
        return Err(say::no_key_column());
    }
    let given =
        settings.key.iter().map(|name| settings.column_in("key", name, &schema.values).map(Column));
    let given = given.collect::<Result<Vec<Column>>>()?;
    let columns = if given.is_empty() { plausible_columns(job, evidence) } else { given.clone() };
    let search_of = |columns: &[Column]| -> Result<Search> {
        let joins = columns::join_columns(job, &history, evidence, columns, settings)?;
        let joins = columns.iter().copied().zip(joins).collect();
        Ok(Search::new(job, &history, evidence, joins, given.is_empty(), settings))
    };
    let is_unchained = history.rows.is_empty() && evidence.has_partitions();
    let is_by_likeness = is_unchained && evidence.has_ordered_events(settings);
    if let Some(column) =
        front_runner(job, evidence, &columns).filter(|_| given.is_empty() && !is_by_likeness)
        && let Some(choice) = search_of(&[column])?.beyond_doubt(evidence)
    {
        return Ok(choice);
    }
    let search = search_of(&columns)?;
    if !given.is_empty() {
        let all: Vec<usize> = (0..given.len()).collect();
        return Ok(Choice {
            best: search.key(&all),
            rivals: Vec::new(),
            links: search.fit(&all).links,
        });
    }
    let events = || Events::of(&search, job, evidence, settings);
    if is_by_likeness && let Some((best, rival)) = events().key_and_rival() {
        let rivals = rival.iter().map(|rival| search.key(&rival.key)).collect();
        return Ok(Choice { best: search.key(&best.key), rivals, links: 0 });
    }
    let (counted, choice) = by_counts(&search, evidence);
    if is_unchained && let Some(key) = with_events(&search, &counted, events) {
        return Ok(Choice { best: key, rivals: Vec::new(), links: 0 });
    }
    Ok(choice)
}

/// The true key, if the one that counts best only does so because it tells that key's events of a
/// day apart, as their time or an amount would.
fn with_events<'s>(
    search: &Search,
    (counted, fit): &Tried,
    events: impl FnOnce() -> Events<'s>,
) -> Option<Key> {
    let may_be_events = search.candidates.iter().any(|own| own.is_operation || own.is_event_time);
    if (fit.overlaps == 0 && !may_be_events) || search.are_all_ids(counted) {
        return None;
    }
    let events = events();
    let best = events.best()?;
    let is_timed = counted.iter().any(|&place| search.candidates[place].is_event_time);
    let is_likely =
        is_timed || events.is_borne_out(best) || (may_be_events && search.are_all_ids(&best.key));
    // A key with an attribute in it returns less often than the true one, since that changes.
    let is_better = search.fit(&best.key).returns > fit.returns
        || events.beats(best, &events.grouping(counted));
    (is_likely && is_better).then(|| search.key(&best.key))
}

/// The key under which rows return most and overlap least, with its fit and its rivals.
fn by_counts(search: &Search, evidence: &Evidence) -> (Tried, Choice) {
    let mut tried = search.tried();
    if let Some(sampled) = evidence.sampled_column().and_then(|column| search.place_of(column)) {
        tried.retain(|(key, _)| key.contains(&sampled));
        tried.push((vec![sampled], search.fit(&[sampled])));
    }
    tried.sort_by_key(|(key, _)| search.likeliness(key));
    tried.dedup();
    if evidence.extent == Extent::Scattered {
        search.drop_chance_fits(&mut tried);
    }
    let mut best = search.best(&tried);
    let mut rivals: Vec<&Tried> =
        tried.iter().filter(|other| search.is_rival(other, best)).collect();
    rivals.sort_by_key(|(key, fit)| (Reverse(fit.score()), search.likeliness(key)));
    rivals.truncate(MOST_RIVALS);
    // Too few rows to prove another key are still enough to make it the likelier.
    if let Some(other) = rivals
        .first_mut()
        .filter(|other| other.0.len() == best.0.len() && other.1.links > best.1.links)
    {
        std::mem::swap(&mut best, other);
    }
    let choice = Choice {
        best: search.key(&best.0),
        rivals: rivals.iter().map(|(key, _)| search.key(key)).collect(),
        links: if best.1.hardly_overlaps() { best.1.links } else { 0 },
    };
    (best.clone(), choice)
}

/// The column of a large table that is its key unless its own rows say otherwise. Trying it first
/// spares a search of all the others.
fn front_runner(job: &Job, evidence: &Evidence, columns: &[Column]) -> Option<Column> {
    match evidence.extent {
        Extent::Whole => None,
        Extent::KeysEnding { column, .. } => Some(column),
        Extent::Scattered => {
            columns.iter().copied().find(|column| names::is_id(job.schema.name(*column)))
        }
    }
}

/// The columns that the job does not write itself: the first few, and those named like ids.
fn plausible_columns(job: &Job, evidence: &Evidence) -> Vec<Column> {
    let sampled = evidence.sampled_column();
    let name = |column: &Column| job.schema.name(*column);
    let is_the_jobs = |column: &Column| {
        names::is_bookkeeping(name(column))
            || names::is_current_flag(name(column))
            || evidence.unjoined.contains(column)
    };
    let mut columns: Vec<Column> =
        job.schema.columns().filter(|column| !is_the_jobs(column)).collect();
    if columns.is_empty() {
        columns = job.schema.columns().collect();
    }
    columns.sort_by_key(|column| {
        (Some(*column) != sampled, column.0 >= MOST_CANDIDATES / 2 && !names::is_id(name(column)))
    });
    columns.truncate(MOST_CANDIDATES);
    columns.sort_unstable();
    columns
}

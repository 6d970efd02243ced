//! Decides which rows of a large table make its sample.

use super::columns::join_columns;
use super::history_sample::HistorySample;
use super::{Evidence, Layout, key};
use crate::job::{Expression, Job, Settings};
use crate::table::{Column, NameIndex, names};
use crate::words::Result;

/// A table with no more rows than this is its own sample: that takes a few milliseconds.
pub const WHOLE_TABLE_ROWS: u64 = 12_000;
/// Enough to show a rule that touches one key in a hundred, and few enough to replay many times.
const SAMPLE_KEYS: f64 = 400.0;
/// Narrow rows are cheap, so more keys are taken of them.
const SAMPLE_VALUES: f64 = 32_000.0;
/// A year of snapshots has so many rows for each key that fewer keys must do.
const MOST_ROWS: f64 = 40_000.0;
const FEWEST_KEYS: f64 = 60.0;
/// So many versions that follow one another leave no doubt of the key or the kind of end.
const ENOUGH_LINKS: usize = 16;
/// Each sample is a pass over the files, so after so many the whole table is cheaper.
const MOST_MISSES: usize = 3;

/// How much of the table a sample is.
#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    Whole,
    /// All the rows of the keys whose value in this column ends so.
    KeysEnding {
        column: Column,
        ending: String,
        /// Where the partitions have that column, if its name says.
        source: Option<usize>,
    },
    /// Rows from all over the history, and so hardly a whole chain.
    Scattered,
}

/// How many rows to glimpse of a history. Among `8√n` of its `n` rows, some dozens of pairs are of
/// one key.
pub fn glimpse_rows(rows: u64) -> u64 {
    if rows <= WHOLE_TABLE_ROWS { rows + 1 } else { (8 * rows.isqrt()).max(2_000) }
}

/// The sample that a table of about `rows` rows needs, given a glimpse of it. It has about `keys`
/// keys.
pub fn extent(
    layout: &Layout,
    glimpse: &Evidence,
    rows: u64,
    keys: u64,
    settings: &Settings,
) -> Result<Extent> {
    if rows <= WHOLE_TABLE_ROWS {
        return Ok(Extent::Whole);
    }
    let Some(job) = likely_key(layout, glimpse, settings)? else { return Ok(Extent::Scattered) };
    let values_of = |column: Column| -> Vec<&str> {
        let place = job
            .schema
            .file_order
            .iter()
            .position(|own| *own == column)
            .filter(|_| !glimpse.history.is_empty());
        let source = job.expression(column).and_then(|expression| expression.as_column());
        match (place, source) {
            (Some(place), _) => glimpse.history.column(place).collect(),
            (_, Some(source)) => glimpse.partitions.column(source).collect(),
            _ => Vec::new(),
        }
    };
    let distinct =
        |column: &&Column| values_of(**column).into_iter().collect::<foldhash::HashSet<_>>().len();
    let Some(&column) = job.schema.key.iter().rev().max_by_key(distinct) else {
        return Ok(Extent::Whole);
    };
    // A key that the job respells or hashes ends otherwise in the partitions.
    if glimpse.has_partitions()
        && job.expression(column).is_some_and(|made| made.as_column().is_none())
    {
        return Ok(Extent::Whole);
    }
    let (rows, keys) = (rows as f64, keys.max(1) as f64);
    let share = (SAMPLE_VALUES / (job.schema.values.len() + 2).max(8) as f64 / rows)
        .max((SAMPLE_KEYS / keys).min(MOST_ROWS / rows))
        .max(FEWEST_KEYS / keys);
    // Without a header, a name says only where a field stands.
    let is_named =
        job.schema.name(column) != names::numbered(column.0) || glimpse.history.is_empty();
    let source = job.expression(column).and_then(Expression::as_column).filter(|_| is_named);
    Ok(ending(&values_of(column), share).map_or(Extent::Whole, |ending| Extent::KeysEnding {
        column,
        ending,
        source,
    }))
}

/// A job with the key by which to sample. `None` if the glimpse is sample enough.
fn likely_key(layout: &Layout, glimpse: &Evidence, settings: &Settings) -> Result<Option<Job>> {
    let mut job = layout.job(&glimpse.partitions.names);
    glimpse.dating.apply(&mut job);
    // A glimpse and a few rows of the partitions have hardly a key in common, so they cannot show
    // that a key was renamed. The history's own chains speak first.
    let names = NameIndex::of(&job.partition_columns);
    let may_be_renamed = job.schema.values.iter().any(|name| names.get(name).is_none());
    if glimpse.has_partitions() && !glimpse.history.is_empty() && may_be_renamed {
        let alone = key::choose(&layout.job(&[]), &glimpse.of_history_alone(), settings)?;
        let (history, mut by_alone) = (HistorySample::of(&glimpse.history, &job), job.clone());
        alone.best.apply(&mut by_alone);
        let columns = by_alone.schema.key.clone();
        let joins = join_columns(&job, &history, glimpse, &columns, settings)?;
        if joins.contains(&None) {
            columns
                .iter()
                .zip(joins)
                .for_each(|(column, join)| by_alone.expressions[column.0] = join);
            return Ok(Some(by_alone));
        }
    }
    let choice = key::choose(&job, glimpse, settings)?;
    choice.best.apply(&mut job);
    Ok(Some(job).filter(|_| glimpse.has_partitions() || choice.links < ENOUGH_LINKS))
}

/// What is wrong with the column by which a sample was taken.
pub enum Miss {
    /// The partitions lack it. It is no key, but one that the job makes up.
    NoKey(Column),
    /// It is the key, and the job computes it, so it ends otherwise in the partitions.
    Computed,
    /// It is no part of the key that the sample shows, perhaps only because it hardly varies there.
    Aside,
}

pub fn miss(layout: &Layout, sample: &Evidence, settings: &Settings) -> Result<Option<Miss>> {
    let Extent::KeysEnding { column, source, .. } = sample.extent else { return Ok(None) };
    if !sample.known.has_history {
        let job = likely_key(layout, sample, settings)?;
        return Ok(job.filter(|job| !job.schema.key.contains(&column)).map(|_| Miss::Aside));
    }
    if source.is_some() || !sample.has_partitions() || sample.history.is_empty() {
        return Ok(None);
    }
    let job = layout.job(&sample.partitions.names);
    let history = HistorySample::of(&sample.history, &job);
    if join_columns(&job, &history, sample, &[column], settings)? != [None] {
        return Ok(None);
    }
    let has_chains = history.chains(&[column]).len() < history.rows.len();
    let is_key = has_chains || !settings.key.is_empty() || sample.unjoined.len() >= MOST_MISSES;
    Ok(Some(if is_key { Miss::Computed } else { Miss::NoKey(column) }))
}

/// The ending that comes nearest to being that of `share` of the values. `None` if all of them is
/// nearer.
fn ending(values: &[&str], share: f64) -> Option<String> {
    let distance = |own: f64| (own / share).ln().abs();
    let mut best = (distance(1.0), None);
    for value in values.iter().step_by(values.len() / 4 + 1) {
        let mut sharing: Vec<&str> = values.to_vec();
        let mut estimate = 1.0;
        for (at, last) in value.char_indices().rev().take(64) {
            let before = sharing.len();
            sharing.retain(|other| other.ends_with(&value[at..]));
            // Once few values are left, they no longer show how much a character narrows them.
            estimate *= if before >= 30 { sharing.len() as f64 / before as f64 } else { 0.1 };
            // Files write these characters in ways of their own.
            if matches!(last, '"' | '\\' | ',' | '\n' | '\r' | '\t') || estimate < share / 30.0 {
                break;
            }
            if distance(estimate) < best.0 {
                best = (distance(estimate), Some(value[at..].to_owned()));
            }
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ending_is_as_long_as_the_share_needs() {
        let emails: Vec<String> = (0..5000).map(|number| format!("u{number}@a.example")).collect();
        let values: Vec<&str> = emails.iter().map(String::as_str).collect();
        let sampled = |share| {
            values.iter().filter(|value| value.ends_with(&ending(&values, share).unwrap())).count()
        };
        assert!((40..=60).contains(&sampled(0.01)));
        assert_eq!(ending(&values, 0.6), None);
    }
}

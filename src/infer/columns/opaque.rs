//! Finds the column that a looked-up one follows, as a city's name follows its id.

use crate::infer::history_sample::HistorySample;
use crate::job::Job;
use crate::merge::SEVERAL;
use crate::table::{Column, Role};

const MOST_COLUMNS: usize = 64;
const MOST_ROWS: usize = 512;

pub fn role(column: Column, job: &Job, history: &HistorySample) -> Role {
    let supplied =
        job.schema.columns().filter(|other| job.expression(*other).is_some()).take(MOST_COLUMNS);
    let followed = supplied
        .filter_map(|other| Some((values_if_followed(column, other, history)?, other)))
        .min();
    match followed.and_then(|(_, other)| job.expression(other)) {
        Some(source) => Role::Opaque { follows: source.to_string() },
        None => Role::Unknown,
    }
}

/// How many values `source` has, if equal ones nearly always come with equal values of `column`.
fn values_if_followed(column: Column, source: Column, history: &HistorySample) -> Option<usize> {
    let mut seen = foldhash::HashMap::default();
    let (mut repeats, mut contradictions) = (0, 0);
    for row in history.rows.iter().take(MOST_ROWS) {
        if let Some(earlier) = seen.insert(history.get(row, source), history.get(row, column)) {
            repeats += 1;
            contradictions += usize::from(earlier != history.get(row, column));
        }
    }
    // What is looked up may itself change now and then.
    (repeats >= SEVERAL && seen.len() > 1 && contradictions * 10 <= repeats).then_some(seen.len())
}

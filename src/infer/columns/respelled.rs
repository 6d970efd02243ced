//! Notices a partition whose numbers or dates a spreadsheet or pandas has written anew.

use super::Doubt;
use super::catalogue::{self, Kind};
use crate::infer::Evidence;
use crate::infer::history_sample::HistorySample;
use crate::job::{Expression, Function, Job, Sample};
use crate::table::Column;
use crate::table::stamp::{self, Form};

/// With so many different values all written one way, a column has a type. With fewer, `3.10` and
/// `3.11` may be text, and `3.1` another value.
const SHOWS_A_TYPE: usize = 10;

/// Arithmetic gives a number, and the history says with how many decimals that is written.
pub fn with_own_decimals(given: Expression, column: Column, history: &HistorySample) -> Expression {
    if !matches!(given, Expression::Call(Function::Arithmetic(_), _)) {
        return given;
    }
    let stored: Vec<&str> = history.values(column).take(512).collect();
    let form = catalogue::number_form(&stored).filter(|form| form.contains('.'));
    form.and_then(|form| catalogue::spelled_like(given.clone(), &form, None)).unwrap_or(given)
}

/// Makes a copied column keep the history's spelling, or doubts it, if some partition has another.
pub fn adjust(
    job: &mut Job,
    column: Column,
    history: &HistorySample,
    evidence: &Evidence,
) -> Option<Doubt> {
    let source = job.expression(column)?.as_column()?;
    let mut stored: Vec<&str> = history.values(column).take(512).collect();
    let is_typed = |value: &str| matches!(Kind::of(value), Kind::Number | Kind::Date);
    if !stored.first().is_some_and(|value| is_typed(value)) {
        return None;
    }
    stored.sort_unstable();
    stored.dedup();
    let by_partition = [&evidence.heads, &evidence.partitions]
        .into_iter()
        .flat_map(|sample| values_by_partition(sample, source));
    let by_partition: Vec<Vec<&str>> = by_partition.collect();
    let like = |example: &str| {
        catalogue::spelled_like(job.partition_column(source), example, job.date_order)
    };

    if stored.iter().all(|value| Kind::of(value) == Kind::Date) {
        let shortest = stored.iter().min_by_key(|value| value.len())?;
        let respelled = like(shortest)?;
        let respell = |value: &str| {
            respelled.evaluate(&|_| Some(value.to_owned().into()), job.dates()).map(String::from)
        };
        let is_kept = |value: &&str| respell(value).as_deref() == Some(*value);
        let odd = by_partition
            .iter()
            .flatten()
            .find(|value| Kind::of(value) == Kind::Date && !is_kept(value))?;
        if !stored.iter().all(is_kept) {
            return None;
        }
        let is_ambiguous = job.date_order.is_none()
            && by_partition.iter().flatten().any(|value| {
                stamp::evident(value.as_bytes()).is_some_and(|stamp| stamp.form == Form::Either)
            });
        // A spreadsheet drops the seconds.
        if is_ambiguous
            || odd.matches(':').count().min(2) < shortest.matches(':').count().min(2)
                && odd.contains(':')
        {
            return Some(Doubt { column, rival: None });
        }
        return set(job, column, respelled);
    }
    let form = catalogue::number_form(&stored)?;
    if !form.contains('.') && by_partition.iter().flatten().any(|value| has_lost_digits(value)) {
        return Some(Doubt { column, rival: None });
    }
    let respelled =
        like(&form).filter(|_| by_partition.iter().any(|values| are_respelled(values, &form)))?;
    if stored.len() >= SHOWS_A_TYPE {
        set(job, column, respelled)
    } else {
        Some(Doubt { column, rival: Some(respelled) })
    }
}

fn set(job: &mut Job, column: Column, expression: Expression) -> Option<Doubt> {
    job.expressions[column.0] = Some(expression);
    None
}

/// The first values of each of the last few partitions.
fn values_by_partition(sample: &Sample, column: usize) -> Vec<Vec<&str>> {
    let rows: Vec<usize> = sample.rows().collect();
    let partitions =
        rows.chunk_by(|a, b| sample.path_date(*a) == sample.path_date(*b)).rev().take(16);
    partitions
        .map(|rows| rows.iter().filter_map(|row| sample.get(*row, column)).take(64).collect())
        .collect()
}

/// A spreadsheet writes 13812345678 as `1.38123E+10`.
fn has_lost_digits(value: &str) -> bool {
    value.contains("E+") && Kind::of(value) == Kind::Number
}

/// Whether one partition's numbers are as such tools write those of `form`. They drop every
/// needless zero, or give every whole number a `.0`, and never do so to only some.
fn are_respelled(values: &[&str], form: &str) -> bool {
    let (whole, decimals) = form
        .split_once('.')
        .map_or((form.len(), 0), |(whole, decimals)| (whole.len(), decimals.len()));
    let shortest = |value: &str| crate::table::value::shortest_number(value);
    let has_no_needless_zero = |value: &&str| {
        shortest(value).is_some_and(|short| short == *value || format!("{short}.0") == *value)
    };
    let is_shorter = |value: &&str| {
        let (own_whole, own_decimals) = value.split_once('.').unwrap_or((value, ""));
        own_whole.len() < whole || own_decimals.len() < decimals
    };
    let are_floats = decimals == 0 && values.iter().all(|value| value.ends_with(".0"));
    !values.is_empty()
        && values.iter().all(has_no_needless_zero)
        && (are_floats || values.iter().any(is_shorter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_partition_is_respelled() {
        assert!(are_respelled(&["101.0", "102.0"], "0"));
        assert!(are_respelled(&["1200.5", "80.25", "15.0"], "0.00"));
        assert!(are_respelled(&["7", "120"], "000"));
        assert!(!are_respelled(&["3.10"], "0.0"));
        assert!(!are_respelled(&["3.1", "3.10"], "0.00"));
        assert!(!are_respelled(&["3.0", "4"], "0"));
    }
}

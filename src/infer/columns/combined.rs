//! Proposes expressions that put a value together from parts: a mask, or two columns joined, added,
//! subtracted or multiplied.

use super::Doubt;
use super::catalogue;
use crate::infer::pairs::Pairs;
use crate::infer::{Evidence, commonest};
use crate::job::{Comparison, Expression, Function, Job};
use crate::table::Column;

/// A version or two may be the faulty ones, so each of a few suggests what it could be made of.
const EXAMPLES: usize = 6;
/// Pairs grow with the square of the columns, so only the first are paired.
const MOST_COLUMNS: usize = 48;
const LONGEST_SEPARATOR: usize = 3;

const STARS: [char; 3] = ['*', '＊', '•'];

/// The mask that most of `stored` have: so many first and last characters, and stars between.
pub fn mask(source: &Expression, stored: &[&str]) -> Option<Expression> {
    let form = |value: &&str| {
        let (shown, rest) = value.split_at(value.find(STARS)?);
        let last = rest.trim_start_matches(STARS);
        let stars = rest[..rest.len() - last.len()].to_owned();
        Some((shown.chars().count(), stars, last.chars().count()))
    };
    let ((first, stars, last), count) = commonest(stored.iter().filter_map(form))?;
    // Stars that grow with the value, as in a name, are a mask that no expression here gives.
    if count < stored.iter().filter_map(form).count() || first + last == 0 {
        return None;
    }
    let part = |function: Function, length: usize| {
        (length > 0).then(|| source.clone().then(function, [Expression::text(&length.to_string())]))
    };
    let parts =
        [part(Function::Left, first), Some(Expression::text(&stars)), part(Function::Right, last)];
    Some(Expression::Call(Function::Concat, parts.into_iter().flatten().collect()))
}

/// The expressions of two of the partitions' columns that give some of a column's first values.
pub fn of_two_columns(column: Column, job: &Job, pairs: &Pairs) -> Vec<Expression> {
    let examples = pairs.keys.iter().filter_map(|key| {
        let stored = pairs.history.get(key.versions.last()?, column)?;
        Some((stored, *key.arrivals.last()?))
    });
    let examples: Vec<(&str, usize)> = examples.take(EXAMPLES).collect();
    let stored: Vec<&str> = pairs.history.values(column).take(64).collect();
    let form = catalogue::number_form(&stored);
    let mut found: Vec<Expression> = Vec::new();
    for (value, row) in examples {
        let columns = 0..job.partition_columns.len().min(MOST_COLUMNS);
        let own: Vec<(usize, &str)> =
            columns.filter_map(|index| Some((index, pairs.partitions.get(row, index)?))).collect();
        for (&(left, a), &(right, b)) in own.iter().flat_map(|a| own.iter().map(move |b| (a, b))) {
            let sources = || [job.partition_column(left), job.partition_column(right)];
            let mut made =
                separator(value, a, b).map_or(Vec::new(), |text| joined(sources(), text));
            for sign in signs(value, a, b).filter(|sign| *sign == '-' || left < right) {
                let exact = Expression::Call(Function::Arithmetic(sign), sources().into());
                let spelled = form
                    .as_ref()
                    .and_then(|form| catalogue::spelled_like(exact.clone(), form, None));
                made.push(spelled.unwrap_or(exact));
            }
            made.retain(|expression| left != right && !found.contains(expression));
            found.extend(made);
        }
    }
    found
}

fn separator<'a>(value: &'a str, first: &str, second: &str) -> Option<&'a str> {
    let between = value.strip_prefix(first)?.strip_suffix(second)?;
    let is_plain = between.len() <= LONGEST_SEPARATOR && !between.contains(char::is_alphanumeric);
    (is_plain && !first.is_empty() && !second.is_empty()).then_some(between)
}

/// Both ways of joining, which differ where a part is NULL.
fn joined([first, second]: [Expression; 2], separator: &str) -> Vec<Expression> {
    let separator = Expression::text(separator);
    vec![
        first.clone().then(Function::Concat, [separator.clone(), second.clone()]),
        separator.then(Function::ConcatWs, [first, second]),
    ]
}

/// The operators that come near to giving a value. Exact arithmetic then decides.
fn signs(value: &str, a: &str, b: &str) -> impl Iterator<Item = char> + use<> {
    let [value, a, b] = [value, a, b].map(|text| text.parse::<f64>().unwrap_or(f64::NAN));
    let is_near = move |result: f64| (result - value).abs() <= value.abs() * 1e-9;
    let results = [('+', a + b), ('-', a - b), ('*', a * b)];
    results.into_iter().filter(move |(_, result)| is_near(*result)).map(|(sign, _)| sign)
}

/// What the rows cannot show of a learned mask or join: what it does to a value of another length,
/// or to a NULL. The rival agrees on every row so far, and stops a write only if such a row comes.
pub fn doubt(column: Column, job: &Job, pairs: &Pairs, evidence: &Evidence) -> Option<Doubt> {
    let expression = job.expression(column)?;
    let Expression::Call(Function::Concat, parts) = expression else { return None };
    let rival = match &parts[..] {
        [first, Expression::Literal(Some(separator)), second] if first.as_column().is_some() => {
            let rival = joined([first.clone(), second.clone()], separator).pop()?;
            let is_alike = pairs.support(column, &rival) == pairs.support(column, expression);
            is_alike.then_some(rival)?
        }
        _ => {
            let source = *expression.columns().first()?;
            let lengths = || evidence.values(source).map(|value| value.chars().count());
            let (length, count) = commonest(lengths())?;
            let is_usual = job.partition_column(source).then(Function::Length, []).then(
                Function::Compare(Comparison::Equal),
                [Expression::text(&length.to_string())],
            );
            let rival =
                is_usual.then(Function::If, [expression.clone(), Expression::Literal(None)]);
            let is_shown = count < lengths().count()
                && pairs.support(column, &rival) != pairs.support(column, expression);
            (!is_shown).then_some(rival)?
        }
    };
    Some(Doubt { column, rival: Some(rival) })
}

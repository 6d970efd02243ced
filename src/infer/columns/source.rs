//! Finds what a column of the history is copied or computed from, by its values.

use foldhash::{HashMap, HashSet};

use super::catalogue::{self, Kind};
use super::join::namesakes;
use crate::infer::pairs::{KeyPairs, Pairs, Support};
use crate::infer::{Evidence, commonest};
use crate::job::{Expression, Function, Job};
use crate::merge::SEVERAL;
use crate::table::{Column, Instant, NameIndex};

/// The most expressions to try for columns with no namesake, so that a table whose hundreds of
/// columns match nothing is given up on soon.
const MOST_GUESSES: usize = 20_000;

pub struct Matcher<'a> {
    job: &'a Job,
    pairs: &'a Pairs<'a>,
    evidence: &'a Evidence,
    names: &'a NameIndex,
    /// Which of the partitions' columns some column is made from already.
    is_taken: Vec<bool>,
    /// For some keys, the partitions' columns in which each value is seen.
    by_value: Vec<HashMap<&'a str, Vec<usize>>>,
    guesses: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(
        job: &'a Job,
        pairs: &'a Pairs<'a>,
        evidence: &'a Evidence,
        names: &'a NameIndex,
    ) -> Self {
        let is_taken = vec![false; job.partition_columns.len()];
        Matcher { job, pairs, evidence, names, is_taken, by_value: Vec::new(), guesses: 0 }
    }

    pub fn take(&mut self, expression: Option<&Expression>) {
        expression
            .into_iter()
            .flat_map(Expression::columns)
            .for_each(|index| self.is_taken[index] = true);
    }

    pub fn namesake(&self, column: Column) -> Option<usize> {
        let is_positional = self.job.schema.name(column) == crate::table::names::numbered(column.0);
        let namesake =
            namesakes(self.job.schema.name(column), self.job, self.names).first().copied();
        namesake.filter(|index| !is_positional || !self.is_taken[*index])
    }

    /// A copy of the column with the same name, or something computed from it, if the values allow.
    pub fn by_name(&self, column: Column) -> Option<Expression> {
        let source = self.job.partition_column(
            *namesakes(self.job.schema.name(column), self.job, self.names).first()?,
        );
        let copied = self.pairs.support(column, &source);
        let (expression, support) = self.refine(column, source, copied);
        let is_borne_out = if self.pairs.are_merged {
            support.holds() || support.filled < SEVERAL
        } else {
            support.matched > 0
        };
        let is_positional = self.job.schema.name(column) == crate::table::names::numbered(column.0);
        if is_positional
            && self.pairs.are_merged
            && support.matched * 10 < support.filled * 9
            && self.has_better_source(column, support)
        {
            return None;
        }
        // With no merged run, a column may differ for every key just because it has changed.
        (is_borne_out || (!self.pairs.are_merged && !self.is_of_another_kind(column, &expression)))
            .then_some(expression)
    }

    fn has_better_source(&self, column: Column, support: Support) -> bool {
        let others =
            (0..self.is_taken.len()).take(64).map(|index| self.job.partition_column(index));
        others
            .map(|other| self.pairs.support(column, &other))
            .any(|other| other.rank() > support.rank())
    }

    /// Whether the stored values are all of a kind, such as hashes, that no row of the partitions
    /// has.
    fn is_of_another_kind(&self, column: Column, source: &Expression) -> bool {
        let stored: Vec<Kind> = self.pairs.history.values(column).take(256).map(Kind::of).collect();
        let arriving: Vec<Kind> = source
            .columns()
            .into_iter()
            .flat_map(|index| self.evidence.values(index).take(256))
            .map(Kind::of)
            .collect();
        let Some(&kind) = stored.first().filter(|kind| stored.iter().all(|other| other == *kind))
        else {
            return false;
        };
        let is_hidden = matches!(kind, Kind::Hash(_) | Kind::Masked);
        let is_plain_sign = is_hidden || stored.len().min(arriving.len()) >= 2 * SEVERAL;
        is_plain_sign && !arriving.is_empty() && !arriving.contains(&kind)
    }

    /// The expression of `source` that gives most stored values; `source` itself unless another
    /// does better.
    fn refine(&self, column: Column, source: Expression, copied: Support) -> (Expression, Support) {
        let mut best = (source.clone(), copied);
        if !copied.is_full() {
            // Until a run is merged, one value that happens to be another's in lower case shows
            // nothing.
            let margin = usize::from(!self.pairs.are_merged && copied.matched > 0);
            for expression in self.recastings(column, &source) {
                let support = self.pairs.support(column, &expression);
                let gain = support.matched.saturating_sub(best.1.matched + margin);
                if support.rank() > best.1.rank()
                    && gain > 0
                    && self.is_more_than_chance(&expression, support, copied)
                {
                    best = (expression, support);
                }
            }
        }
        self.with_nulls(column, best)
    }

    /// `3.1` then `3.10` is a change. Only a column that is always respelled is said to be.
    fn is_more_than_chance(
        &self,
        expression: &Expression,
        support: Support,
        copied: Support,
    ) -> bool {
        let is_respelling = matches!(
            expression,
            Expression::SpelledLike(..) | Expression::Call(Function::Round, _)
        );
        let is_of_numbers = || {
            expression.columns().into_iter().all(|index| {
                self.evidence.values(index).take(8).all(|value| Kind::of(value) == Kind::Number)
            })
        };
        !is_respelling
            || !is_of_numbers()
            || support.matched >= copied.matched + SEVERAL
            || (self.pairs.are_merged && support.is_full() && support.matched >= 2 * copied.matched)
    }

    fn recastings(&self, column: Column, source: &Expression) -> Vec<Expression> {
        let versions = self.pairs.keys.iter().flat_map(|key| &key.versions);
        let examples: Vec<&str> =
            versions.filter_map(|row| self.pairs.history.get(row, column)).take(64).collect();
        let mut found = catalogue::of_one_column(source, &examples, self.job.date_order);
        if let Some(shift) = examples
            .first()
            .filter(|example| Kind::of(example) == Kind::Date)
            .and_then(|_| self.zone_shift(column, source))
        {
            found.extend(catalogue::of_one_column(
                &source.clone().later(shift),
                &examples,
                self.job.date_order,
            ));
        }
        found
    }

    /// How much later a stored time is than its source, if by the distance between two zones.
    fn zone_shift(&self, column: Column, source: &Expression) -> Option<i64> {
        let (pairs, mut shifts) = (self.pairs, Vec::new());
        for key in pairs.keys.iter().take(8) {
            let stored = key
                .versions
                .iter()
                .filter_map(|row| pairs.dates.wall(pairs.history.get(row, column)?));
            let arriving: Vec<Instant> = pairs
                .values(key, source, &source.columns())
                .iter()
                .take(16)
                .filter_map(|text| pairs.dates.wall(text))
                .collect();
            shifts.extend(
                stored
                    .take(16)
                    .flat_map(|stored| arriving.iter().map(move |arriving| stored - *arriving)),
            );
        }
        let is_between_zones = |shift: &i64| {
            *shift != 0 && shift % (Instant::HOUR / 4) == 0 && shift.abs() <= 14 * Instant::HOUR
        };
        commonest(shifts.into_iter().filter(is_between_zones)).map(|(shift, _)| shift)
    }

    /// Adds a stand-in for NULL, or takes away a word for it, where the history always has.
    fn with_nulls(
        &self,
        column: Column,
        (expression, support): (Expression, Support),
    ) -> (Expression, Support) {
        let (pairs, history) = (self.pairs, self.pairs.history);
        let Some(&source) = expression.columns().first().filter(|_| pairs.are_merged) else {
            return (expression, support);
        };
        let has_null = history.rows.iter().any(|row| history.get(row, column).is_none());
        let versions_where = |value: Option<&'static str>| {
            let keys = pairs.keys.iter().filter(move |key| {
                key.arrivals.iter().any(|row| pairs.partitions.get(*row, source) == value)
            });
            keys.flat_map(|key| &key.versions).map(|row| history.get(row, column))
        };
        if has_null {
            let brings = |key: &KeyPairs, value: Option<&str>| {
                key.arrivals.iter().any(|row| pairs.partitions.get(*row, source) == value)
            };
            let is_null = |word: &&'static str| {
                let only_word =
                    pairs.keys.iter().filter(|key| brings(key, Some(word)) && !brings(key, None));
                only_word
                    .flat_map(|key| &key.versions)
                    .any(|row| history.get(row, column).is_none())
                    && history.values(column).all(|value| value != *word)
            };
            let word = ["", "NULL", "null", "\\N"].into_iter().find(is_null);
            return (
                word.map_or(expression.clone(), |word| {
                    expression.then(Function::NullIf, [Expression::text(word)])
                }),
                support,
            );
        }
        if !support.is_full() {
            let seen: HashSet<&str> = self.evidence.values(source).collect();
            if let Some((stand_in, _)) =
                commonest(versions_where(None).flatten().filter(|value| !seen.contains(value)))
            {
                let filled =
                    expression.clone().then(Function::Coalesce, [Expression::text(stand_in)]);
                let with_it = pairs.support(column, &filled);
                if with_it.matched >= support.matched + SEVERAL
                    || (with_it.matched > support.matched && matches!(stand_in, "" | "NULL"))
                {
                    return (filled, with_it);
                }
            }
        }
        (expression, support)
    }

    /// The source of a column with no namesake, and another that would do as well.
    pub fn by_values(&mut self, column: Column) -> Option<(Expression, Option<Expression>)> {
        let history = self.pairs.history;
        let first = history.rows.first().map(|row| history.get(row, column))?;
        let mut measured = self.shortlist(column);
        if history.rows.iter().all(|row| history.get(row, column) == first)
            && self.namesake(column).is_none()
        {
            let copy = measured
                .into_iter()
                .find(|(_, support)| support.is_full() && support.filled > 0)
                .map(|(source, _)| source);
            let is_shown = self.pairs.are_merged && self.pairs.version_count() >= SEVERAL;
            return is_shown.then(|| (Expression::Literal(first.map(String::from)), copy));
        }
        if !measured.iter().any(|(_, support)| support.is_full()) {
            measured.extend(self.computed(column));
        }
        if self.pairs.are_merged && !measured.iter().any(|(_, support)| support.is_full()) {
            for expression in super::combined::of_two_columns(column, self.job, self.pairs) {
                let support = self.pairs.support(column, &expression);
                measured.push((expression, support));
            }
        }
        measured.retain(|(expression, support)| self.is_convincing(column, expression, *support));
        let best = measured.iter().rev().max_by_key(|(_, support)| support.rank())?.clone();
        let is_unused = |expression: &Expression| {
            expression.columns().iter().all(|index| !self.is_taken[*index])
        };
        let is_old_value = |expression: &Expression| {
            expression.to_string().contains("before.") || expression.to_string().contains("old.")
        };
        let mut equals = measured
            .iter()
            .filter(|(_, support)| *support == best.1)
            .map(|(expression, _)| expression);
        let rival = equals.find(|other| {
            other.columns() != best.0.columns() && is_unused(other) && !is_old_value(other)
        });
        Some((best.0, rival.cloned()))
    }

    fn is_convincing(&self, column: Column, expression: &Expression, support: Support) -> bool {
        // A column with few values matches any other by chance, so then every version must.
        let beats_chance = || {
            (support.matched
                - self.pairs.chance_support(column, expression).matched.min(support.matched))
                * 5
                >= support.filled
        };
        support.matched >= SEVERAL.min(support.filled.max(2))
            && support.holds()
            && ((support.is_full() && self.pairs.are_merged) || beats_chance())
    }

    /// The partitions' columns in which a column's values are most often seen, each as refined as
    /// helps.
    fn shortlist(&mut self, column: Column) -> Vec<(Expression, Support)> {
        let pairs = self.pairs;
        if self.by_value.is_empty() {
            self.by_value = pairs
                .keys
                .iter()
                .take(48)
                .map(|key| columns_by_value(&key.arrivals, pairs))
                .collect();
        }
        let mut counts = vec![0_usize; self.is_taken.len()];
        for (key, by_value) in pairs.keys.iter().zip(&self.by_value) {
            let found = key
                .versions
                .iter()
                .take(4)
                .filter_map(|row| by_value.get(pairs.history.get(row, column)?));
            found.flatten().for_each(|index| counts[*index] += 1);
        }
        let mut likely: Vec<usize> = (0..counts.len()).filter(|index| counts[*index] > 0).collect();
        likely.sort_by_key(|&index| (std::cmp::Reverse(counts[index]), self.is_taken[index]));
        let mut measured: Vec<(Expression, Support)> = Vec::new();
        for source in likely.into_iter().take(4).map(|index| self.job.partition_column(index)) {
            let copied = pairs.support(column, &source);
            let is_found = measured.iter().any(|(_, support)| support.is_full());
            measured.push(if is_found {
                (source, copied)
            } else {
                self.refine(column, source, copied)
            });
        }
        measured
    }

    /// Tries the catalogue on each of the partitions' columns, unused ones first.
    fn computed(&mut self, column: Column) -> Vec<(Expression, Support)> {
        let mut sources: Vec<usize> = (0..self.is_taken.len()).collect();
        sources.sort_by_key(|index| self.is_taken[*index]);
        let mut measured = Vec::new();
        for source in sources {
            if self.guesses > MOST_GUESSES {
                break;
            }
            for expression in self.recastings(column, &self.job.partition_column(source)) {
                self.guesses += 1;
                if self.pairs.has_some_support(column, &expression) {
                    let support = self.pairs.support(column, &expression);
                    measured.push(self.with_nulls(column, (expression, support)));
                }
            }
        }
        measured
    }
}

fn columns_by_value<'a>(rows: &[usize], pairs: &Pairs<'a>) -> HashMap<&'a str, Vec<usize>> {
    let mut by_value = HashMap::<&str, Vec<usize>>::default();
    for index in 0..pairs.partitions.names.len() {
        for value in rows.iter().take(64).filter_map(|row| pairs.partitions.get(*row, index)) {
            let columns = by_value.entry(value).or_default();
            if columns.last() != Some(&index) {
                columns.push(index);
            }
        }
    }
    by_value
}

//! Decides which rows of the partitions are deletes, and which never enter the history.

use std::collections::BTreeMap;

use super::Learner;
use crate::infer::Evidence;
use crate::infer::trial::KeyStory;
use crate::job::{
    Assumption, Comparison, Decision, Deletes, Expression, Feed, Function, Job, Settings,
};
use crate::merge::{Arrival, SEVERAL};
use crate::table::{names, stamp, value};

/// The kinds of change, as change-data capture writes them.
const DELETES: [&str; 6] = ["d", "delete", "deleted", "del", "-d", "删除"];
const OLD_IMAGES: [&str; 4] = ["ub", "-u", "update_preimage", "update_before"];
#[rustfmt::skip]
const OTHER_CHANGES: [&str; 20] = [
    "i", "u", "c", "r", "ua", "+i", "+u", "insert", "update", "upsert", "create", "read", "snapshot", "bootstrap",
    "bootstrap-insert", "update_postimage", "update_after", "新增", "修改", "更新",
];
/// A column with more values than this describes its row, and does not sort rows into kinds.
const MOST_VALUES: usize = 32;
const MOST_PROPOSALS: usize = 5;

fn is_among(value: &str, words: &[&str]) -> bool {
    words.iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}

pub fn is_kind_of_change(value: &str) -> bool {
    [&DELETES[..], &OLD_IMAGES, &OTHER_CHANGES].iter().any(|words| is_among(value, words))
}

fn distinct_values(column: usize, evidence: &Evidence) -> Vec<&str> {
    let mut values: Vec<&str> = Vec::new();
    for value in evidence.values(column) {
        if values.len() > MOST_VALUES {
            break;
        }
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

/// Takes a column that the history lacks, such as `op` or `is_deleted`, at its word.
pub(super) fn by_usual_words(job: &mut Job, evidence: &Evidence, settings: &Settings) {
    if settings.deleted_when.is_some() {
        return;
    }
    let is_stored = job.stored_partition_columns();
    for column in (0..is_stored.len()).filter(|column| !is_stored[*column]) {
        let (name, values) = (&job.partition_columns[column], distinct_values(column, evidence));
        let known = values.iter().filter(|value| is_kind_of_change(value)).count();
        let are_words = known == values.len() && values.iter().any(|value| value.len() > 2);
        let is_operation =
            (names::is_operation(name) && (known * 2 >= values.len())) || (are_words && known > 0);
        let deletes = if is_operation {
            let own = values.iter().find(|value| is_among(value, &DELETES)).copied();
            own.unwrap_or(if values.first().is_some_and(|value| value.len() <= 2) {
                "D"
            } else {
                names::DELETE
            })
        } else if names::is_deleted_flag(name.rsplit('.').next().unwrap_or(name))
            && values.iter().all(|word| value::truth(word.as_bytes()).is_some())
        {
            "true"
        } else {
            continue;
        };
        job.rules.deletes = Some(Deletes { column, values: vec![deletes.into()] });
        if let Some(old_image) = values
            .iter()
            .find(|value| is_among(value, &OLD_IMAGES))
            .filter(|_| settings.filter.is_none())
        {
            job.rules.filter = Some(leaving_out(job, column, &Mark::Value(old_image), false));
        }
        return;
    }
}

/// What sets some rows apart in one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mark<'a> {
    Value(&'a str),
    Null,
    /// Any value, as in a `deleted_at`.
    Filled,
}

/// What is left of a filter without its conditions against one value of a column.
fn letting_in(job: &Job, filter: &Expression, column: usize, value: &str) -> Option<Expression> {
    if let Expression::Call(Function::And, parts) = filter {
        let kept = parts.iter().filter_map(|part| letting_in(job, part, column, value));
        return kept.reduce(|all, part| all.then(Function::And, [part]));
    }
    let passes = || {
        filter.evaluate(&|_| Some(value.into()), job.dates()).as_deref()
            == Some(crate::job::functions::TRUE)
    };
    (filter.columns() != [column] || passes()).then(|| filter.clone())
}

/// The job's filter, made to leave out the rows with a mark too.
fn leaving_out(job: &Job, column: usize, mark: &Mark, has_nulls: bool) -> Expression {
    let source = job.partition_column(column);
    let condition = match mark {
        Mark::Null => source.then(Function::IsNotNull, []),
        Mark::Filled => source.then(Function::IsNull, []),
        Mark::Value(value) => {
            let filled = if has_nulls {
                source.then(Function::Coalesce, [Expression::text("")])
            } else {
                source
            };
            filled.then(Function::Compare(Comparison::Unequal), [Expression::text(value)])
        }
    };
    job.rules
        .filter
        .clone()
        .map_or(condition.clone(), |filter| filter.then(Function::And, [condition]))
}

/// The job's deletes, with the rows that have a mark among them, if one rule can say that.
fn deleting(job: &Job, column: usize, mark: &Mark) -> Option<Deletes> {
    let known = job.rules.deletes.as_ref().filter(|deletes| deletes.column == column);
    match mark {
        Mark::Value(value) if !value.contains('|') => {
            let values = known
                .into_iter()
                .flat_map(|deletes| deletes.values.clone())
                .chain([value.to_string()]);
            Some(Deletes { column, values: values.collect() })
        }
        Mark::Filled => Some(Deletes { column, values: Vec::new() }),
        _ => None,
    }
}

impl<'a> Learner<'a> {
    pub(super) fn learn_deletes_and_filter(&mut self) {
        if self.best.misfit == 0 {
            return;
        }
        if self.settings.deleted_when.is_none() && self.job().rules.deletes.is_some() {
            self.consider(self.with(|rules| rules.deletes = None), SEVERAL);
        }
        let is_stored = self.job().stored_partition_columns();
        for (column, mark) in self.marks_of_rows_not_stored() {
            let name = &self.job().partition_columns[column];
            let is_delete_word =
                |value: &str| is_among(value, &DELETES) && (value.len() > 1 || !is_stored[column]);
            let says_deleted = names::is_deleted_flag(name)
                || matches!(mark, Mark::Value(value) if is_delete_word(value));
            if !says_deleted && self.is_mark_of_one_run(column, &mark) {
                continue;
            }
            let has_nulls = self
                .evidence
                .partitions
                .rows()
                .any(|row| self.evidence.partitions.get(row, column).is_none());
            let filter = Some(leaving_out(self.job(), column, &mark, has_nulls))
                .filter(|_| self.settings.filter.is_none());
            let deletes = deleting(self.job(), column, &mark)
                .filter(|_| self.settings.deleted_when.is_none());
            let mut jobs = [
                filter.map(|filter| self.with(|rules| rules.filter = Some(filter))),
                deletes.map(|deletes| self.with(|rules| rules.deletes = Some(deletes))),
            ];
            // Where both fit, the words decide; the second is then taken only if it is better.
            if says_deleted {
                jobs.reverse();
            }
            let mut is_taken = false;
            for job in jobs.into_iter().flatten() {
                is_taken |= if says_deleted || is_taken {
                    self.consider(job, 1)
                } else {
                    self.consider_as_habit(job)
                };
            }
        }
    }

    /// Whether a value is that of all the rows of one run and of no others, as a batch's number is.
    /// A run that went wrong is no rule.
    fn is_mark_of_one_run(&self, column: usize, mark: &Mark) -> bool {
        let Mark::Value(value) = mark else { return false };
        let has_mark = |arrival: &&Arrival| {
            self.evidence.partitions.get(self.best.sample_row(arrival.row), column) == Some(*value)
        };
        let arrivals = || self.stories.iter().flat_map(|story| &story.rows.arrivals);
        let Some(first) = arrivals().find(has_mark) else { return false };
        arrivals().all(|arrival| has_mark(&arrival) == (arrival.run == first.run))
    }

    /// The marks of the rows that the history most often fails to have, the likeliest first.
    fn marks_of_rows_not_stored(&self) -> Vec<(usize, Mark<'a>)> {
        let (table, sample) = (&self.best.zipper.table, &self.evidence.partitions);
        let mut rows: Vec<(usize, bool)> = Vec::new();
        for story in &self.stories {
            for (event, row) in story.events.iter().filter_map(|event| Some((event, event.row?))) {
                let is_lost = story.version_at(event.at).is_none_or(|version| {
                    self.job().rules.feed != Feed::Snapshots && !table.same_values(version.row, row)
                });
                rows.push((self.best.sample_row(row), is_lost));
            }
        }
        let all_lost = rows.iter().filter(|(_, is_lost)| *is_lost).count();
        let mut found = Vec::new();
        for column in (0..sample.names.len()).filter(|_| all_lost > 0) {
            let mut counts = BTreeMap::<Mark, (usize, usize)>::new();
            for &(row, is_lost) in &rows {
                let value = sample.get(row, column);
                // A day sorts rows by run, and a run that went wrong is no rule.
                let own = value
                    .filter(|value| {
                        counts.len() <= MOST_VALUES + 2
                            && stamp::evident(value.as_bytes()).is_none()
                    })
                    .map(Mark::Value);
                for mark in
                    own.into_iter().chain([if value.is_some() { Mark::Filled } else { Mark::Null }])
                {
                    let (all, lost) = counts.entry(mark).or_default();
                    (*all, *lost) = (*all + 1, *lost + usize::from(is_lost));
                }
            }
            let has_kinds = counts.len() <= MOST_VALUES + 2;
            for (mark, (all, lost)) in
                counts.into_iter().filter(|(mark, _)| has_kinds || !matches!(mark, Mark::Value(_)))
            {
                // A job that stopped heeding the mark halfway has still lost a good share of its
                // rows.
                let (share, others) = (
                    lost as f64 / all as f64,
                    (all_lost - lost) as f64 / (rows.len() - all).max(1) as f64,
                );
                if all < rows.len() && share >= 0.2 && share > 2.0 * others {
                    found.push((lost as f64 * share, column, mark));
                }
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().take(MOST_PROPOSALS).map(|(_, column, mark)| (column, mark)).collect()
    }

    /// Rows of a kind that no merged run has had, which may or may not be deletes.
    pub(super) fn doubts_about_deletes(&self) -> Vec<Assumption> {
        let (job, sample) = (self.job(), &self.evidence.partitions);
        if self.settings.deleted_when.is_some() || !self.evidence.known.has_history {
            return Vec::new();
        }
        let merged_rows = || {
            self.stories
                .iter()
                .flat_map(|story| &story.rows.arrivals)
                .filter(|arrival| self.best.is_merged(arrival))
        };
        let is_new = |column: usize, value: &str| {
            merged_rows()
                .all(|arrival| sample.get(self.best.sample_row(arrival.row), column) != Some(value))
        };
        let filtered: Vec<usize> = job
            .rules
            .filter
            .iter()
            .flat_map(Expression::columns)
            .filter(|_| self.settings.filter.is_none())
            .collect();
        let mut rivals = Vec::new();
        for (column, name) in job.partition_columns.iter().enumerate() {
            let is_steering = job
                .rules
                .deletes
                .as_ref()
                .is_some_and(|deletes| deletes.column == column && !deletes.values.is_empty());
            let is_flag = names::is_deleted_flag(name) && job.rules.deletes.is_none();
            if !is_steering && !is_flag && !filtered.contains(&column) {
                continue;
            }
            for value in distinct_values(column, self.evidence) {
                let is_delete = job.rules.deletes.as_ref().is_some_and(|deletes| {
                    deletes.column == column && deletes.matches(&Some(value.into()))
                });
                let is_plain = is_among(value, &OTHER_CHANGES)
                    || is_among(value, &OLD_IMAGES)
                    || value::truth(value.as_bytes()) == Some(false);
                let is_stored = || {
                    self.evidence.history.names.iter().position(|own| own == name).is_some_and(
                        |place| self.evidence.history.column(place).any(|own| own == value),
                    )
                };
                if !is_delete && !is_plain && is_new(column, value) && !is_stored() {
                    // A row that the filter still left out would delete nothing.
                    let filter = job
                        .rules
                        .filter
                        .as_ref()
                        .and_then(|filter| letting_in(job, filter, column, value));
                    rivals.extend(deleting(job, column, &Mark::Value(value)).map(|deletes| {
                        self.with(|rules| (rules.deletes, rules.filter) = (Some(deletes), filter))
                    }));
                }
            }
        }
        // A filtered value that a stored key has taken, and kept its version, is proved to be no
        // delete. A key that has lost its versions proves nothing.
        let outlives_delete = |story: &KeyStory| {
            story
                .events
                .iter()
                .any(|event| event.row.is_none() && story.version_at(event.at).is_some())
        };
        rivals.retain(|rival| {
            self.try_job(rival.clone()).is_some_and(|trial| {
                trial.lead_over(&self.best) >= 0
                    || (rival.rules.filter != job.rules.filter
                        && !trial.stories().iter().any(outlives_delete))
            })
        });
        rivals
            .into_iter()
            .take(MOST_PROPOSALS)
            .map(|rival| Assumption { about: Decision::Deletes, rival: Some(rival) })
            .collect()
    }
}

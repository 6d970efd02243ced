//! The job as a form: a line for each rule and column, and what else each could be.

use super::Dataset;
use crate::job::{ColumnSetting, Decision, Settings};
use crate::table::{Column, OnChange};
use crate::words::{Result, Text, job_form as say};

type Label = fn() -> Text;

/// What a rule may be set to.
#[derive(Clone, Copy)]
enum Choices {
    Words(&'static [(&'static str, Label)]),
    StoredColumn,
    PartitionColumn,
    Typed,
}

/// Each rule: its setting, its name, and the decision that it states, if that can be in doubt.
#[rustfmt::skip]
const RULES: [(&str, Label, Choices, Option<Decision>); 16] = [
    ("key", say::key, Choices::StoredColumn, Some(Decision::Key)),
    ("start", say::start, Choices::StoredColumn, None),
    ("end", say::end, Choices::StoredColumn, None),
    ("ends", say::ends, Choices::Words(&[("inclusive", say::inclusive), ("exclusive", say::exclusive)]), Some(Decision::Ends)),
    ("open-end", say::open_end, Choices::Typed, None),
    ("timezone", say::zone, Choices::Typed, Some(Decision::Zone)),
    ("feed", say::feed, Choices::Words(&[("changes", say::changes), ("snapshots", say::snapshots), ("journal", say::journal)]), Some(Decision::Feed)),
    ("unchanged", say::unchanged, Choices::Words(&[("skip", say::skip), ("version", say::version)]), None),
    ("where", say::filter, Choices::Typed, None),
    ("deleted-when", say::deletes, Choices::PartitionColumn, Some(Decision::Deletes)),
    ("order-by", say::winner, Choices::PartitionColumn, None),
    ("starts-at", say::starts, Choices::Words(&[("partition", say::by_partition), ("run-time", say::by_run)]), None),
    ("day-offset", say::offset, Choices::Words(&[("0", say::same_day), ("1", say::next_day)]), None),
    ("first-start", say::first_start, Choices::Words(&[("same", say::like_others), ("1900-01-01", Text::default), ("1970-01-01", Text::default)]), Some(Decision::FirstStart)),
    ("created", say::created, Choices::PartitionColumn, None),
    ("through", say::through, Choices::Typed, None),
];
/// The rules from here on are about partitions.
const FIRST_OF_PARTITIONS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Given,
    Learned,
    Assumed,
}

/// What a line of the form is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Rule(&'static str),
    Column(String),
}

pub struct FormLine {
    pub subject: Subject,
    pub name: Text,
    /// As it would be typed.
    pub value: String,
    pub meaning: Text,
    pub standing: Standing,
}

impl Dataset {
    pub(crate) fn job_form(&self) -> Vec<FormLine> {
        let (job, given, resolved) = (self.job(), self.settings().entries(), self.resolved());
        let standing = |is_given: bool, about: Option<Decision>| match about {
            _ if is_given => Standing::Given,
            Some(about) if self.opened.learned.assumes(about) => Standing::Assumed,
            _ => Standing::Learned,
        };
        let rule = |(setting, name, choices, about): (&'static str, Label, Choices, _)| {
            let words = if let Choices::Words(words) = choices { words } else { &[] };
            let typed = Some(resolved.typed(setting).join(",")).filter(|typed| !typed.is_empty());
            let value =
                typed.or(words.first().map(|(word, _)| word.to_string())).unwrap_or_default();
            let meaning = words
                .iter()
                .find(|(word, _)| *word == value)
                .map(|(_, meaning)| meaning())
                .unwrap_or_default();
            FormLine {
                subject: Subject::Rule(setting),
                name: name(),
                value,
                meaning,
                standing: standing(given.contains_key(setting), about),
            }
        };
        let column = |column: Column| {
            let name = job.schema.name(column);
            FormLine {
                subject: Subject::Column(name.into()),
                name: Text::plain(name),
                value: job.source_in_words(column).unwrap_or_default(),
                meaning: job.role_in_words(column),
                standing: standing(
                    self.settings().column.contains_key(name),
                    Some(Decision::Column(column)),
                ),
            }
        };
        let count = if self.has_partitions() { RULES.len() } else { FIRST_OF_PARTITIONS };
        RULES.into_iter().take(count).map(rule).chain(job.schema.columns().map(column)).collect()
    }

    /// What else a line could be, each as the flags that would make it so.
    pub(crate) fn other_ways(&self, subject: &Subject, flags: &Settings) -> Vec<(Text, Settings)> {
        let (job, given, mut ways) = (self.job(), self.settings(), Vec::new());
        match subject {
            Subject::Rule(setting) => {
                let plain = |names: &[String]| {
                    names.iter().map(|name| (name.clone(), Text::default())).collect()
                };
                let values: Vec<(String, Text)> =
                    match RULES.iter().find(|rule| rule.0 == *setting).map(|rule| rule.2) {
                        Some(Choices::Words(words)) => words
                            .iter()
                            .map(|(word, meaning)| (word.to_string(), meaning()))
                            .collect(),
                        Some(Choices::StoredColumn) => plain(&self.columns()),
                        Some(Choices::PartitionColumn) if *setting == "deleted-when" => {
                            plain(&self.delete_marks())
                        }
                        Some(Choices::PartitionColumn) => plain(&job.partition_columns),
                        _ => Vec::new(),
                    };
                for (value, meaning) in values {
                    let label = Text::join([Text::plain(format!("{value:11}")), meaning], " ");
                    ways.extend(
                        subject.stating(&value, flags, given).ok().map(|flags| (label, flags)),
                    );
                }
            }
            Subject::Column(name) => {
                let roles = [
                    (say::tracked(), OnChange::Tracked),
                    (say::carried(), OnChange::Carried),
                    (say::overwritten(), OnChange::Overwritten),
                    (say::overwritten_while_open(), OnChange::OverwrittenWhileOpen),
                ];
                ways.extend(roles.map(|(label, role)| {
                    (label, with_column(name, flags, given, |own| own.set_on_change(role)))
                }));
                let from = |index: usize| job.partition_column(index).to_string();
                let sources = (0..job.partition_columns.len()).map(from);
                ways.extend(sources.map(|from| {
                    (
                        say::copied_from(&from),
                        with_column(name, flags, given, |own| own.from = Some(from)),
                    )
                }));
            }
        }
        let learning = subject
            .stating("", flags, given)
            .ok()
            .filter(|learning| learning.entries() != flags.entries());
        ways.extend(learning.map(|flags| (say::learn_it(), flags)));
        ways
    }

    /// `COL=VALUE` for each value of the sampled partitions' columns that have only a few.
    fn delete_marks(&self) -> Vec<String> {
        let files = self.files();
        let last = &files.partitions[files.partitions.len().saturating_sub(2)..];
        let Ok(sample) = files.partition_columns.sample(
            last,
            |_| crate::source::Pick::First(500),
            Some(self.zone()),
        ) else {
            return Vec::new();
        };
        let of_column = |(column, name): (usize, &String)| {
            let values: std::collections::BTreeSet<&str> = sample.column(column).collect();
            let few = values.iter().filter(|_| values.len() <= 5);
            few.map(|value| format!("{name}={value}")).collect::<Vec<_>>()
        };
        sample.names.iter().enumerate().flat_map(of_column).collect()
    }
}

impl Subject {
    pub fn name(&self) -> &str {
        match self {
            Subject::Rule(setting) => setting,
            Subject::Column(name) => name,
        }
    }

    /// The flags with a typed value. With none, it is learned again. `given` has what the file says
    /// too.
    pub fn stating(&self, value: &str, flags: &Settings, given: &Settings) -> Result<Settings> {
        let value = Some(value.trim()).filter(|value| !value.is_empty());
        match (self, value) {
            (Subject::Rule(setting), _) => flags.with(setting, value.map(Into::into)),
            (Subject::Column(name), Some(from)) => {
                Ok(with_column(name, flags, given, |own| own.from = Some(from.into())))
            }
            (Subject::Column(name), None) => {
                let mut flags = flags.clone();
                flags.column.remove(name);
                Ok(flags)
            }
        }
    }
}

fn with_column(
    name: &str,
    flags: &Settings,
    given: &Settings,
    change: impl FnOnce(&mut ColumnSetting),
) -> Settings {
    let (mut flags, mut own) = (flags.clone(), given.column.get(name).cloned().unwrap_or_default());
    (own.generated, own.follows) = (None, None);
    change(&mut own);
    flags.column.insert(name.into(), own);
    flags
}

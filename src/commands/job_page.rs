//! What was learned: as a line, as a page, and as the settings that say the same.

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::Dataset;
use super::rivals::{in_words, option};
use crate::check::{Audit, Kind};
use crate::job::{Decision, Settings};
use crate::merge::Lens;
use crate::table::{Column, OnChange, Role};
use crate::words::{Lang, Text, commands as say, common, job, number, visible};

/// What `lalian job` reports.
#[derive(Serialize)]
pub struct JobReport {
    /// The keys of `lalian.toml`.
    job: toml::Table,
    /// The settings that the rows leave open.
    assumed: Vec<&'static str>,
    not_compared: Vec<String>,
    /// How many merged runs were compared, and how many keys they give as they are stored.
    runs: usize,
    reproduced: Option<usize>,
    keys: usize,
}

impl Dataset {
    /// The job in a few phrases.
    pub(crate) fn job_in_brief(&self) -> Vec<Text> {
        let (job, schema) = (self.job(), &self.table().schema);
        let decision = |about: Decision| match self.opened.learned.assumes(about) {
            true => say::assumed(in_words(about, job), option(about)),
            false => in_words(about, job),
        };
        let listed = |columns: Vec<Column>| {
            Some(schema.names(&columns).join(",")).filter(|names| !names.is_empty())
        };
        let is_made =
            |column: &Column| job.expression(*column).is_some() && !job.is_plain_copy(*column);
        let is_overwritten = |column: &Column| {
            matches!(
                schema.role(*column),
                Role::Supplied(OnChange::Overwritten | OnChange::OverwrittenWhileOpen)
            )
        };

        let mut parts =
            vec![decision(Decision::Key), decision(Decision::Ends), job.open_end_in_words()];
        parts.extend(self.has_partitions().then(|| decision(Decision::Feed)));
        parts.extend(job.rules_in_words());
        parts.extend(self.opened.is_unaligned.then(say::unaligned));
        parts.extend(self.files().copy_day.map(say::copy_is));
        parts.extend(
            listed(schema.columns_where(|role| *role == Role::Supplied(OnChange::Carried)))
                .map(job::ignoring),
        );
        parts.extend(
            listed(schema.columns().filter(is_overwritten).collect()).map(job::overwriting),
        );
        parts.extend(listed(schema.not_compared()).map(say::not_comparing));
        let made: Vec<Column> = schema.columns().filter(is_made).collect();
        parts.extend(made.iter().take(3).map(|&column| in_words(Decision::Column(column), job)));
        parts.extend((made.len() > 3).then(|| common::and_more(made.len() - 3)));
        parts
    }

    /// The partitions' columns that a write leaves out of the history.
    pub(crate) fn dropped_columns(&self) -> Vec<Text> {
        let job = self.job();
        let unused =
            job.unused_partition_columns().into_iter().map(|index| &job.partition_columns[index]);
        // An event has many fields that are about the event, and a day's column repeats its folder.
        let is_event = job.partition_columns.iter().any(|name| name.contains('.'));
        let days: Vec<&String> = crate::table::names::day_columns(&job.partition_columns).collect();
        unused
            .filter(|name| self.has_history() && !is_event && !days.contains(name))
            .map(say::column_dropped)
            .collect()
    }

    pub(crate) fn job_report(&self) -> JobReport {
        let (schema, keys) = (&self.table().schema, self.merged_keys());
        let runs = self.zipper.calendar.verified().count();
        let differing = || Audit::of(&self.zipper, Lens::Stored).keys_with(Kind::Differs).count();
        JobReport {
            job: self.job_entries(),
            assumed: self
                .opened
                .learned
                .assumptions
                .iter()
                .map(|assumption| setting(assumption.about))
                .collect(),
            not_compared: schema.names(&schema.not_compared()),
            runs,
            reproduced: (runs > 0).then(|| keys.saturating_sub(differing())),
            keys,
        }
    }

    /// The job in plain words, a line each.
    pub(crate) fn job_page(&self, lang: Lang, dot: &str, arrow: &str) -> Vec<String> {
        let (job, report, title) = (self.job(), self.job_report(), &self.location().title);
        let runs = common::runs(self.partition_dates().len());
        let heading = if self.has_partitions() {
            say::job_title(title, job.feed_in_words(), runs)
        } else {
            say::job_alone(title)
        };
        let proof = report.reproduced.map_or_else(say::nothing_reproduced, |right| {
            say::reproduces(number(right), common::keys(report.keys))
        });
        let mut rules = vec![job.ends_in_words(), job.open_end_in_words()];
        rules.extend(job.rules_in_words());
        let mut lines =
            vec![Text::join([heading, proof], dot), Text::join(rules, dot), Text::default()];
        lines.extend(self.column_lines(arrow));

        let unused: Vec<&str> = job
            .unused_partition_columns()
            .into_iter()
            .map(|index| job.partition_columns[index].as_str())
            .collect();
        if !unused.is_empty() {
            lines.extend([Text::default(), say::unused_columns(unused.join(", "))]);
        }
        for (index, assumption) in self.opened.learned.assumptions.iter().enumerate() {
            lines.extend([Text::default(), say::only_assumed()].into_iter().filter(|_| index == 0));
            let (own, option) = (in_words(assumption.about, job), option(assumption.about));
            let rival = assumption.rival.as_ref().map(|rival| in_words(assumption.about, rival));
            let line = rival.map_or_else(
                || say::say_with(&own, option),
                |rival| say::or_else(&own, rival, option),
            );
            lines.push(Text::join([Text::default(), line], "  "));
        }
        lines.iter().map(|line| visible::text(line.get(lang)).into_owned()).collect()
    }

    fn column_lines(&self, arrow: &str) -> Vec<Text> {
        let (job, schema) = (self.job(), &self.table().schema);
        let source = |column: Column| {
            job.source_in_words(column)
                .map(|source| format!("{arrow} {source}"))
                .unwrap_or_default()
        };
        let name_width = schema.values.iter().map(|name| name.width()).max().unwrap_or(0);
        let source_width =
            schema.columns().map(|column| source(column).width()).max().unwrap_or(0).min(40);
        let line = |column: Column| {
            let start = format!(
                "  {}  {}",
                visible::pad(schema.name(column), name_width),
                visible::pad(&source(column), source_width)
            );
            Text::join([Text::plain(start), job.role_in_words(column)], "  ")
        };
        schema.columns().map(line).collect()
    }

    /// The job as the keys of `lalian.toml`.
    pub(super) fn job_entries(&self) -> toml::Table {
        Settings { history: None, partitions: Vec::new(), ..self.resolved() }.entries()
    }

    /// The settings that were given, with the job filled in.
    pub(crate) fn resolved(&self) -> Settings {
        let (files, schema, mut learned) =
            (self.files(), &self.table().schema, self.job().to_settings());
        let is_named = files
            .history
            .iter()
            .chain(files.partitions.iter().map(|partition| &partition.input))
            .next()
            .is_some_and(|input| input.header().is_some());
        if !is_named {
            learned.columns = schema.names(&schema.file_order);
        }
        if !self.has_partitions() {
            (learned.feed, learned.unchanged) = (None, None);
        }
        self.settings().or(&learned)
    }
}

/// The key of `lalian.toml` that states a decision.
fn setting(about: Decision) -> &'static str {
    option(about).strip_prefix("--").unwrap_or("column")
}

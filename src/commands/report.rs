//! The result of checking a table.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Dataset;
use crate::check::{self, Audit, Cause, CauseKind, Cost, Kind};
use crate::job::{Feed, typed};
use crate::merge::{Calendar, Lens, RunId, Step, cadence};
use crate::table::{Day, Instant, Origin, Place};
use crate::words::{Lang, Result, Text, check as say, common, number};

const EXAMPLES: usize = 5;

/// What a check comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// No error, in all that there was to compare.
    Sound,
    /// Some key has an error.
    Broken,
    /// No error, but partitions that were given or days that were asserted could not be compared.
    Unverified,
}

/// What `check` found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What it comes to.
    pub verdict: Verdict,
    /// The mistakes that broke the table, the most harmful first.
    pub causes: Vec<CauseReport>,
    /// The first findings of each kind, errors first.
    pub findings: Vec<FindingReport>,
    /// How many findings of each kind there are in all.
    pub counts: BTreeMap<Kind, usize>,
    /// How many keys have an error.
    pub broken_keys: usize,
    /// The days that were compared with their partitions.
    pub verified: Vec<Day>,
    /// The days on which the history changed that could not be compared.
    pub unverified: Vec<Day>,
    /// The columns that could not be compared with the partitions.
    pub not_compared: Vec<String>,
    job: toml::Table,
    #[serde(skip)]
    pub(crate) audit: Audit,
}

/// A mistake, and the keys that it broke.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CauseReport {
    /// What happened.
    pub kind: CauseKind,
    /// The earliest partition at which it alters the result.
    pub date: Option<Day>,
    /// How many keys it broke.
    pub keys: usize,
    /// Whether replaying with the mistake gives the stored rows.
    pub confirmed: bool,
    /// The columns whose values it made wrong.
    pub columns: Vec<String>,
    /// The cause in an English sentence.
    pub summary: String,
    /// One difference with both values, in English.
    pub seen: Option<String>,
    /// The last partition of a mistake that lasted, or the day after which an old one ran.
    pub until: Option<Day>,
    /// How many keys queries get wrong, where there is a replay to say.
    pub cost: Option<Cost>,
    /// The parts of its first keys.
    pub examples: Vec<Vec<Option<String>>>,
    alternatives: Vec<Alternative>,
    #[serde(skip)]
    pub(crate) cause: Cause,
}

#[derive(Clone, Debug, Serialize)]
struct Alternative {
    kind: CauseKind,
    date: Day,
}

/// One kind of thing found in one key, or in the table as a whole.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FindingReport {
    /// What was found.
    pub kind: Kind,
    /// `error` or `note`.
    pub severity: &'static str,
    /// The key's parts; none for a finding about the whole table.
    pub key: Vec<Option<String>>,
    /// The rows that show it.
    pub rows: Vec<Place>,
    /// The day that a finding about a partition concerns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Day>,
}

impl Report {
    /// Whether anything is wrong, as opposed to merely noted.
    pub fn has_errors(&self) -> bool {
        self.counts.keys().any(|kind| kind.is_error())
    }

    pub(super) fn keep_only_errors(&mut self) {
        self.counts.retain(|kind, _| kind.is_error());
        self.findings.retain(|finding| finding.kind.is_error());
    }

    /// Adds the errors that a comparison with the source found, in keys of which `shared` have
    /// errors already.
    pub(super) fn and(mut self, source: Report, shared: usize) -> Report {
        if source.has_errors() {
            self.verdict = Verdict::Broken;
        }
        self.broken_keys += source.broken_keys - shared;
        self.causes.extend(source.causes);
        self.findings.extend(source.findings);
        for (kind, count) in source.counts {
            let own = self.counts.entry(kind).or_default();
            // Both have read the same history, so only what is stale is new.
            *own = count.max(*own);
        }
        self
    }
}

impl Dataset {
    /// Finds the table's faults and their causes. Lists at most `limit` findings of each kind.
    pub fn check(&self, limit: usize) -> Result<Report> {
        self.opened.confirm_not_emptied()?;
        let (audit, causes) = check::examine(&self.zipper, self.subject());
        self.report(audit, causes, limit)
    }

    pub(super) fn report(&self, audit: Audit, causes: Vec<Cause>, limit: usize) -> Result<Report> {
        let (zipper, table, calendar) = (&self.zipper, self.table(), &self.zipper.calendar);
        let day = |run: RunId| calendar.day(run);
        let causes = causes.into_iter().map(|cause| CauseReport {
            kind: cause.kind,
            date: cause.date.and_then(day),
            columns: table.schema.names(&cause.columns),
            summary: self.statement(&cause).get(Lang::En).to_owned(),
            seen: self.seen(&cause).map(|seen| seen.get(Lang::En).to_owned()),
            keys: cause.keys.len(),
            confirmed: cause.confirmed,
            until: cause.until.and_then(day),
            cost: cause.cost,
            examples: cause.keys.iter().take(EXAMPLES).map(|&key| table.key(key).parts()).collect(),
            alternatives: cause
                .alternatives
                .iter()
                .filter_map(|&(kind, run)| Some(Alternative { kind, date: day(run)? }))
                .collect(),
            cause,
        });
        let mut report = Report {
            verdict: Verdict::Sound,
            not_compared: table.schema.names(&table.schema.not_compared()),
            job: self.job_entries(),
            audit: Audit::default(),
            causes: causes.collect(),
            findings: Vec::new(),
            counts: BTreeMap::new(),
            broken_keys: audit.faulty.len(),
            verified: days(calendar.verified()),
            unverified: days(self.unverified()),
        };
        for &kind in Kind::ALL {
            let severity = if kind.is_error() { "error" } else { "note" };
            let of_keys =
                audit.findings(zipper, self.subject(), kind, limit).into_iter().map(|finding| {
                    let rows = finding.rows.iter().map(|&row| table.rows.place(row)).collect();
                    FindingReport {
                        kind,
                        severity,
                        key: table.key(finding.key).parts(),
                        rows,
                        date: None,
                    }
                });
            let of_table = self.table_findings(kind);
            let count = audit.keys_with(kind).count() + of_table.len();
            report.counts.extend((count > 0).then_some((kind, count)));
            let of_table = of_table.into_iter().take(limit).map(|date| FindingReport {
                kind,
                severity,
                key: Vec::new(),
                rows: Vec::new(),
                date,
            });
            report.findings.extend(of_keys.chain(of_table));
        }
        if report.has_errors() {
            report.verdict = Verdict::Broken;
        } else if !self.is_verified()? {
            report.verdict = Verdict::Unverified;
        }
        self.confirm_read_whole().map(|()| Report { audit, ..report })
    }

    /// Whether the partitions that were given, and the days that were asserted, have been compared.
    pub(crate) fn is_verified(&self) -> Result<bool> {
        let (settings, mut verified) = (self.settings(), self.zipper.calendar.verified());
        let Some(through) = settings.through.as_deref() else {
            return Ok(!self.has_history() || !self.has_partitions() || verified.next().is_some());
        };
        let (_, last) = typed::partitions(through, settings)?;
        Ok(verified.next().is_some() && self.missing_dates().iter().all(|date| *date > last))
    }

    /// What there is to check: the stored history, or else the partitions' replay.
    pub(crate) fn subject(&self) -> Lens<'_> {
        if self.has_history() { Lens::Stored } else { Lens::Replay(&self.zipper.sound) }
    }

    /// How many keys there are, less those that only pending partitions have.
    pub(crate) fn merged_keys(&self) -> usize {
        let table = self.table();
        let Some(pending) = self.zipper.calendar.pending().next().filter(|_| self.has_history())
        else {
            return table.key_count() as usize;
        };
        let is_merged = |row| {
            table.rows.origin(row) != Origin::Partition || table.rows.get(row).start < pending.date
        };
        let count = |batch| {
            table
                .keys(batch)
                .filter(|&key| table.index.rows(key).iter().copied().any(is_merged))
                .count()
        };
        table.map_batches(count).into_iter().sum()
    }

    fn unverified(&self) -> impl Iterator<Item = &Step> {
        let calendar = &self.zipper.calendar;
        calendar.steps[..calendar.merged].iter().filter(|step| !step.has_partition)
    }

    /// The partitions that should be there, up to the last run that is merged or asserted.
    pub(crate) fn missing_dates(&self) -> Vec<Instant> {
        let (calendar, dates) = (&self.zipper.calendar, self.partition_dates());
        let merged =
            calendar.last_merged().and_then(|run| calendar.step(run)).map(|step| step.date);
        let last = dates.last().copied().max(merged).max(self.opened.learned.known.merged_through);
        let last =
            last.filter(|_| !self.opened.is_unaligned && self.zipper.rules.feed != Feed::Journal);
        dates.first().zip(last).map_or(Vec::new(), |(&first, last)| {
            cadence::missing(&dates, &calendar.active_days(), first, last)
        })
    }

    /// The findings of a kind that concern no key, each with its day if it has one.
    fn table_findings(&self, kind: Kind) -> Vec<Option<Day>> {
        match kind {
            Kind::Pending if self.has_history() => {
                days(self.zipper.calendar.pending()).into_iter().map(Some).collect()
            }
            Kind::MissingPartition => {
                self.missing_dates().into_iter().map(|date| Some(date.day())).collect()
            }
            Kind::QuietRun => check::quiet_days(&self.zipper).into_iter().map(Some).collect(),
            Kind::Unaligned if self.opened.is_unaligned => vec![None],
            Kind::MixedOpenEnds if self.tally.open_ends.len() > 1 => vec![None],
            _ => Vec::new(),
        }
    }

    /// Which days were verified, which were not, and why.
    pub(crate) fn coverage(&self) -> Vec<Text> {
        let (calendar, schema) = (&self.zipper.calendar, &self.table().schema);
        let verified: Vec<Instant> = calendar.verified().map(|step| step.date).collect();
        let (before, mut missing): (Vec<Instant>, Vec<Instant>) = self
            .unverified()
            .map(|step| step.date)
            .partition(|date| verified.first().is_none_or(|first| date < first));
        missing.extend(self.missing_dates());
        missing.sort_unstable();
        missing.dedup();
        let pending: Vec<Instant> =
            calendar.pending().filter(|_| self.has_history()).map(|step| step.date).collect();
        let count = if calendar.is_hourly() {
            common::runs(verified.len())
        } else {
            common::days(verified.len())
        };
        let mut lines = vec![match () {
            _ if self.opened.is_unaligned => say::unaligned(),
            _ if !self.has_history() => say::no_history(),
            _ if !self.has_partitions() => say::no_partitions(),
            _ if verified.is_empty() => say::none_verified(),
            _ => say::verified(ranges(&verified, calendar), count),
        }];
        let to_blame = self.unaligned_columns();
        lines.extend((!to_blame.is_empty()).then(|| say::differ_in(to_blame.join(", "))));
        let first = verified.first().filter(|_| !before.is_empty());
        lines.extend(first.map(|first| say::before_base(calendar.name_of(*first))));
        lines.extend((!missing.is_empty()).then(|| say::missing(ranges(&missing, calendar))));
        lines.extend((!pending.is_empty()).then(|| say::pending(ranges(&pending, calendar))));
        let not_compared = schema.names(&schema.not_compared());
        lines
            .extend((!not_compared.is_empty()).then(|| say::not_compared(not_compared.join(", "))));
        lines
    }
}

fn days<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<Day> {
    let mut days: Vec<Day> = steps.map(|step| step.date.day()).collect();
    days.dedup();
    days
}

/// The sorted dates of partitions, with those that follow one another written as ranges.
pub fn ranges(dates: &[Instant], calendar: &Calendar) -> Text {
    let next = if calendar.is_hourly() { Instant::HOUR } else { Instant::DAY };
    let runs: Vec<&[Instant]> = dates.chunk_by(|a, b| *b - *a <= next).collect();
    let range = |run: &&[Instant]| match run {
        [first, .., last] => common::span(calendar.name_of(*first), calendar.name_of(*last)),
        _ => Text::plain(calendar.name_of(run[0])),
    };
    let shown = Text::join(runs.iter().take(4).map(range), common::comma());
    if runs.len() > 4 {
        Text::join(
            [shown, common::and_more(number(runs[4..].iter().map(|run| run.len()).sum::<usize>()))],
            " ",
        )
    } else {
        shown
    }
}

/// The name that a kind has on the command line and in JSON.
pub fn name(kind: impl Serialize) -> String {
    serde_json::to_value(kind)
        .ok()
        .and_then(|name| name.as_str().map(String::from))
        .unwrap_or_default()
}

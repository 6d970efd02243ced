//! `lalian check`.

use std::path::PathBuf;

use unicode_width::UnicodeWidthStr;

use super::Status;
use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::check::{Cause, CauseKind};
use crate::commands::outlook::{Outlook, quoted};
use crate::commands::report::{self, Verdict};
use crate::commands::{Dataset, Format, Report, causes};
use crate::merge::SEVERAL;
use crate::sink::{Form, RowStream};
use crate::source::Need;
use crate::table::{KeyId, Origin, record};
use crate::words::{Result, Text, check as say, common, number, visible};

const CAUSES_SHOWN: usize = 8;
const KEYS_SHOWN: usize = 5;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TablePath,
    /// The most findings of each kind to list in JSON or CSV
    ///
    /// JSON 或 CSV 中每类问题最多列出多少条
    #[arg(long, value_name = "N", default_value_t = 200)]
    limit: usize,
    /// Also compare the open versions with an extract of the source as it is now
    ///
    /// 另外把开链记录与源表当前的导出文件比对
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, context: &Context) -> Result<Status> {
    let dataset = context.open(&args.table, Need::Verdict)?;
    let by_extension = args
        .output
        .file
        .as_ref()
        .and_then(|file| file.extension())
        .is_some_and(|extension| extension == "json" || extension == "csv");
    let form = if args.output.format.is_some() || by_extension {
        args.output.form()?
    } else {
        Format::Table.into()
    };
    let limit = if matches!(form, Form::Table) { 1 } else { args.limit };
    let own = dataset.check(limit)?;
    let source =
        args.source.as_ref().map(|source| dataset.check_source(source, limit)).transpose()?;
    let report = source.iter().fold(own.clone(), |own, source| dataset.with_extract(own, source));
    let written = match form {
        Form::Table => {
            let mut lines = lines(&own, &dataset, &args.table, context);
            for (file, extract) in args.source.iter().zip(&source) {
                // The first line is what people read, and must not call such a table faultless.
                if own.verdict != report.verdict {
                    lines[0] = headline(&report, &dataset);
                }
                lines.extend(source_lines(
                    &extract.report,
                    &extract.dataset,
                    &file.to_string_lossy(),
                ));
            }
            let line =
                |line: &Text| format!("{}\n", visible::text(line.get(context.lang)).trim_end());
            args.output.write_text(&lines.iter().map(line).collect::<String>(), &dataset, context)
        }
        Form::Json => {
            args.output.write_text(&format!("{}\n", serde_json::json!(report)), &dataset, context)
        }
        Form::Text(_) | Form::Parquet(_) => {
            let mut records = Vec::new();
            for finding in &report.findings {
                let rows =
                    finding.rows.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
                let cells = [
                    report::name(finding.kind),
                    finding.severity.into(),
                    label(&finding.key),
                    rows,
                ]
                .map(|cell| Some(cell).filter(|cell| !cell.is_empty()));
                record::push_record(
                    &mut records,
                    cells.into_iter().chain([finding.date.map(|day| day.to_string())]),
                );
            }
            args.output.write(
                &RowStream::of_records(
                    ["kind", "severity", "key", "rows", "date"].map(String::from).into(),
                    &records,
                ),
                &dataset,
                context,
            )
        }
    };
    // A closed pipe must not turn a broken table's exit code into success.
    written.or_else(|error| {
        if error.kind() == crate::words::ErrorKind::Cancelled { Ok(()) } else { Err(error) }
    })?;
    Ok(match report.verdict {
        Verdict::Sound => Status::Done,
        Verdict::Broken => Status::ErrorsFound,
        Verdict::Unverified => Status::Unverified,
    })
}

fn label(key: &[Option<String>]) -> String {
    key.iter().map(|part| part.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join(",")
}

fn headline(report: &Report, dataset: &Dataset) -> Text {
    let (table, title) = (dataset.table(), &dataset.location().title);
    let keys = common::keys(dataset.merged_keys());
    let rows =
        table.rows.count(if dataset.has_history() { Origin::History } else { Origin::Partition });
    match report.verdict {
        Verdict::Broken => say::broken(
            title,
            number(report.broken_keys),
            keys,
            common::causes(report.causes.len()),
        ),
        Verdict::Unverified => say::unverified(title, common::rows(rows), keys),
        Verdict::Sound if report.not_compared.is_empty() => {
            say::sound(title, common::rows(rows), keys)
        }
        Verdict::Sound => say::sound_but_for(
            title,
            common::rows(rows),
            keys,
            common::columns(report.not_compared.len()),
        ),
    }
}

fn lines(report: &Report, dataset: &Dataset, path: &TablePath, context: &Context) -> Vec<Text> {
    let mut lines = vec![headline(report, dataset)];
    lines.extend(cause_lines(report, dataset, Some(&table_words(path, context))));
    for (heading, are_errors) in [(say::errors_heading(), true), (say::notes_heading(), false)] {
        let counts: Vec<_> = report
            .counts
            .iter()
            .filter(|(kind, _)| kind.is_error() == are_errors && !kind.is_about_coverage())
            .collect();
        let meanings: Vec<String> = counts
            .iter()
            .map(|(kind, _)| causes::meaning(**kind).get(context.lang).to_owned())
            .collect();
        let meaning_width = meanings.iter().map(|meaning| meaning.width()).max().unwrap_or(0);
        lines.extend([Text::default(), heading].into_iter().filter(|_| !counts.is_empty()));
        for ((kind, count), meaning) in counts.into_iter().zip(meanings) {
            let first = report
                .findings
                .iter()
                .find(|finding| finding.kind == *kind)
                .and_then(|finding| finding.rows.first());
            let day = || {
                report
                    .findings
                    .iter()
                    .find(|finding| finding.kind == *kind)?
                    .date
                    .map(|day| day.to_string())
            };
            let place = first.map(ToString::to_string).or_else(day).unwrap_or_default();
            lines.push(Text::plain(format!(
                "  {:15} {:>9}  {}  {place}",
                report::name(kind),
                number(*count),
                visible::pad(&meaning, meaning_width)
            )));
        }
    }
    lines.push(Text::default());
    lines.extend(dataset.coverage());
    lines
}

fn source_lines(report: &Report, extract: &Dataset, file: &str) -> Vec<Text> {
    let mut lines = vec![
        Text::default(),
        match report.broken_keys {
            0 => say::source_agrees(file),
            keys => say::source_differs(common::keys(keys), file),
        },
    ];
    lines.extend(cause_lines(report, extract, None));
    lines
}

/// The table's path and flags, as a command must have them.
fn table_words(path: &TablePath, context: &Context) -> String {
    let flags = context.flags.entries().into_iter().flat_map(|(name, _)| {
        let values = context.flags.typed(&name);
        let name = if name == "where" { "filter".into() } else { name };
        let values = if name == "partitions" { values } else { vec![values.join(",")] };
        values.into_iter().map(move |value| format!("--{name} {}", quoted(&value)))
    });
    let words = path.path.iter().map(|path| quoted(&path.to_string_lossy())).chain(flags);
    words.map(|word| format!(" {word}")).collect()
}

/// Each cause with its evidence. Of an accident that befell many days, the first stands for all.
/// Without the table's words, no command is offered.
fn cause_lines(report: &Report, dataset: &Dataset, table: Option<&str>) -> Vec<Text> {
    let causes: Vec<Cause> = report.causes.iter().map(|reported| reported.cause.clone()).collect();
    let outlook = Outlook::of(dataset, &report.audit, &causes, table.unwrap_or_default());
    let mut groups: Vec<Vec<&Cause>> = Vec::new();
    for cause in &causes {
        let is_common =
            causes.iter().filter(|other| other.kind == cause.kind).nth(SEVERAL).is_some();
        match groups.iter_mut().find(|group| is_common && group[0].kind == cause.kind) {
            Some(group) => group.push(cause),
            None => groups.push(vec![cause]),
        }
    }
    let mut lines = Vec::new();
    for (number, group) in (1..).zip(&groups).take(CAUSES_SHOWN) {
        let (cause, same) = (group[0], &group[1..]);
        let others = cause
            .alternatives
            .iter()
            .map(|&(kind, run)| dataset.headline(&Cause::unconfirmed(kind, Some(run), Vec::new())));
        let details = [
            dataset.seen(cause).map(say::seen_line),
            cause.cost.map(|cost| say::cost_line(causes::cost(cost))),
            Some(say::keys_line(Text::join(
                [some_keys(cause, dataset)].into_iter().chain(dataset.in_common(cause)),
                say::semicolon(),
            ))),
            (!cause.alternatives.is_empty())
                .then(|| say::or_line(Text::join(others, say::semicolon()))),
            (!same.is_empty()).then(|| also(same, dataset)),
            (cause.kind != CauseKind::Unexplained).then(|| say::job_line(outlook.cure(cause))),
            table.map(|_| say::mend_line(outlook.mending(cause))),
        ];
        lines.push(Text::default());
        lines
            .push(Text::join([Text::plain(format!("{number:2}.")), dataset.statement(cause)], " "));
        lines.extend(
            details
                .into_iter()
                .flatten()
                .map(|detail| Text::join([Text::plain("   "), detail], " ")),
        );
    }
    lines.extend(groups.len().checked_sub(CAUSES_SHOWN + 1).map(|more| common::and_more(more + 1)));
    lines
}

fn some_keys(cause: &Cause, dataset: &Dataset) -> Text {
    let label = |&key: &KeyId| {
        let key = dataset.table().key(key);
        Text::plain(visible::cell(Some(key.label()).filter(|_| !key.is_null()).as_deref(), "·"))
    };
    let shown = Text::join(cause.keys.iter().take(KEYS_SHOWN).map(label), common::comma());
    let more = cause.keys.len().checked_sub(KEYS_SHOWN).filter(|more| *more > 0);
    Text::join([shown].into_iter().chain(more.map(|more| common::and_more(number(more)))), " ")
}

fn also(causes: &[&Cause], dataset: &Dataset) -> Text {
    let calendar = &dataset.zipper.calendar;
    let mut dates: Vec<_> =
        causes.iter().filter_map(|cause| Some(calendar.step(cause.date?)?.date)).collect();
    dates.sort_unstable();
    let mut keys: Vec<KeyId> = causes.iter().flat_map(|cause| cause.keys.iter().copied()).collect();
    keys.sort_unstable();
    keys.dedup();
    say::also_line(report::ranges(&dates, calendar), common::keys(keys.len()))
}

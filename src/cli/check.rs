//! `lalian check`.

use unicode_width::UnicodeWidthStr;

use super::Status;
use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::check::{Cause, CauseKind, Kind};
use crate::commands::report::{self, Verdict};
use crate::commands::{Dataset, Format, Report, causes};
use crate::sink::{Form, RowStream};
use crate::source::Need;
use crate::table::{Origin, record};
use crate::words::{Result, Text, check as say, common, number, visible};

const CAUSES_SHOWN: usize = 12;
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
    let report = dataset.check(if matches!(form, Form::Table) { 1 } else { args.limit })?;
    let written = match form {
        Form::Table => args.output.write_text(
            &text(&report, &dataset, &args.table, context),
            &dataset,
            context,
        ),
        Form::Json => {
            args.output.write_text(&format!("{}\n", serde_json::json!(report)), &dataset, context)
        }
        Form::Text(_) => {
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

fn text(report: &Report, dataset: &Dataset, path: &TablePath, context: &Context) -> String {
    let (table, title) = (dataset.table(), &dataset.location().title);
    let keys = common::keys(dataset.merged_keys());
    let rows =
        table.rows.count(if dataset.has_history() { Origin::History } else { Origin::Partition });
    let mut lines = vec![match report.verdict {
        Verdict::Broken => say::broken(
            title,
            number(report.broken_keys),
            keys,
            common::causes(report.causes.len()),
        ),
        Verdict::Unverified => say::unverified(title, common::rows(rows), keys),
        Verdict::Sound => say::sound(title, common::rows(rows), keys),
    }];
    for (number, cause) in
        (1..).zip(report.causes.iter().map(|reported| &reported.cause)).take(CAUSES_SHOWN)
    {
        let examples = cause.keys.iter().take(KEYS_SHOWN).map(|&key| {
            Text::plain(visible::cell(
                Some(&table.key(key).label())
                    .filter(|_| !table.key(key).is_null())
                    .map(String::as_str),
                "·",
            ))
        });
        let more = cause
            .keys
            .len()
            .checked_sub(KEYS_SHOWN)
            .filter(|more| *more > 0)
            .map(|more| common::and_more(crate::words::number(more)));
        let others = cause
            .alternatives
            .iter()
            .map(|&(kind, run)| dataset.headline_of(kind, Some(run), None, None));
        let details = [
            cause.cost.map(|cost| say::cost_line(causes::cost(cost))),
            Some(say::keys_line(Text::join(
                [Text::join(examples, common::comma())].into_iter().chain(more),
                " ",
            ))),
            (!cause.alternatives.is_empty())
                .then(|| say::or_line(Text::join(others, say::semicolon()))),
            Some(say::mend_line(cure(cause, report, dataset, path, context))),
        ];
        lines.extend([
            Text::default(),
            Text::join([Text::plain(format!("{number:2}.")), dataset.statement(cause)], " "),
        ]);
        lines.extend(
            details
                .into_iter()
                .flatten()
                .map(|detail| Text::join([Text::plain("   "), detail], " ")),
        );
    }
    lines.extend(
        report.causes.len().checked_sub(CAUSES_SHOWN + 1).map(|more| common::and_more(more + 1)),
    );
    for (heading, are_errors) in [(say::errors_heading(), true), (say::notes_heading(), false)] {
        let counts: Vec<_> = report
            .counts
            .iter()
            .filter(|(kind, _)| kind.is_error() == are_errors && **kind < Kind::Pending)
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
            let place = first.map(ToString::to_string).unwrap_or_default();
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
        .iter()
        .map(|line| format!("{}\n", visible::text(line.get(context.lang)).trim_end()))
        .collect()
}

/// The command that mends a cause, or what must be done first.
fn cure(
    cause: &Cause,
    report: &Report,
    dataset: &Dataset,
    path: &TablePath,
    context: &Context,
) -> Text {
    let quoted = |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from);
    let flags = context.flags.entries().into_iter().flat_map(|(name, _)| {
        let values = context.flags.typed(&name);
        let name = if name == "where" { "filter".into() } else { name };
        let values = if name == "partitions" { values } else { vec![values.join(",")] };
        values.into_iter().map(move |value| format!("--{name} {}", quoted(&value)))
    });
    let table: String = path
        .path
        .iter()
        .map(|path| quoted(&path.to_string_lossy()))
        .chain(flags)
        .map(|word| format!(" {word}"))
        .collect();
    let repair = format!(
        "lalian repair{table} {}",
        if dataset.is_writable() { "--in-place" } else { "-o repaired.csv" }
    );
    let example =
        cause.keys.first().map(|&key| dataset.table().key(key).label()).unwrap_or_default();
    match (cause.kind, cause.guard) {
        (CauseKind::NullKey, _) => say::mend_null_keys(),
        (CauseKind::DuplicateKey, _) if report.counts.contains_key(&Kind::Conflict) => {
            say::mend_conflict(repair)
        }
        (CauseKind::Unexplained, _) => say::look_first(
            format!("lalian show {}{table}", quoted(&example)),
            format!("{repair} --rebuild"),
        ),
        (_, Some(guard)) => say::mend_guard(repair, quoted(dataset.table().schema.name(guard))),
        _ => Text::plain(repair),
    }
}

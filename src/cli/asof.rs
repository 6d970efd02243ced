//! `lalian asof`.

use std::io::IsTerminal;
use std::mem::ManuallyDrop;

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::commands::OpenTable;
use crate::job::typed;
use crate::query::{Terms, When};

use crate::table::Zone;
use crate::table::stamp::DateOrder;
use crate::words::{Result, cli as say, common};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A date or time, FROM..TO, or `current`
    ///
    /// 日期或时刻、FROM..TO，或 `current`
    when: String,
    #[command(flatten)]
    table: TablePath,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Args)]
pub struct Filter {
    /// Only these: COL=VALUE (or != > <), changed:COL, deleted, returned, gap, versions>N. Several
    /// may be given
    ///
    /// 只保留符合条件的：列名=值（或 != > <）、changed:列名、deleted、returned、gap、versions>N，可指定多个
    #[arg(long = "where", value_name = "FILTER")]
    conditions: Vec<String>,
}

impl Filter {
    pub fn terms(&self, opened: &OpenTable) -> Result<Terms> {
        Terms::parse(self.conditions.iter().map(String::as_str), &opened.learned.job.schema)
    }
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let opened = OpenTable::new(context.locate(&args.table)?)?;
    let when = typed_time(&args.when, &opened, context)?;
    let terms = args.filter.terms(&opened)?;
    let dataset = ManuallyDrop::new(opened.load_as_of(when, &terms, &context.meter.progress)?);
    context.confirm_readable(&dataset)?;
    context.introduce(&dataset);

    args.output.write(&dataset.as_of_rows(when, &terms), &dataset, context)
}

/// Reads a time on the table's clocks.
pub fn typed_time(text: &str, opened: &OpenTable, context: &Context) -> Result<When> {
    let job = &opened.learned.job;
    let zone = job.convention.zone;
    let when = parse(text, opened.files.location.settings.date_order, zone)?;
    if let When::During(_, last) = when
        && job.convention.timed
        && last == zone.end_of_its_day(last)
        && std::io::stderr().is_terminal()
    {
        context.say(common::note(say::day_end(zone.day(last))));
    }
    Ok(when)
}

/// Reads a date or time, `FROM..TO`, or `current`.
pub fn parse(text: &str, order: Option<DateOrder>, zone: Zone) -> Result<When> {
    let period = |text| typed::period(text, order, zone);
    match text.split_once("..") {
        None if text.trim().eq_ignore_ascii_case("current") => Ok(When::Current),
        None => Ok(When::at(period(text)?.1)),
        Some((from, to)) => match (period(from)?.0, period(to)?.1) {
            (first, last) if first <= last => Ok(When::During(first, last)),
            _ => Err(say::backwards(text)),
        },
    }
}

//! `lalian asof`.

use std::io::IsTerminal;

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::dataset::{Dataset, Need, typed};
use crate::query::When;
use crate::read::Interest;
use crate::table::{Instant, Key, Zone};
use crate::words::{Result, cli as say, common};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A date or time, FROM..TO, or `current`
    ///
    /// 日期或时刻、FROM..TO，或 `current`
    when: String,
    #[command(flatten)]
    table: TablePath,
    /// Only rows with this value; may be given more than once
    ///
    /// 只保留该取值的行，可多次指定
    #[arg(long = "where", value_name = "COL=VALUE")]
    conditions: Vec<String>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (dataset, [when]) = read_at([&args.when], false, &args.table, context)?;
    let conditions =
        args.conditions.iter().map(|text| dataset.condition(text, "--where")).collect::<Result<Vec<_>>>()?;
    args.output.write(&dataset.as_of_sheet(when, &conditions), &dataset, context)
}

/// Opens only what is needed to say which rows are valid at some typed times.
/// With `skips_steady`, rows that are valid at all of them are passed over.
pub fn read_at<const N: usize>(
    texts: [&str; N],
    skips_steady: bool,
    table: &TablePath,
    context: &Context,
) -> Result<(std::mem::ManuallyDrop<Dataset>, [When; N])> {
    let parse_all = |zone| {
        let mut times = [When::Current; N];
        texts
            .iter()
            .zip(&mut times)
            .try_for_each(|(text, time)| parse(text, context, zone).map(|when| *time = when))
            .map(|()| times)
    };
    // The table's zone is not known yet, so a time with an offset is looked for in any zone.
    let [west, east] = [-1, 1].map(|sign| parse_all(Zone::Fixed(sign * 18 * 3600)));
    let widest = |(west, east)| {
        if let (When::During(first, _), When::During(_, last)) = (west, east) {
            When::During(first, last)
        } else {
            When::Current
        }
    };
    let (west, east) = (west?, east?);
    let rough: [When; N] = std::array::from_fn(|index| widest((west[index], east[index])));
    let focus = |_: Key, start, end| {
        let is_wanted = rough.iter().fold(false, |any, when| any | when.may_select(start, end));
        let is_steady = skips_steady & rough.iter().fold(true, |all, when| all & when.surely_selects(start, end));
        Interest { keeps: is_wanted & !is_steady, traces: is_steady }
    };
    let dataset = context.read(table, Need::Stored(&focus))?;
    let times = parse_all(dataset.table().convention.zone)?;
    times.iter().try_for_each(|when| dataset.confirm_ends_for(*when))?;
    if let (Some(When::During(_, last)), true) =
        (times.first(), dataset.table().convention.timed && std::io::stderr().is_terminal())
        && last.time_of_day() == Instant::DAY - 1
    {
        context.say(common::note(say::day_end(last.day())));
    }
    Ok((dataset, times))
}

fn parse(text: &str, context: &Context, zone: Zone) -> Result<When> {
    let period = |text| typed::period(text, context.flags.date_order, zone);
    match text.split_once("..") {
        None if text.trim().eq_ignore_ascii_case("current") => Ok(When::Current),
        None => Ok(When::at(period(text)?.1)),
        Some((from, to)) => match (period(from)?.0, period(to)?.1) {
            (first, last) if first <= last => Ok(When::During(first, last)),
            _ => Err(say::backwards(text)),
        },
    }
}

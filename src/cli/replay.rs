//! `lalian replay`.

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::commands::Allow;
use crate::job::typed;
use crate::source::Need;
use crate::table::Instant;
use crate::words::{Result, common};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TablePath,
    /// The last day to merge
    ///
    /// 回放到哪一天
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    allow: Allow,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let location = context.locate(&args.table)?;
    let until = args
        .until
        .as_deref()
        .map(|text| typed::partitions(text, &location.settings))
        .transpose()?;
    let dataset = context.load(location, Need::Everything)?;
    context.introduce_write(&dataset);
    let replay = dataset.replay(until.map_or(Instant::OPEN, |(_, last)| last), args.allow)?;
    replay.notes.iter().for_each(|note| context.say(common::note(note)));
    args.output.write_history(replay.history(), &dataset, context)
}

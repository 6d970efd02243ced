//! `lalian replay`.

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::dataset::{Allow, Need, typed};
use crate::merge::Lens;
use crate::table::Day;
use crate::words::{Result, common, dataset};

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
    let until = args.until.as_deref().map_or(Ok(Day::LAST), |text| typed::day(text, context.flags))?;
    let dataset = context.open(&args.table, Need::Everything)?;
    if dataset.settings().partitions.is_empty() {
        return Err(dataset::no_partitions());
    }
    dataset.confirm_replay(until, args.allow)?.into_iter().for_each(|note| context.say(common::note(note)));
    args.output.write_history(&dataset.history_sheet(Lens::Replay(&dataset.zipper.sound), until), &dataset, context)
}

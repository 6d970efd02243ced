//! `lalian diff`.

use std::mem::ManuallyDrop;

use super::args::TablePath;
use super::asof::read_at;
use super::context::Context;
use super::output::Output;
use crate::words::Result;
use crate::write::Form;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The date to compare from
    ///
    /// 比较的起点日期
    from: String,
    /// The date to compare with, or `current`
    ///
    /// 比较的终点日期，或 `current`
    to: String,
    #[command(flatten)]
    table: TablePath,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let read = |skips_steady| read_at([&args.from, &args.to], skips_steady, &args.table, context);
    let (mut dataset, [from, to]) = read(true)?;
    if dataset.lacks_steady_rows(from, to) {
        drop(ManuallyDrop::into_inner(dataset));
        dataset = read(false)?.0;
    }
    let is_for_reading = matches!(args.output.form(None)?, Form::Table);
    args.output.write(&dataset.diff_sheet(from, to, is_for_reading), &dataset, context)
}

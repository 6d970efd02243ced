//! `lalian diff`.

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
    let (dataset, [from, to]) = read_at([&args.from, &args.to], &args.table, context)?;
    let is_for_reading = matches!(args.output.form(None)?, Form::Table);
    args.output.write(&dataset.diff_sheet(from, to, is_for_reading), &dataset, context)
}

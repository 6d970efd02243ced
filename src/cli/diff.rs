//! `lalian diff`.

use std::mem::ManuallyDrop;

use super::args::TablePath;
use super::asof::{Filter, typed_time};
use super::context::Context;
use super::output::Output;
use crate::commands::OpenTable;
use crate::sink::Form;
use crate::words::Result;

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
    filter: Filter,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let opened = OpenTable::new(context.locate(&args.table)?)?;
    let (from, to) =
        (typed_time(&args.from, &opened, context)?, typed_time(&args.to, &opened, context)?);
    let terms = args.filter.terms(&opened)?;
    let dataset =
        ManuallyDrop::new(opened.load_diff([from, to], &terms, &context.meter.progress)?);
    context.confirm_readable(&dataset)?;
    context.introduce(&dataset);
    let is_for_reading = matches!(args.output.form()?, Form::Table);
    args.output.write(&dataset.diff_rows([from, to], &terms, is_for_reading), &dataset, context)
}

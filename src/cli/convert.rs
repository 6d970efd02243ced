//! `lalian convert`.

use std::num::NonZeroUsize;

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::commands::{Conversion, Format};
use crate::job::typed;
use crate::query::{TableKind, Terms};
use crate::source::Need;
use crate::words::{Result, cli as say};

impl clap::ValueEnum for TableKind {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            TableKind::Incremental,
            TableKind::Full,
            TableKind::Snapshot,
            TableKind::Journal,
            TableKind::Slice,
        ]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(format!("{self:?}").to_lowercase().into())
    }
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The kind of table; incremental and snapshot go to dt=… folders under -o DIR
    ///
    /// 表的类型；incremental 和 snapshot 会写入 -o 目录下的 dt=… 分区
    #[arg(ignore_case = true)]
    kind: TableKind,
    #[command(flatten)]
    table: TablePath,
    /// The last day to include [default: the table's last]
    ///
    /// 截止到哪一天 [默认：表的最后一天]
    #[arg(long, alias = "until", value_name = "DATE")]
    date: Option<String>,
    /// For incremental and snapshot: only the last N days
    ///
    /// 用于 incremental 和 snapshot：只保留最近 N 天
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroUsize>,
    /// For all but slice: what to write in place of NULL; may be given more than once
    ///
    /// 用于 slice 以外的类型：NULL 的替代值，可多次指定
    #[arg(long, value_name = "COL=VALUE")]
    fill: Vec<String>,
    /// For slice: the rows to keep, as for asof; may be given more than once
    ///
    /// 用于 slice：要保留的行，写法同 asof，可多次指定
    #[arg(long = "where", value_name = "FILTER")]
    conditions: Vec<String>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (is_slice, is_daily) = (
        args.kind == TableKind::Slice,
        matches!(args.kind, TableKind::Incremental | TableKind::Snapshot),
    );
    let misplaced = [
        ("--keep", args.keep.is_some() && !is_daily),
        ("--fill", !args.fill.is_empty() && is_slice),
        ("--where", !args.conditions.is_empty() && !is_slice),
    ];
    if let Some((flag, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
        return Err(say::not_for_kind(flag));
    }
    if is_slice && args.conditions.is_empty() {
        return Err(say::needs_where());
    }
    let folder =
        is_daily.then(|| args.output.file.as_ref().ok_or_else(say::needs_folder)).transpose()?;
    let dataset = context.read(&args.table, Need::History)?;
    let date = args.date.as_deref().map(|text| typed::day(text, dataset.settings())).transpose()?;
    let when = dataset.time_to_convert(args.kind, date)?;
    if is_slice {
        let conditions = args.conditions.iter().map(String::as_str);
        let terms = Terms::parse(conditions, &dataset.table().schema)?;
        return args.output.write(&dataset.as_of_rows(when, &terms), &dataset, context);
    }
    let conversion = Conversion::new(&dataset, &args.fill, date)?;
    match folder {
        Some(folder) => {
            dataset.confirm_not_input(folder)?;
            let form = args.output.format.unwrap_or(Format::Csv).into();
            conversion
                .write_partitions(args.kind, folder, &form, args.keep.map(NonZeroUsize::get))
                .map(|account| context.say(account))
        }
        None if args.kind == TableKind::Journal => {
            args.output.write(&conversion.journal(&conversion.changes(None))?, &dataset, context)
        }
        None => args.output.write(&conversion.rows(when), &dataset, context),
    }
}

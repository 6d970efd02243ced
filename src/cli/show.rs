//! `lalian show`.

use std::io::IsTerminal;

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::commands::Dataset;
use crate::merge::Cursor;
use crate::sink::{Form, RowStream};
use crate::source::{Need, OnKey};
use crate::table::{Key, record};
use crate::tui;
use crate::words::{Result, cli as say, common, visible};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The key; for several columns, their values with commas between
    ///
    /// 键值；复合主键用逗号分隔各列的值
    #[arg(id = "shown", value_name = "KEY", allow_negative_numbers = true)]
    key: String,
    #[command(flatten)]
    table: TablePath,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let spellings = Dataset::spellings(&args.key);
    let dataset = context.read(
        &args.table,
        Need::Stored(&OnKey(|key: Key| spellings.iter().any(|typed| key.resembles(Key(typed))))),
    )?;
    let key = dataset.find_key(&args.key)?;
    let chain = dataset.standing(key, &mut Cursor::default()).to_vec();
    let mut records = Vec::new();
    for record in dataset.records(&chain) {
        record::push_record(
            &mut records,
            record.values.into_iter().chain([Some(record.source.to_string())]),
        );
    }
    let mut names = dataset.columns();
    names.push(if names.iter().any(|name| name == "source") { "_source" } else { "source" }.into());
    let stream = RowStream::of_records(names, &records);
    if !matches!(args.output.form()?, Form::Table) {
        return args.output.write(&stream, &dataset, context);
    }
    let heading = say::key_heading(
        visible::text(&dataset.table().key(key).label()),
        common::versions(chain.len()),
    );
    let width = crossterm::terminal::size()
        .ok()
        .filter(|_| std::io::stdout().is_terminal())
        .map_or(78, |(columns, _)| columns.clamp(22, 122) - 2);
    let timeline = tui::timeline_text(dataset.table(), &chain, context.theme(), width);
    let changes =
        dataset.change_lines(chain, context.lang, context.theme().glyphs.becomes).join("\n");
    let mut text =
        format!("{}\n\n{timeline}\n{changes}\n\n", heading.get(context.lang)).into_bytes();
    stream.write(&Form::Table, &mut text)?;
    args.output.write_text(&String::from_utf8_lossy(&text), &dataset, context)
}

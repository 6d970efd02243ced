//! `lalian job`.

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::sink::Form;
use crate::source::Need;
use crate::words::{Result, cli as say};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TablePath,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let dataset = context.load(context.locate(&args.table)?, Need::Verdict)?;
    context.tell_notes(&dataset);
    let text = match args.output.form()? {
        Form::Json => format!("{}\n", serde_json::json!(dataset.job_report())),
        Form::Text(_) | Form::Parquet(_) if args.output.format.is_some() => {
            return Err(say::job_formats());
        }
        _ => {
            let arrow = if context.ascii { "<-" } else { "←" };
            let lines = dataset.job_page(context.lang, context.dot(), arrow);
            lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
        }
    };
    args.output.write_text(&text, &dataset, context)
}

//! The command line: a file per command. It prints and exits, and holds no zipper logic.

mod args;
mod asof;
mod check;
mod context;
mod convert;
mod diff;
mod help;
mod merge;
mod meter;
mod output;
mod replay;
mod revise;
mod show;
mod sql;

use std::process::ExitCode;

pub use help::reference;

pub use crate::tui::reference as key_reference;

use self::args::{Cli, Command};
use self::context::Context;
use crate::dataset::{Goal, Need, typed};
use crate::tui::Start;
use crate::words::{Result, cli as say, dataset};

/// How a command that ran came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Done,
    ErrorsFound,
}

const COULD_NOT_RUN: u8 = 2;

/// Runs the program with this process's arguments.
pub fn main() -> ExitCode {
    let (cli, lang) = help::parse();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::read::is_guarding() {
            crate::tui::restore();
            context::tell(say::crashed(panic).get(lang));
            std::process::exit(COULD_NOT_RUN.into());
        }
    }));
    let context = Context::new(&cli, lang);
    let status = run(&cli, &context);
    context.meter.stop();
    match status {
        Ok(Status::Done) => ExitCode::SUCCESS,
        Ok(Status::ErrorsFound) => ExitCode::FAILURE,
        Err(error) if error.is_unwanted() => ExitCode::SUCCESS,
        Err(error) => {
            context.report(&error);
            COULD_NOT_RUN.into()
        }
    }
}

fn run(cli: &Cli, context: &Context) -> Result<Status> {
    let done = match &cli.command {
        None => context.explore(Start::Table(cli.table.path.clone(), cli.settings.clone().into())),
        Some(Command::Learn { lesson }) => context.explore(Start::Learn(lesson.map(|number| number.get() - 1))),
        Some(Command::Replay(args)) => replay::run(args, context),
        Some(Command::Merge(args)) => merge::run(args, context),
        Some(Command::Asof(args)) => asof::run(args, context),
        Some(Command::Show(args)) => show::run(args, context),
        Some(Command::Diff(args)) => diff::run(args, context),
        Some(Command::Check(args)) => return check::run(args, context),
        Some(Command::Rollback { date, args }) => {
            return revise::run(Goal::Rollback(typed::day(date, context.flags)?), args, context);
        }
        Some(Command::Repair(args)) => return revise::run(Goal::Repair, args, context),
        Some(Command::Convert(args)) => convert::run(args, context),
        Some(Command::Sql(args)) => sql::run(args, context),
        Some(Command::Init { table, force }) => {
            let (path, text) = context.open(table, Need::Verdict)?.write_settings(*force)?;
            context.say(dataset::created(path.display()));
            context.print(&text)
        }
        Some(Command::Completions { shell }) => context.print(&help::completions(*shell, context.lang)),
    };
    done.map(|()| Status::Done)
}

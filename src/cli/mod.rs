//! The command line: a file per command. It prints and exits, and holds no zipper logic.

mod args;
mod asof;
mod check;
mod context;
mod convert;
mod diff;
mod help;
mod job;
mod merge;
mod meter;
mod output;
mod replay;
mod revise;
mod show;
mod sql;

use std::io::Write;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// The causes, as the manual's table.
pub fn cause_reference() -> String {
    let row = |kind: crate::CauseKind| {
        let words = kind.entry().words;
        let [symptom, cure] =
            [words.symptom, words.cure].map(|text| text().get(crate::Lang::En).to_owned());
        format!("| `{}` | {symptom} | {cure} |\n", crate::commands::report::name(kind))
    };
    let rows: String = crate::CauseKind::ALL.iter().copied().map(row).collect();
    format!(
        "| Cause | What happened, and what it leaves | Cure in the job |\n|---|---|---|\n{rows}"
    )
}

pub use help::reference;

pub use crate::tui::reference as key_reference;

use self::args::{Cli, Command};
use self::context::Context;
use crate::commands::Goal;
use crate::job::typed;
use crate::source::{Need, OnDates};
use crate::tui::Start;
use crate::words::{ErrorKind, Result, cli as say, commands, source};

/// How a command that ran came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Done,
    ErrorsFound,
    Unverified,
}

const COULD_NOT_RUN: u8 = 2;
const UNVERIFIED: u8 = 3;

/// Made while there is still memory to make it.
static OUT_OF_MEMORY: OnceLock<String> = OnceLock::new();

/// Ends the program when memory has run out, without asking for any more.
pub fn exit_out_of_memory() -> ! {
    static IS_SAID: AtomicBool = AtomicBool::new(false);
    if IS_SAID.swap(true, Ordering::SeqCst) {
        // Another thread is saying it, and will end the process.
        std::thread::sleep(std::time::Duration::from_secs(2));
    } else {
        crate::tui::restore();
        let _ =
            std::io::stderr().write_all(OUT_OF_MEMORY.get().map_or(&[], |text| text.as_bytes()));
    }
    std::process::exit(COULD_NOT_RUN.into())
}

/// Runs the program with this process's arguments.
pub fn main() -> ExitCode {
    let (cli, lang) = help::parse();
    OUT_OF_MEMORY.get_or_init(|| source::out_of_memory().lines(lang).join("\n") + "\n");
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::source::is_guarding() {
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
        Ok(Status::Unverified) => UNVERIFIED.into(),
        Err(error) if error.kind() == ErrorKind::Cancelled => ExitCode::SUCCESS,
        Err(error) => {
            context.report(&error);
            COULD_NOT_RUN.into()
        }
    }
}

fn run(cli: &Cli, context: &Context) -> Result<Status> {
    // This thread takes its share of the work, except in the explorer, where it has to draw.
    if !matches!(cli.command, None | Some(Command::Learn { .. })) {
        let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    }
    let done = match &cli.command {
        None => context.explore(Start::Table(cli.table.path.clone(), cli.settings.clone().into())),
        Some(Command::Learn { lesson }) => {
            context.explore(Start::Learn(lesson.map(|number| number.get() - 1)))
        }
        Some(Command::Replay(args)) => replay::run(args, context),
        Some(Command::Merge(args)) => merge::run(args, context),
        Some(Command::Asof(args)) => asof::run(args, context),
        Some(Command::Show(args)) => show::run(args, context),
        Some(Command::Diff(args)) => diff::run(args, context),
        Some(Command::Check(args)) => return check::run(args, context),
        Some(Command::Rollback { date, args }) => {
            let goal = |settings: &_| Ok(Goal::Rollback(typed::partitions(date, settings)?.1));
            return revise::run(goal, args, context);
        }
        Some(Command::Repair { args, rebuild }) => {
            let goal = if *rebuild { Goal::Rebuild } else { Goal::Repair };
            return revise::run(|_| Ok(goal), args, context);
        }
        Some(Command::Job(args)) => job::run(args, context),
        Some(Command::Convert(args)) => convert::run(args, context),
        Some(Command::Sql(args)) => return sql::run(args, context),
        Some(Command::Init { table, force }) => {
            let (path, text) = context
                .open(table, Need::Stored(&OnDates(|_, _| false.into())))?
                .write_settings(*force)?;
            context.say(commands::created(path.display()));
            context.print(&text)
        }
        Some(Command::Completions { shell }) => {
            context.print(&help::completions(*shell, context.lang))
        }
    };
    done.map(|()| Status::Done)
}

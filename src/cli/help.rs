//! Parses the arguments, and gives help, completions and the reference in one language.

use clap::builder::StyledStr;
use clap::{Command, CommandFactory, Parser};

use super::args::{Cli, Language};
use crate::words::{Lang, Text, cli as say};

fn locale() -> Lang {
    let name = ["LC_ALL", "LC_MESSAGES", "LANG"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    if name.is_some_and(|name| name.starts_with("zh")) { Lang::Zh } else { Lang::En }
}

/// Exits with help or a usage error if that is what the arguments come to.
pub fn parse() -> (Cli, Lang) {
    let Ok(cli) = Cli::try_parse() else {
        let arguments: Vec<String> =
            std::env::args_os().map(|argument| argument.to_string_lossy().to_lowercase()).collect();
        let asks_for = |code: &str| {
            arguments.windows(2).any(|pair| pair == ["--lang", code])
                || arguments.contains(&format!("--lang={code}"))
        };
        let lang = [("zh", Lang::Zh), ("en", Lang::En)]
            .into_iter()
            .find(|(code, _)| asks_for(code))
            .map_or_else(locale, |(_, lang)| lang);
        command(lang).get_matches();
        std::process::exit(super::COULD_NOT_RUN.into());
    };
    let lang = cli.lang.map_or_else(locale, |chosen| {
        if matches!(chosen, Language::Zh) { Lang::Zh } else { Lang::En }
    });
    (cli, lang)
}

fn command(lang: Lang) -> Command {
    translate(Cli::command(), lang).after_help(say::examples().get(lang).to_owned())
}

/// Nearly every table opens with no options, so the few that people do need come first.
fn heading(option: &str) -> Text {
    match option {
        "history" | "partitions" | "key" | "encoding" | "timezone" | "through" => {
            say::table_options()
        }
        "columns" | "delimiter" | "null" | "quoting" | "partition_null" | "partition_quoting"
        | "date_order" | "year" | "day_column" | "copy" | "max_size" => say::file_options(),
        _ => say::job_options(),
    }
}

/// Keeps one of the two paragraphs of each help text.
fn translate(command: Command, lang: Lang) -> Command {
    let pick = move |short: Option<&StyledStr>, long: Option<&StyledStr>| {
        let text = long.or(short).map(StyledStr::to_string).unwrap_or_default();
        let (english, chinese) = text.split_once("\n\n").unwrap_or((&text, &text));
        if lang == Lang::Zh { chinese } else { english }.to_owned()
    };
    let about = pick(command.get_about(), command.get_long_about());
    let command = command
        .about(about)
        .long_about(None)
        .mut_subcommands(|subcommand| translate(subcommand, lang));
    command.mut_args(|argument| {
        let help = pick(argument.get_help(), argument.get_long_help());
        let group = argument
            .get_help_heading()
            .map(|_| heading(argument.get_id().as_str()).get(lang).to_owned());
        let values = argument
            .get_possible_values()
            .into_iter()
            .map(|value| value.get_name().to_owned())
            .collect::<Vec<_>>();
        let help = if values.is_empty() || !argument.get_action().takes_values() {
            help
        } else {
            format!("{help} [{}]", values.join(", "))
        };
        let argument = argument.help(help).long_help(None);
        let argument = if argument.get_action().takes_values() {
            argument.hide_possible_values(true)
        } else {
            argument
        };
        group.into_iter().fold(argument, clap::Arg::help_heading)
    })
}

pub fn completions(shell: clap_complete::Shell, lang: Lang) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(lang), "lalian", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Every command and option, in Markdown.
pub fn reference() -> String {
    let command = command(Lang::En);
    let table = |command: &Command, wanted: &dyn Fn(&clap::Arg) -> bool| {
        let rows = command.get_arguments().filter(|argument| wanted(argument)).map(|argument| {
            let value = argument
                .get_value_names()
                .map_or(argument.get_id().to_string().to_uppercase(), |names| names[0].to_string());
            let name = match (argument.get_short(), argument.get_long()) {
                (_, Some(long)) if !argument.get_action().takes_values() => format!("--{long}"),
                (Some(short), _) => format!("-{short} {value}"),
                (_, Some(long)) => format!("--{long} {value}"),
                _ => value,
            };
            format!(
                "| `{name}` | {} |\n",
                argument
                    .get_help()
                    .map(StyledStr::to_string)
                    .unwrap_or_default()
                    .replace('\\', "\\\\")
            )
        });
        let rows: String = rows.collect();
        if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
    };
    let sections = command.get_subcommands().map(|subcommand| {
        format!(
            "### lalian {}\n\n{}.\n{}\n",
            subcommand.get_name(),
            subcommand.get_about().map(StyledStr::to_string).unwrap_or_default(),
            table(subcommand, &|_| true)
        )
    });
    format!(
        "{}### Options of every command\n{}",
        sections.collect::<String>(),
        table(&command, &clap::Arg::is_global_set)
    )
}

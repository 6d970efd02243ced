//! The one error type: where, what, the evidence, and the next step.

use super::{Lang, Say, Text, common, visible};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why something could not be done, in both languages.
#[derive(Clone, Debug)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug, Default)]
struct Parts {
    file: Option<String>,
    line: Option<u64>,
    message: Text,
    details: Vec<Text>,
    hint: Text,
    quiet: bool,
}

impl Error {
    pub(crate) fn new(message: Text, hint: Text) -> Self {
        Self(Box::new(Parts { message, hint, ..Parts::default() }))
    }

    /// Nobody is waiting for the result: the pipe closed, or the work was cancelled.
    pub(crate) fn unwanted() -> Self {
        Self(Box::new(Parts { quiet: true, ..Parts::default() }))
    }

    pub(crate) fn is_unwanted(&self) -> bool {
        self.0.quiet
    }

    /// Whether two errors say the same thing, wherever they say it.
    pub(crate) fn is_like(&self, other: &Error) -> bool {
        self.0.message == other.0.message
    }

    pub(crate) fn in_file(mut self, file: impl ToString) -> Self {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    pub(crate) fn on_line(mut self, line: impl Into<u64>) -> Self {
        self.0.line = Some(line.into());
        self
    }

    /// Blocks are read in parallel, so a line is first known only within its block.
    pub(crate) fn after_lines(mut self, lines: u64) -> Self {
        self.0.line = self.0.line.map(|line| line + lines);
        self
    }

    pub(crate) fn detail(mut self, detail: impl Say) -> Self {
        self.0.details.push(Text::new(|lang| detail.say(lang)));
        self
    }

    /// The report as a user reads it, a line each, with control characters made visible.
    pub fn lines(&self, lang: Lang) -> Vec<String> {
        let Parts { file, line, message, details, hint, .. } = &*self.0;
        let place = match (file, line) {
            (Some(file), Some(line)) => format!("{file}:{line}: "),
            (Some(file), None) => format!("{file}: "),
            _ => String::new(),
        };
        let mut lines = vec![common::error(format!("{place}{}", message.get(lang))).say(lang)];
        lines.extend(details.iter().map(|detail| format!("  {}", detail.get(lang))));
        lines.push(common::hint(hint).say(lang));
        lines.iter().map(|line| visible::text(line).into_owned()).collect()
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.lines(Lang::En).join("\n"))
    }
}

impl std::error::Error for Error {}

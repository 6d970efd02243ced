//! The one error type: where, what, the evidence, and the next step.

use super::{Lang, Say, Text, common, visible};

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What sort of thing went wrong, for callers that act on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file is missing, damaged, or in a form that is not read.
    #[default]
    Input,
    /// An option, a setting or something typed is wrong.
    Usage,
    /// The files can be read in more than one way, and a setting must say which.
    Ambiguous,
    /// A write stopped, because it could not show that its result would be right.
    Unproved,
    /// The input is past a limit, or does not fit in memory.
    TooBig,
    /// The result could not be written.
    Output,
    /// Nobody is waiting for the result: the pipe closed, or the work was cancelled.
    Cancelled,
}

/// An answer that would get past an error.
#[derive(Clone, Debug)]
pub enum Ask {
    DateOrder,
    Encoding,
    /// Which of these columns are the start and the end.
    Interval(Vec<String>),
}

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
    kind: ErrorKind,
    ask: Option<Ask>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: Text, hint: Text) -> Self {
        Self(Box::new(Parts { kind, message, hint, ..Parts::default() }))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, Text::default(), Text::default())
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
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

    pub(crate) fn asking(mut self, ask: Ask) -> Self {
        self.0.ask = Some(ask);
        self
    }

    pub(crate) fn ask(&self) -> Option<&Ask> {
        self.0.ask.as_ref()
    }

    /// Its file, and its line or else 0.
    pub(crate) fn place(&self) -> Option<(&str, u64)> {
        Some((self.0.file.as_deref()?, self.0.line.unwrap_or(0)))
    }

    /// The message and its next step, on one line.
    pub(crate) fn in_brief(&self) -> Text {
        Text::join([self.0.message.clone(), self.0.hint.clone()], super::check::semicolon())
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

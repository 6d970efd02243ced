//! What a job computes from a partition's row: a small part of SQL, over text.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::functions::Function;
use crate::table::stamp::{self, DateOrder};
use crate::table::{Instant, Spelling, Zone, value};

/// A value; `None` is NULL.
pub type Value<'a> = Option<Cow<'a, str>>;

/// How text is read as a time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DateReading {
    /// `None` while nothing has shown which comes first in 01/02/2024.
    pub order: Option<DateOrder>,
    pub zone: Zone,
}

impl DateReading {
    pub fn instant(self, text: &str) -> Option<Instant> {
        Some(stamp::parse(text.as_bytes(), self.order.unwrap_or_default())?.instant(self.zone))
    }

    /// What the zone's clocks show at the time that `text` names.
    pub fn wall(self, text: &str) -> Option<Instant> {
        Some(stamp::parse(text.as_bytes(), self.order.unwrap_or_default())?.in_zone(self.zone))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    /// A column of the partitions, with its place among them.
    Column {
        name: Arc<str>,
        index: usize,
    },
    Literal(Option<String>),
    Call(Function, Vec<Expression>),
    /// `spelled_like(value, 'example')`: the same number or time, written as the example is.
    SpelledLike(Box<Expression>, Respelling),
    /// `time + interval 8 hour`, in microseconds.
    Later(Box<Expression>, i64),
}

/// A way of writing numbers or times, known by an example.
#[derive(Clone, Debug, PartialEq)]
pub struct Respelling {
    example: String,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// `007` or `0.00`.
    Fixed {
        whole: usize,
        decimals: usize,
    },
    /// `0.#` has only the decimals that it needs, and `0.0#` at least one.
    Shortest {
        has_point: bool,
    },
    Time(Spelling),
}

impl Respelling {
    pub fn like(example: &str, order: Option<DateOrder>) -> Option<Respelling> {
        let (whole, decimals) = example.split_once('.').unwrap_or((example, ""));
        let is_zeros = |digits: &str| digits.bytes().all(|digit| digit == b'0');
        let form = match decimals {
            "#" | "0#" => Form::Shortest { has_point: decimals == "0#" },
            _ if !whole.is_empty() && is_zeros(whole) && is_zeros(decimals) => {
                Form::Fixed { whole: whole.len(), decimals: decimals.len() }
            }
            _ => Form::Time(Spelling::learn(&[example], order.unwrap_or_default())?),
        };
        Some(Respelling { example: example.into(), form })
    }

    /// `None` if the value is not of this sort, or would lose a digit.
    fn apply(&self, text: &str, dates: DateReading) -> Option<String> {
        match self.form {
            Form::Fixed { whole, decimals } => value::respell_number(text, whole, decimals),
            Form::Shortest { has_point } => value::shortest_number(text)
                .map(|short| if has_point && !short.contains('.') { short + ".0" } else { short }),
            Form::Time(spelling) => Some(spelling.write(dates.instant(text)?, dates.zone)),
        }
    }
}

impl Expression {
    pub fn column(names: &[String], index: usize) -> Expression {
        Expression::Column { name: names[index].as_str().into(), index }
    }

    pub fn text(text: &str) -> Expression {
        Expression::Literal(Some(text.into()))
    }

    /// A function of this expression and, after it, of others.
    pub fn then(
        self,
        function: Function,
        others: impl IntoIterator<Item = Expression>,
    ) -> Expression {
        Expression::Call(function, [self].into_iter().chain(others).collect())
    }

    pub fn later(self, micros: i64) -> Expression {
        if micros == 0 { self } else { Expression::Later(self.into(), micros) }
    }

    /// The column's place, if the expression is nothing but a column.
    pub fn as_column(&self) -> Option<usize> {
        if let Expression::Column { index, .. } = self { Some(*index) } else { None }
    }

    /// Whether it is a hash, in either letter case.
    pub fn is_hash(&self) -> bool {
        match self {
            Expression::Call(Function::Upper | Function::Lower, inner) => inner[0].is_hash(),
            Expression::Call(function, _) => matches!(function, Function::Md5 | Function::Sha256),
            _ => false,
        }
    }

    /// The places of the columns that it reads.
    pub fn columns(&self) -> Vec<usize> {
        match self {
            Expression::Column { index, .. } => vec![*index],
            Expression::Literal(_) => Vec::new(),
            Expression::Call(_, arguments) => {
                arguments.iter().flat_map(Expression::columns).collect()
            }
            Expression::SpelledLike(inner, _) | Expression::Later(inner, _) => inner.columns(),
        }
    }

    /// Its value for the row whose columns `row` gives.
    pub fn evaluate<'a>(
        &'a self,
        row: &dyn Fn(usize) -> Value<'a>,
        dates: DateReading,
    ) -> Value<'a> {
        match self {
            Expression::Column { index, .. } => row(*index),
            Expression::Literal(text) => text.as_deref().map(Cow::from),
            Expression::Call(function, arguments) => {
                let value = |argument: &'a Expression| argument.evaluate(row, dates);
                // Most calls have one or two arguments, and a job makes them for every row.
                match &arguments[..] {
                    [only] => function.apply(&[value(only)], dates),
                    [first, second] => function.apply(&[value(first), value(second)], dates),
                    more => function.apply(&more.iter().map(value).collect::<Vec<_>>(), dates),
                }
            }
            Expression::SpelledLike(inner, respelling) => {
                let text = inner.evaluate(row, dates)?;
                Some(respelling.apply(&text, dates).map_or(text, Cow::from))
            }
            Expression::Later(inner, micros) => {
                let wall = dates.wall(&inner.evaluate(row, dates)?)? + *micros;
                Some(Spelling::TIMESTAMP.write(wall, Zone::UTC).into())
            }
        }
    }
}

/// Words that SQL would not read as the name of a column.
#[rustfmt::skip]
const RESERVED: [&str; 24] = [
    "null", "true", "false", "not", "case", "when", "interval", "cast", "exists", "select", "user",
    "current_date", "current_time", "current_timestamp", "current_user", "session_user", "array",
    "and", "or", "in", "is", "localtime", "localtimestamp", "current_catalog",
];

fn write_name(name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_alphabetic() || c.is_ascii_digit() || c == '_')
            && !RESERVED.contains(&part.to_lowercase().as_str())
    };
    if name.split('.').all(is_plain) {
        f.write_str(name)
    } else {
        write!(f, "`{}`", name.replace('`', "``"))
    }
}

/// Whether a text is read back as itself when it is written without quotes.
fn is_plain_integer(text: &str) -> bool {
    text.parse::<i64>().is_ok_and(|number| number.to_string() == text)
}

/// The SQL that [`parse`](super::parse::expression) reads back as the same expression.
impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expression::Column { name, .. } => write_name(name, f),
            Expression::Literal(None) => f.write_str("null"),
            Expression::Literal(Some(text)) => write!(f, "'{}'", text.replace('\'', "''")),
            Expression::SpelledLike(inner, like) => {
                write!(f, "spelled_like({inner}, {})", Expression::text(&like.example))
            }
            Expression::Later(inner, micros) => {
                let sign = if *micros < 0 { '-' } else { '+' };
                let units = [
                    ("day", Instant::DAY),
                    ("hour", Instant::HOUR),
                    ("minute", 60 * Instant::SECOND),
                ];
                let unit = units.into_iter().find(|(_, unit)| micros % unit == 0);
                let (name, unit) = unit.unwrap_or(("second", Instant::SECOND));
                write!(f, "{inner} {sign} interval {} {name}", micros.abs() / unit)
            }
            Expression::Call(function, arguments) => {
                let operand = |argument: &Expression| match argument {
                    Expression::Literal(Some(text))
                        if function.takes_numbers() && is_plain_integer(text) =>
                    {
                        text.clone()
                    }
                    Expression::Call(inner, _) if inner.is_operator() && function.is_operator() => {
                        format!("({argument})")
                    }
                    _ => argument.to_string(),
                };
                f.write_str(&function.write(&arguments.iter().map(operand).collect::<Vec<_>>()))
            }
        }
    }
}

//! The functions and operators that a job's expressions may use.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::RangeInclusive;

use md5::Digest;

use super::expression::{DateReading, Value};
use crate::table::value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Md5,
    Sha256,
    Upper,
    Lower,
    Trim,
    Length,
    Substr,
    Left,
    Right,
    Replace,
    Concat,
    ConcatWs,
    Coalesce,
    NullIf,
    If,
    ToDate,
    Round,
    Compare(Comparison),
    Arithmetic(char),
    And,
    Or,
    Not,
    In,
    Like,
    IsNull,
    IsNotNull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

const MANY: usize = usize::MAX;

/// The functions that are called by name, with how many arguments each takes.
pub const NAMED: [(&str, Function, RangeInclusive<usize>); 20] = [
    ("md5", Function::Md5, 1..=1),
    ("sha256", Function::Sha256, 1..=1),
    ("upper", Function::Upper, 1..=1),
    ("lower", Function::Lower, 1..=1),
    ("trim", Function::Trim, 1..=1),
    ("length", Function::Length, 1..=1),
    ("substr", Function::Substr, 2..=3),
    ("left", Function::Left, 2..=2),
    ("right", Function::Right, 2..=2),
    ("replace", Function::Replace, 3..=3),
    ("concat", Function::Concat, 1..=MANY),
    ("concat_ws", Function::ConcatWs, 2..=MANY),
    ("coalesce", Function::Coalesce, 1..=MANY),
    ("nvl", Function::Coalesce, 2..=2),
    ("ifnull", Function::Coalesce, 2..=2),
    ("nullif", Function::NullIf, 2..=2),
    ("if", Function::If, 3..=3),
    ("to_date", Function::ToDate, 1..=1),
    ("date", Function::ToDate, 1..=1),
    ("round", Function::Round, 1..=2),
];

pub const TRUE: &str = "true";

fn answer<'a>(holds: bool) -> Value<'a> {
    Some(if holds { TRUE } else { "false" }.into())
}

fn truth(value: &Value) -> Option<bool> {
    value::truth(value.as_deref()?.trim().as_bytes())
}

pub fn md5(text: &str) -> String {
    hexadecimal(&md5::Md5::digest(text))
}

fn hexadecimal(bytes: &[u8]) -> String {
    let mut digits = vec![0; 2 * bytes.len()];
    // This is several times as fast as `hex::encode`, which pushes a character at a time.
    let written = hex::encode_to_slice(bytes, &mut digits).ok();
    written.and_then(|()| String::from_utf8(digits).ok()).unwrap_or_default()
}

impl Function {
    /// NULL goes through as it does in Hive.
    pub(super) fn apply<'a>(self, arguments: &[Value<'a>], dates: DateReading) -> Value<'a> {
        let text = |index: usize| arguments.get(index)?.as_deref();
        let whole = |index: usize| text(index)?.parse::<i64>().ok();
        let owned = |text: String| Some(Cow::from(text));
        let equals = |other: &Value| Some(compare(text(0)?, other.as_deref()?, dates).is_eq());
        match self {
            Function::Md5 => owned(md5(text(0)?)),
            Function::Sha256 => owned(hexadecimal(&sha2::Sha256::digest(text(0)?))),
            Function::Upper => owned(text(0)?.to_uppercase()),
            Function::Lower => owned(text(0)?.to_lowercase()),
            Function::Trim => owned(text(0)?.trim_matches(' ').into()),
            Function::Length => owned(text(0)?.chars().count().to_string()),
            Function::Substr if arguments.len() == 2 => {
                owned(substring(text(0)?, whole(1)?, i64::MAX))
            }
            Function::Substr => owned(substring(text(0)?, whole(1)?, whole(2)?)),
            Function::Left => owned(substring(text(0)?, 1, whole(1)?)),
            Function::Right => {
                let count = whole(1)?.clamp(0, text(0)?.chars().count() as i64);
                owned(substring(text(0)?, -count, count))
            }
            Function::Replace if text(1)?.is_empty() => arguments[0].clone(),
            Function::Replace => owned(text(0)?.replace(text(1)?, text(2)?)),
            Function::Concat => owned((0..arguments.len()).map(text).collect::<Option<String>>()?),
            Function::ConcatWs => {
                owned((1..arguments.len()).filter_map(text).collect::<Vec<_>>().join(text(0)?))
            }
            Function::Coalesce => arguments.iter().flatten().next().cloned(),
            Function::NullIf if arguments[0] == arguments[1] => None,
            Function::NullIf => arguments[0].clone(),
            Function::If if truth(&arguments[0]) == Some(true) => arguments[1].clone(),
            Function::If => arguments[2].clone(),
            Function::ToDate => owned(dates.wall(text(0)?)?.day().to_string()),
            Function::Round => owned(round(text(0)?, whole(1).unwrap_or(0).try_into().ok()?)?),
            Function::Arithmetic(sign) => owned(arithmetic(text(0)?, sign, text(1)?)?),
            Function::Compare(comparison) => {
                answer(comparison.holds(compare(text(0)?, text(1)?, dates)))
            }
            Function::In => answer(
                text(0).is_some() && arguments[1..].iter().any(|other| equals(other) == Some(true)),
            )
            .filter(|_| text(0).is_some()),
            Function::Like => answer(is_like(text(0)?, text(1)?)),
            Function::IsNull => answer(text(0).is_none()),
            Function::IsNotNull => answer(text(0).is_some()),
            Function::Not => answer(!truth(&arguments[0])?),
            Function::And | Function::Or => {
                let decisive = self == Function::Or;
                if arguments.iter().any(|argument| truth(argument) == Some(decisive)) {
                    return answer(decisive);
                }
                arguments.iter().map(truth).collect::<Option<Vec<bool>>>().and(answer(!decisive))
            }
        }
    }

    pub(super) fn is_operator(self) -> bool {
        NAMED.iter().all(|(_, named, _)| *named != self)
    }

    pub(super) fn takes_numbers(self) -> bool {
        use Function::{Arithmetic, Left, Right, Round, Substr};
        matches!(self, Substr | Left | Right | Round | Arithmetic(_))
    }

    /// A call as SQL, given its arguments as SQL.
    pub(super) fn write(self, arguments: &[String]) -> String {
        let between = |operator: &str| arguments.join(&format!(" {operator} "));
        match self {
            Function::Compare(comparison) => between(comparison.sign()),
            Function::Arithmetic(sign) => between(&sign.to_string()),
            Function::And => between("and"),
            Function::Or => between("or"),
            Function::Like => between("like"),
            Function::Not => format!("not {}", arguments[0]),
            Function::In => format!("{} in ({})", arguments[0], arguments[1..].join(", ")),
            Function::IsNull => format!("{} is null", arguments[0]),
            Function::IsNotNull => format!("{} is not null", arguments[0]),
            _ => {
                let name =
                    NAMED.iter().find(|(_, named, _)| *named == self).map_or("", |(name, ..)| name);
                format!("{name}({})", arguments.join(", "))
            }
        }
    }
}

impl Comparison {
    fn holds(self, order: Ordering) -> bool {
        match self {
            Comparison::Equal => order.is_eq(),
            Comparison::Unequal => order.is_ne(),
            Comparison::Less => order.is_lt(),
            Comparison::AtMost => order.is_le(),
            Comparison::Greater => order.is_gt(),
            Comparison::AtLeast => order.is_ge(),
        }
    }

    pub fn sign(self) -> &'static str {
        match self {
            Comparison::Equal => "=",
            Comparison::Unequal => "<>",
            Comparison::Less => "<",
            Comparison::AtMost => "<=",
            Comparison::Greater => ">",
            Comparison::AtLeast => ">=",
        }
    }
}

/// Files have no types, so `true` equals `True` and `1`, and numbers and times compare by value.
fn compare(a: &str, b: &str, dates: DateReading) -> Ordering {
    let is_boolean = |text: &str| text == TRUE || text == "false";
    let truths = || value::truth(a.as_bytes()).zip(value::truth(b.as_bytes()));
    match (is_boolean(a) || is_boolean(b)).then(truths).flatten() {
        Some((first, second)) => first.cmp(&second),
        _ => value::compare_text(a.as_bytes(), b.as_bytes(), dates.zone),
    }
}

/// Counts characters from 1, or with a negative `from`, back from the end.
fn substring(text: &str, from: i64, length: i64) -> String {
    let skipped = if from < 0 { text.chars().count() as i64 + from } else { (from - 1).max(0) };
    match usize::try_from(skipped) {
        Ok(skipped) => text.chars().skip(skipped).take(length.max(0) as usize).collect(),
        Err(_) => String::new(),
    }
}

/// SQL's patterns, in which `%` is any text and `_` any character.
fn is_like(text: &str, pattern: &str) -> bool {
    let text: Vec<char> = text.chars().collect();
    // Which beginnings of the text the pattern so far can match, by their length.
    let mut matched: Vec<bool> = (0..=text.len()).map(|length| length == 0).collect();
    for wanted in pattern.chars() {
        let mut next = vec![false; matched.len()];
        for length in 0..matched.len() {
            next[length] = match length.checked_sub(1) {
                before if wanted == '%' => {
                    matched[length] || before.is_some_and(|before| next[before])
                }
                Some(before) => matched[before] && (wanted == '_' || wanted == text[before]),
                None => false,
            };
        }
        matched = next;
    }
    matched[text.len()]
}

/// A number as a whole count of units, and how many decimals a unit is.
fn units(text: &str) -> Option<(i128, u32)> {
    let shortest = value::shortest_number(text)?;
    let (whole, fraction) = shortest.split_once('.').unwrap_or((&shortest, ""));
    Some((format!("{whole}{fraction}").parse().ok()?, fraction.len() as u32))
}

fn from_units(units: i128, decimals: u32) -> Option<String> {
    value::respell_number(&format!("{units}e-{decimals}"), 1, decimals as usize)
}

/// Rounds half away from zero, in decimal, as warehouses do.
fn round(text: &str, decimals: u32) -> Option<String> {
    let (count, own) = units(text)?;
    let Some(dropped) = own.checked_sub(decimals) else {
        return value::respell_number(text, 1, decimals.min(38) as usize);
    };
    let unit = 10_i128.checked_pow(dropped)?;
    from_units(count.checked_add(count.signum() * (unit / 2))? / unit, decimals)
}

fn arithmetic(a: &str, sign: char, b: &str) -> Option<String> {
    let ((a, a_decimals), (b, b_decimals)) = (units(a)?, units(b)?);
    let decimals = a_decimals.max(b_decimals);
    let scaled = |count: i128, more: u32| count.checked_mul(10_i128.checked_pow(more)?);
    let (left, right) = (scaled(a, decimals - a_decimals)?, scaled(b, decimals - b_decimals)?);
    let exact = match sign {
        '+' => from_units(left.checked_add(right)?, decimals),
        '-' => from_units(left.checked_sub(right)?, decimals),
        '*' => from_units(a.checked_mul(b)?, a_decimals + b_decimals),
        '%' => from_units(left.checked_rem(right)?, decimals),
        _ => from_units(scaled(left, 12)?.checked_div(right)?, 12),
    };
    value::shortest_number(&exact?)
}

//! The filter language of `--where` and of the explorer: `city=上海 versions>5 changed:level`.

use std::cmp::Ordering;

use super::{Operation, events};
use crate::table::{Column, Instant, RowId, Schema, Table, Version, value};
use crate::words::{Result, filter as say};

pub const WORDS: [&str; 3] = ["deleted", "returned", "gap"];
const CHANGED: &str = "changed";
const VERSIONS: &str = "versions";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// The longer signs first, since they begin with the shorter.
const SIGNS: [(&str, Operator); 7] = [
    ("!=", Operator::Unequal),
    ("<>", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

impl Operator {
    fn accepts(self, order: Ordering) -> bool {
        match self {
            Operator::Equal => order.is_eq(),
            Operator::Unequal => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::Greater => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
        }
    }
}

/// A test of one value of a row. A `value` of `None` is NULL.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub column: Column,
    pub operator: Operator,
    pub value: Option<String>,
}

impl Condition {
    /// Equality is that of the text. Order is that of numbers or dates, where both sides are such.
    pub fn holds(&self, table: &Table, row: RowId) -> bool {
        let (field, wanted) = (table.rows.field(row, self.column), self.value.as_deref());
        match self.operator {
            Operator::Equal => field.value().as_deref() == wanted,
            Operator::Unequal => field.value().as_deref() != wanted,
            operator => wanted.filter(|_| !field.is_null()).is_some_and(|wanted| {
                operator.accepts(value::compare_text(
                    &field.bytes(),
                    wanted.as_bytes(),
                    table.convention.zone,
                ))
            }),
        }
    }
}

/// A test of what happened to a key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Happening {
    /// In a column, or in any.
    Changed(Option<Column>),
    Deleted,
    Returned,
    /// For some time between two versions, not even a delete marker is valid.
    Gap,
    Versions(Operator, usize),
}

impl Happening {
    pub(super) fn holds(
        self,
        table: &Table,
        chain: &[Version],
        (after, through): (Instant, Instant),
    ) -> bool {
        let is_within = |at: Instant| after < at && at <= through;
        let has_event = |wanted, skipped| {
            events(table, chain)
                .skip(skipped)
                .any(|event| event.operation == wanted && is_within(event.at))
        };
        let live = || {
            chain.iter().filter(|version| !version.is_empty() && !table.is_delete_marker(version))
        };
        match self {
            Happening::Changed(column) => live().zip(live().skip(1)).any(|(old, new)| {
                is_within(new.start)
                    && table
                        .shown_changes(old, new)
                        .any(|(own, ..)| column.is_none_or(|wanted| own == wanted))
            }),
            Happening::Deleted => has_event(Operation::Delete, 0),
            Happening::Returned => has_event(Operation::Insert, 1),
            Happening::Gap => {
                let mut reached: Option<Instant> = None;
                chain.iter().filter(|version| !version.is_empty()).any(|version| {
                    let before = reached.replace(version.end.max(reached.unwrap_or(version.end)));
                    before.is_some_and(|end| {
                        end < version.start && end <= through && after < version.start
                    })
                })
            }
            Happening::Versions(operator, count) => operator.accepts(
                chain.iter().filter(|version| !table.is_delete_marker(version)).count().cmp(&count),
            ),
        }
    }
}

/// Tests that must all hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub conditions: Vec<Condition>,
    pub happenings: Vec<Happening>,
}

/// How a term begins, and the text after that.
enum Opening<'t> {
    Word(Happening, &'t str),
    Changed(&'t str),
    Compare(&'t str, Operator, &'t str),
}

impl Terms {
    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty() && self.happenings.is_empty()
    }

    /// Whether a text is meant as terms, and not as something to look for.
    pub fn is_meant(text: &str) -> bool {
        opening(text.trim_start()).is_some()
    }

    pub fn parse<'t>(texts: impl IntoIterator<Item = &'t str>, schema: &Schema) -> Result<Terms> {
        let mut terms = Terms::default();
        for mut text in texts {
            loop {
                text = without_and(terms.add_first(text.trim_start(), schema)?);
                if text.is_empty() {
                    break;
                }
            }
        }
        Ok(terms)
    }

    /// Returns the text after the first term.
    fn add_first<'t>(&mut self, text: &'t str, schema: &Schema) -> Result<&'t str> {
        let (happening, rest) = match opening(text).ok_or_else(|| say::not_a_term(text))? {
            Opening::Word(happening, rest) => (happening, rest),
            Opening::Changed(rest) => {
                let (name, rest) = value_and_rest(rest, schema);
                (Happening::Changed(Some(column(name, schema)?)), rest)
            }
            Opening::Compare(name, operator, rest) => {
                let rest = if name.ends_with(' ') { rest.trim_start() } else { rest };
                let (is_quoted, (value, rest)) =
                    (quoted(rest).is_some(), value_and_rest(rest, schema));
                if schema.find(name).is_some() || !name.trim().eq_ignore_ascii_case(VERSIONS) {
                    let value =
                        (is_quoted || !["NULL", "\\N"].contains(&value)).then(|| value.to_owned());
                    self.conditions.push(Condition {
                        column: column(name, schema)?,
                        operator,
                        value,
                    });
                    return Ok(rest);
                }
                (
                    Happening::Versions(
                        operator,
                        value.trim().parse().map_err(|_| say::not_a_count(value))?,
                    ),
                    rest,
                )
            }
        };
        self.happenings.push(happening);
        Ok(rest)
    }

    pub fn hold_for_row(&self, table: &Table, row: RowId) -> bool {
        self.conditions.iter().all(|condition| condition.holds(table, row))
    }

    pub fn hold_for_chain(&self, table: &Table, chain: &[Version]) -> bool {
        self.happenings
            .iter()
            .all(|happening| happening.holds(table, chain, (Instant::UNKNOWN, Instant::OPEN)))
    }
}

fn opening(text: &str) -> Option<Opening<'_>> {
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    let is_compared = SIGNS.iter().any(|(sign, _)| rest.trim_start().starts_with(sign));
    let happenings =
        [Happening::Deleted, Happening::Returned, Happening::Gap, Happening::Changed(None)];
    let mut words = WORDS.into_iter().chain([CHANGED]).zip(happenings);
    if let Some((_, happening)) =
        words.find(|(own, _)| word.eq_ignore_ascii_case(own) && !is_compared)
    {
        return Some(Opening::Word(happening, rest));
    }
    if let Some((_, rest)) =
        text.split_once([':', '：']).filter(|(word, _)| word.eq_ignore_ascii_case(CHANGED))
    {
        return Some(Opening::Changed(rest));
    }
    let sign_at = |at: usize| {
        SIGNS.iter().find(|(sign, _)| text[at..].starts_with(sign)).map(|found| (at, found))
    };
    let (at, (sign, operator)) = text.char_indices().skip(1).find_map(|(at, _)| sign_at(at))?;
    Some(Opening::Compare(&text[..at], *operator, &text[at + sign.len()..]))
}

fn without_and(text: &str) -> &str {
    let text = text.trim_start();
    text.strip_prefix("and ").or(text.strip_prefix("AND ")).unwrap_or(text).trim_start()
}

fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    text[1..].split_once(quote).filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '))
}

/// A value may have spaces in it, so it goes on until another term begins, unless it is quoted.
fn value_and_rest<'t>(text: &'t str, schema: &Schema) -> (&'t str, &'t str) {
    let begins_term = |at: &usize| match opening(without_and(&text[*at..])) {
        Some(Opening::Compare(name, ..)) => {
            let is_word = !name.trim().contains(' ');
            schema.find(name).is_some()
                || (is_word
                    && (name.trim().eq_ignore_ascii_case(VERSIONS)
                        || nearest(name, schema).is_some()))
        }
        other => other.is_some(),
    };
    let next = text.match_indices(' ').map(|(at, _)| at).find(begins_term);
    quoted(text).unwrap_or(text.split_at(next.unwrap_or(text.len())))
}

fn column(name: &str, schema: &Schema) -> Result<Column> {
    schema.find(name).ok_or_else(|| match nearest(name, schema) {
        Some(near) => say::near_column(name.trim(), near),
        None => say::no_column(name.trim(), schema.values.join(", ")),
    })
}

/// The column that a name is a slip of the finger from.
fn nearest<'s>(name: &str, schema: &'s Schema) -> Option<&'s str> {
    let typed = Schema::fold(name);
    let distance = |own: &&String| strsim::osa_distance(&typed, &Schema::fold(own));
    let nearest = schema.values.iter().min_by_key(distance)?;
    (distance(&nearest) <= typed.chars().count().div_ceil(3).min(3) && typed.chars().count() > 1)
        .then_some(nearest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<Terms> {
        let names = ["id", "city", "Updated At", "deleted"].map(String::from).into();
        Terms::parse([text], &Schema::new(names, "start".into(), "end".into(), Vec::new()))
    }

    fn values(text: &str) -> Vec<(usize, Option<String>)> {
        parsed(text).unwrap().conditions.into_iter().map(|own| (own.column.0, own.value)).collect()
    }

    #[test]
    fn a_value_goes_on_until_the_next_term() {
        assert_eq!(values("city=New York"), [(1, Some("New York".into()))]);
        assert_eq!(values("city=a=b id > 3"), [(1, Some("a=b".into())), (0, Some("3".into()))]);
        assert_eq!(
            values("city='a gap' and Updated At<2024-03-01 10:00"),
            [(1, Some("a gap".into())), (2, Some("2024-03-01 10:00".into()))]
        );
        assert_eq!(values("city!=NULL deleted=\"NULL\""), [(1, None), (3, Some("NULL".into()))]);
        let happenings = parsed("city=x changed:city deleted versions>5").unwrap().happenings;
        assert_eq!(
            happenings,
            [
                Happening::Changed(Some(Column(1))),
                Happening::Deleted,
                Happening::Versions(Operator::Greater, 5)
            ]
        );
    }

    #[test]
    fn a_slip_of_the_finger_is_named() {
        for text in ["citty=x", "id=1 citty=x", "changed:citty"] {
            assert!(
                parsed(text).unwrap_err().to_string().contains("no column citty; city?"),
                "{text}"
            );
        }
    }
}

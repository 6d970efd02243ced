//! A job's expressions in an engine's SQL. `None` is one whose meaning there would be another.

use super::Dialect;
use crate::job::{Comparison, Expression, Function};
use crate::table::value;

impl Dialect {
    /// A column keeps its type. Anything computed is text, as it is in lalian.
    pub(super) fn value(self, expression: &Expression) -> Option<String> {
        match expression {
            // A dotted name may be a struct's field or a JSON text's, and the files do not say.
            Expression::Column { name, .. } => (!name.contains('.')).then(|| self.name(name)),
            _ => self.string(expression),
        }
    }

    fn string(self, expression: &Expression) -> Option<String> {
        let (function, arguments) = match expression {
            Expression::Column { .. } => {
                return Some(format!("CAST({} AS STRING)", self.value(expression)?));
            }
            Expression::Literal(Some(text)) => return Some(self.text(text)),
            Expression::Literal(None) => return Some("CAST(NULL AS STRING)".into()),
            Expression::SpelledLike(..) | Expression::Later(..) => return None,
            Expression::Call(function, arguments) => (*function, arguments),
        };
        let text = |index: usize| self.string(&arguments[index]);
        let texts =
            || arguments.iter().map(|argument| self.string(argument)).collect::<Option<Vec<_>>>();
        let call = |name: &str| Some(format!("{name}({})", texts()?.join(", ")));
        // The engines count from the end in different ways.
        let count = |index: usize| {
            literal(&arguments[index])?.parse::<u16>().ok().filter(|count| *count > 0)
        };
        let is_duck = self == Dialect::Duckdb;
        Some(match function {
            Function::Md5 => call("MD5")?,
            Function::Sha256 if is_duck => call("SHA256")?,
            Function::Sha256 => format!("SHA2({}, 256)", text(0)?),
            Function::Upper => call("UPPER")?,
            Function::Lower => call("LOWER")?,
            Function::Trim => call("TRIM")?,
            Function::Length => format!("CAST({} AS STRING)", call("LENGTH")?),
            Function::Substr if arguments.len() == 2 => {
                format!("SUBSTR({}, {})", text(0)?, count(1)?)
            }
            Function::Substr => format!("SUBSTR({}, {}, {})", text(0)?, count(1)?, count(2)?),
            Function::Left => format!("SUBSTR({}, 1, {})", text(0)?, count(1)?),
            Function::Right => format!("REVERSE(SUBSTR(REVERSE({}), 1, {}))", text(0)?, count(1)?),
            Function::Replace => call("REPLACE")?,
            // DuckDB's CONCAT passes over NULL.
            Function::Concat if is_duck => format!("({})", texts()?.join(" || ")),
            Function::Concat => call("CONCAT")?,
            Function::ConcatWs => call("CONCAT_WS")?,
            Function::Coalesce => call("COALESCE")?,
            Function::NullIf => call("NULLIF")?,
            Function::If => {
                format!(
                    "CASE WHEN {} THEN {} ELSE {} END",
                    self.condition(&arguments[0])?,
                    text(1)?,
                    text(2)?
                )
            }
            Function::ToDate | Function::Round | Function::Arithmetic(_) => return None,
            _ => format!("LOWER(CAST({} AS STRING))", self.condition(expression)?),
        })
    }

    pub(super) fn condition(self, expression: &Expression) -> Option<String> {
        let Expression::Call(function, arguments) = expression else { return None };
        let joined =
            |parts: Option<Vec<String>>, word: &str| Some(format!("({})", parts?.join(word)));
        let conditions = || arguments.iter().map(|argument| self.condition(argument)).collect();
        let first = &arguments[0];
        match function {
            Function::And => joined(conditions(), " AND "),
            Function::Or => joined(conditions(), " OR "),
            Function::Not => Some(format!("(NOT {})", self.condition(first)?)),
            Function::IsNull => Some(format!("({} IS NULL)", self.value(first)?)),
            Function::IsNotNull => Some(format!("({} IS NOT NULL)", self.value(first)?)),
            Function::Compare(comparison) => self.comparison(first, *comparison, &arguments[1]),
            Function::In => {
                let equals = |other| self.comparison(first, Comparison::Equal, other);
                joined(arguments[1..].iter().map(equals).collect(), " OR ")
            }
            Function::Like => {
                let pattern = literal(&arguments[1]).filter(|pattern| !pattern.contains('\\'))?;
                Some(format!("({} LIKE {})", self.string(first)?, self.text(pattern)))
            }
            _ => None,
        }
    }

    /// As in lalian, two numbers are compared by value, and anything else as text.
    fn comparison(
        self,
        left: &Expression,
        comparison: Comparison,
        right: &Expression,
    ) -> Option<String> {
        let (left, sign, right) = (self.string(left)?, comparison.sign(), literal(right)?);
        let as_text = format!("{left} {sign} {}", self.text(right));
        Some(match right {
            // Hive prints a boolean in capitals.
            "true" | "false" => format!("(LOWER({left}) {sign} '{right}')"),
            _ if value::is_number(right.as_bytes()) => {
                let number = format!("{}({left} AS DECIMAL(38, 9))", self.lenient_cast());
                format!(
                    "COALESCE({number} {sign} CAST({} AS DECIMAL(38, 9)), {as_text})",
                    self.text(right)
                )
            }
            _ => format!("({as_text})"),
        })
    }
}

fn literal(expression: &Expression) -> Option<&str> {
    if let Expression::Literal(text) = expression { text.as_deref() } else { None }
}

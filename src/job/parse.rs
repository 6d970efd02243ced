//! Reads the SQL in which users state an expression.

use sqlparser::ast::{
    BinaryOperator, DataType, DateTimeField, ExactNumberInfo, Expr, FunctionArg, FunctionArgExpr,
    FunctionArguments, InTarget, Interval, UnaryOperator, Value,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::expression::{Expression, Respelling};
use super::functions::{Comparison, Function, NAMED};
use crate::table::stamp::DateOrder;
use crate::table::{Instant, Schema};
use crate::words::{Error, Result, job as say};

/// Reads an expression of a table that is not at hand, so that any word may be a column.
pub fn on_any_columns(sql: &str, setting: &str) -> Result<Expression> {
    let words = sql.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let quoted = sql.split('`').skip(1).step_by(2);
    expression(sql, &words.chain(quoted).map(String::from).collect::<Vec<_>>(), None, setting)
}

/// Reads an expression of the partitions' columns, which are `names`. `setting` is whose it is.
pub fn expression(
    sql: &str,
    names: &[String],
    order: Option<DateOrder>,
    setting: &str,
) -> Result<Expression> {
    // A column's name needs no quotes when it stands alone, whatever it holds.
    if let Some(index) = names.iter().position(|name| name == sql) {
        return Ok(Expression::column(names, index));
    }
    let parsed = Parser::new(&GenericDialect).try_with_sql(sql).and_then(|mut parser| {
        let parsed = parser.parse_expr()?;
        parser.expect_token(&Token::EOF).map(|_| parsed)
    });
    let parsed = parsed.map_err(|why| say::bad_expression(setting, sql, why))?;
    Translation { names, order, setting }.expression(&parsed)
}

struct Translation<'a> {
    names: &'a [String],
    order: Option<DateOrder>,
    setting: &'a str,
}

impl Translation<'_> {
    fn expression(&self, sql: &Expr) -> Result<Expression> {
        let negated_if = |is_negated: bool, inner: Expression| {
            if is_negated { inner.then(Function::Not, []) } else { inner }
        };
        match sql {
            Expr::Identifier(name) => self.column(&name.value),
            Expr::CompoundIdentifier(parts) => self.column(
                &parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join("."),
            ),
            Expr::Value(literal) => match &literal.value {
                Value::Null => Ok(Expression::Literal(None)),
                Value::Boolean(truth) => Ok(Expression::text(&truth.to_string())),
                Value::Number(text, _) | Value::SingleQuotedString(text) => {
                    Ok(Expression::text(text))
                }
                _ => Err(self.unsupported(sql)),
            },
            Expr::Nested(inner) => self.expression(inner),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } | Expr::IsFalse(expr) => {
                self.call(Function::Not, [expr])
            }
            Expr::IsTrue(inner) => self.expression(inner),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                Ok(match self.expression(expr)? {
                    Expression::Literal(Some(whole))
                        if whole.parse::<u32>().is_ok_and(|n| n > 0) =>
                    {
                        Expression::text(&format!("-{whole}"))
                    }
                    other => Expression::text("0").then(Function::Arithmetic('-'), [other]),
                })
            }
            Expr::IsNull(inner) => self.call(Function::IsNull, [inner]),
            Expr::IsNotNull(inner) => self.call(Function::IsNotNull, [inner]),
            Expr::In { expr, target: InTarget::List(list), negated, global: false } => {
                Ok(negated_if(*negated, self.expression(expr)?.then(Function::In, self.all(list)?)))
            }
            Expr::Like { negated, expr, pattern, escape_char: None, any: false } => {
                Ok(negated_if(*negated, self.call(Function::Like, [expr, pattern])?))
            }
            Expr::BinaryOp { left, op, right } => self.operation(sql, left, op, right),
            Expr::Trim { expr, trim_what: None, trim_where: None, trim_characters: None } => {
                self.call(Function::Trim, [expr])
            }
            Expr::Substring { expr, substring_from: Some(from), substring_for, .. } => {
                self.call(Function::Substr, [expr, from].into_iter().chain(substring_for))
            }
            Expr::Cast { expr, data_type, .. } => self.cast(sql, self.expression(expr)?, data_type),
            Expr::Case { operand, conditions, else_result, .. } => {
                let mut result = else_result
                    .as_ref()
                    .map_or(Ok(Expression::Literal(None)), |last| self.expression(last))?;
                for case in conditions.iter().rev() {
                    let mut condition = self.expression(&case.condition)?;
                    if let Some(operand) = operand {
                        condition = self
                            .expression(operand)?
                            .then(Function::Compare(Comparison::Equal), [condition]);
                    }
                    result = condition.then(Function::If, [self.expression(&case.result)?, result]);
                }
                Ok(result)
            }
            Expr::Function(function) => self.function(sql, function),
            _ => Err(self.unsupported(sql)),
        }
    }

    fn unsupported(&self, sql: &Expr) -> Error {
        let names: Vec<&str> = NAMED.iter().map(|(name, ..)| *name).collect();
        say::unsupported_sql(self.setting, sql, names.join(", "))
    }

    fn column(&self, name: &str) -> Result<Expression> {
        let index = Schema::position(self.names, name);
        let unknown = || say::unknown_column(name, self.setting, self.names.join(", "));
        Ok(Expression::column(self.names, index.ok_or_else(unknown)?))
    }

    fn all<'e>(&self, arguments: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Expression>> {
        arguments.into_iter().map(|argument| self.expression(argument)).collect()
    }

    fn call<'e>(
        &self,
        function: Function,
        arguments: impl IntoIterator<Item = &'e Box<Expr>>,
    ) -> Result<Expression> {
        Ok(Expression::Call(function, self.all(arguments.into_iter().map(Box::as_ref))?))
    }

    fn operation(
        &self,
        sql: &Expr,
        left: &Expr,
        operator: &BinaryOperator,
        right: &Expr,
    ) -> Result<Expression> {
        let function = match (operator, right) {
            (BinaryOperator::Plus | BinaryOperator::Minus, Expr::Interval(interval)) => {
                let micros = length(interval).ok_or_else(|| self.unsupported(sql))?;
                let sign = if *operator == BinaryOperator::Plus { 1 } else { -1 };
                return Ok(self.expression(left)?.later(sign * micros));
            }
            (BinaryOperator::Plus, _) => Function::Arithmetic('+'),
            (BinaryOperator::Minus, _) => Function::Arithmetic('-'),
            (BinaryOperator::Multiply, _) => Function::Arithmetic('*'),
            (BinaryOperator::Divide, _) => Function::Arithmetic('/'),
            (BinaryOperator::Modulo, _) => Function::Arithmetic('%'),
            (BinaryOperator::StringConcat, _) => Function::Concat,
            (BinaryOperator::And, _) => Function::And,
            (BinaryOperator::Or, _) => Function::Or,
            (BinaryOperator::Eq, _) => Function::Compare(Comparison::Equal),
            (BinaryOperator::NotEq, _) => Function::Compare(Comparison::Unequal),
            (BinaryOperator::Lt, _) => Function::Compare(Comparison::Less),
            (BinaryOperator::LtEq, _) => Function::Compare(Comparison::AtMost),
            (BinaryOperator::Gt, _) => Function::Compare(Comparison::Greater),
            (BinaryOperator::GtEq, _) => Function::Compare(Comparison::AtLeast),
            _ => return Err(self.unsupported(sql)),
        };
        Ok(Expression::Call(function, self.all([left, right])?))
    }

    fn cast(&self, sql: &Expr, inner: Expression, to: &DataType) -> Result<Expression> {
        match to {
            DataType::Date => Ok(inner.then(Function::ToDate, [])),
            DataType::String(_) | DataType::Text | DataType::Varchar(None) => Ok(inner),
            DataType::Decimal(ExactNumberInfo::PrecisionAndScale(_, decimals)) => {
                Ok(inner.then(Function::Round, [Expression::text(&decimals.to_string())]))
            }
            _ => Err(self.unsupported(sql)),
        }
    }

    fn function(&self, sql: &Expr, function: &sqlparser::ast::Function) -> Result<Expression> {
        let name = function.name.to_string().to_lowercase();
        let list = match &function.args {
            FunctionArguments::List(list) if function.over.is_none() => list,
            // SQL reads a few bare names, such as `user`, as functions.
            FunctionArguments::None => return self.column(&name),
            _ => return Err(self.unsupported(sql)),
        };
        let plain = |argument: &FunctionArg| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(argument)) => self.expression(argument),
            _ => Err(self.unsupported(sql)),
        };
        let arguments = list.args.iter().map(plain).collect::<Result<Vec<_>>>()?;
        match (name.as_str(), &arguments[..]) {
            ("spelled_like", [inner, Expression::Literal(Some(example))]) => {
                let respelling =
                    Respelling::like(example, self.order).ok_or_else(|| self.unsupported(sql))?;
                return Ok(Expression::SpelledLike(inner.clone().into(), respelling));
            }
            ("sha2", [inner, bits]) if *bits == Expression::text("256") => {
                return Ok(inner.clone().then(Function::Sha256, []));
            }
            _ => {}
        }
        let known = NAMED
            .iter()
            .find(|(known, _, count)| *known == name && count.contains(&arguments.len()));
        Ok(Expression::Call(known.ok_or_else(|| self.unsupported(sql))?.1, arguments))
    }
}

fn length(interval: &Interval) -> Option<i64> {
    let unit = match interval.leading_field.as_ref()? {
        DateTimeField::Day | DateTimeField::Days => Instant::DAY,
        DateTimeField::Hour | DateTimeField::Hours => Instant::HOUR,
        DateTimeField::Minute | DateTimeField::Minutes => 60 * Instant::SECOND,
        DateTimeField::Second | DateTimeField::Seconds => Instant::SECOND,
        _ => return None,
    };
    let count: i16 = interval.value.to_string().trim_matches('\'').parse().ok()?;
    Some(i64::from(count) * unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROW: [(&str, Option<&str>); 6] = [
        ("nick", Some("松小鱼7")),
        ("data.id", Some("7")),
        ("price", Some("12.345")),
        ("note", None),
        ("ts", Some("1709222400")),
        ("is test", Some("False")),
    ];

    #[test]
    fn expressions_give_what_hive_would_and_read_back_as_they_are_written() {
        let cases = [
            ("concat(substr(nick, 1, 1), '*')", Some("松*")),
            ("left(nick, 1) || '*' || right(nick, 2)", Some("松*鱼7")),
            ("substr(nick, -1)", Some("7")),
            ("concat(nick, note)", None),
            ("concat_ws('|', data.id, note, 'it''s')", Some("7|it's")),
            ("md5(coalesce(note, ''))", Some("d41d8cd98f00b204e9800998ecf8427e")),
            ("cast(price as decimal(10, 2))", Some("12.35")),
            ("data.id / 100 + 1", Some("1.07")),
            ("spelled_like(data.id, '000')", Some("007")),
            ("to_date(ts + interval 8 hour)", Some("2024-03-01")),
            ("case data.id when 7 then 'a' else 'b' end", Some("a")),
            ("not `is test` and data.id not in (1, 2) and nick like '松_%7'", Some("true")),
            ("note = 'a' or note is not null", None),
        ];
        let names = ROW.map(|(name, _)| name.to_owned());
        for (sql, expected) in cases {
            let parsed = expression(sql, &names, None, "test").unwrap();
            let value = parsed.evaluate(&|index| ROW[index].1.map(Into::into), Default::default());
            assert_eq!(value.as_deref(), expected, "{sql}");
            assert_eq!(expression(&parsed.to_string(), &names, None, "test").unwrap(), parsed);
        }
        for sql in ["nick nick", "rand()", "nik", "upper(nick, 1)", "(select 1)"] {
            assert!(expression(sql, &names, None, "test").is_err(), "{sql}");
        }
    }
}

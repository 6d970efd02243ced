//! The few things that jobs commonly do to a column on its way into the history.

use crate::job::{Expression, Function, Respelling};
use crate::table::stamp::{self, DateOrder};
use crate::table::value;

/// What all of a column's values look like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// So many hexadecimal digits.
    Hash(usize),
    Date,
    Number,
    /// Text with stars in place of some of it.
    Masked,
    Text,
}

impl Kind {
    pub fn of(value: &str) -> Kind {
        let is_hash = matches!(value.len(), 32 | 40 | 64)
            && value.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hash {
            Kind::Hash(value.len())
        } else if stamp::evident(value.as_bytes()).is_some() {
            Kind::Date
        } else if value::shortest_number(value).is_some() {
            Kind::Number
        } else if value.contains(['*', '＊', '•']) || value.contains("xxx") || value.contains("XXX")
        {
            Kind::Masked
        } else {
            Kind::Text
        }
    }
}

pub fn spelled_like(
    source: Expression,
    example: &str,
    order: Option<DateOrder>,
) -> Option<Expression> {
    Some(Expression::SpelledLike(source.into(), Respelling::like(example, order)?))
}

/// The example, such as `0.00` or `000`, of numbers that are all written in one way.
pub fn number_form(values: &[&str]) -> Option<String> {
    let parts = |value: &&str| {
        value
            .trim_start_matches('-')
            .split_once('.')
            .map_or((value.trim_start_matches('-').len(), 0), |(whole, decimals)| {
                (whole.len(), decimals.len())
            })
    };
    let (whole, decimals) = parts(values.first()?);
    let is_plain = |value: &&str| {
        value::shortest_number(value).is_some()
            && !value.contains(['e', 'E'])
            && parts(value).1 == decimals
    };
    let is_padded = values.iter().any(|value| value.starts_with('0') && parts(value).0 > 1);
    if !values.iter().all(is_plain)
        || (is_padded && values.iter().any(|value| parts(value).0 != whole))
    {
        return None;
    }
    let point = if decimals > 0 { "." } else { "" };
    Some(format!(
        "{}{point}{}",
        "0".repeat(if is_padded { whole } else { 1 }),
        "0".repeat(decimals)
    ))
}

/// The expressions of `source` that could give values such as `stored`, the plainest first.
pub fn of_one_column(
    source: &Expression,
    stored: &[&str],
    order: Option<DateOrder>,
) -> Vec<Expression> {
    let call = |function: Function| source.clone().then(function, []);
    let like = |expression: Expression, example: &str| spelled_like(expression, example, order);
    let Some((kind, _)) = crate::infer::commonest(stored.iter().map(|value| Kind::of(value)))
    else {
        return Vec::new();
    };
    let mut found = Vec::new();
    match kind {
        Kind::Hash(digits) => {
            let hash = if digits == 32 { Function::Md5 } else { Function::Sha256 };
            let inputs = [
                source.clone(),
                call(Function::Lower),
                call(Function::Trim),
                call(Function::Upper),
            ];
            let is_upper_case = stored[0].contains(|c: char| c.is_ascii_uppercase());
            let hashed = inputs.into_iter().map(|input| input.then(hash, []));
            found.extend(hashed.map(|hashed| {
                if is_upper_case { hashed.then(Function::Upper, []) } else { hashed }
            }));
        }
        Kind::Date => {
            // Only some of a column's values show whether it pads its months or its fractions.
            let mut examples = vec![stored[0]];
            examples.extend(
                stored
                    .iter()
                    .min_by_key(|value| value.len())
                    .into_iter()
                    .chain(stored.iter().max_by_key(|value| value.len())),
            );
            examples.dedup();
            found.push(call(Function::ToDate));
            for example in examples {
                found.extend(
                    like(source.clone(), example)
                        .into_iter()
                        .chain(like(call(Function::ToDate), example)),
                );
            }
        }
        Kind::Number => {
            let forms: Vec<String> =
                number_form(stored).into_iter().chain(["0.#".into(), "0.0#".into()]).collect();
            found.extend(forms.iter().filter_map(|form| like(source.clone(), form)));
            let decimals = stored
                .iter()
                .map(|value| value.split_once('.').map_or(0, |(_, decimals)| decimals.len()))
                .max();
            found.push(
                source
                    .clone()
                    .then(Function::Round, [Expression::text(&decimals.unwrap_or(0).to_string())]),
            );
            for sign in ['/', '*'] {
                let cents =
                    source.clone().then(Function::Arithmetic(sign), [Expression::text("100")]);
                found.extend(forms.iter().filter_map(|form| like(cents.clone(), form)));
            }
            // Epoch seconds are numbers until they are held against a time.
            found.extend(
                like(source.clone(), stored[0]).filter(|_| matches!(stored[0].len(), 10 | 13)),
            );
        }
        Kind::Masked => found.extend(super::combined::mask(source, stored)),
        Kind::Text => {}
    }
    found.extend([Function::Lower, Function::Upper, Function::Trim].map(call));
    found
        .extend([Function::Lower, Function::Upper].map(|case| call(Function::Trim).then(case, [])));
    if let Some(words) = value::truth_words(stored[0])
        .filter(|_| stored.iter().all(|word| value::truth(word.as_bytes()).is_some()))
    {
        let [yes, no] = words.map(|word| Expression::text(&word));
        found.push(
            source.clone().then(
                Function::If,
                [
                    yes,
                    source
                        .clone()
                        .then(Function::IsNull, [])
                        .then(Function::If, [Expression::Literal(None), no]),
                ],
            ),
        );
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_a_form_only_if_all_have_it() {
        assert_eq!(number_form(&["1200.50", "-8.25"]).as_deref(), Some("0.00"));
        assert_eq!(number_form(&["007", "120"]).as_deref(), Some("000"));
        assert_eq!(number_form(&["3.1", "3.10"]), None);
        assert_eq!(number_form(&["007", "7"]), None);
    }
}

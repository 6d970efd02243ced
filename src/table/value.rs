//! Reads values as numbers, instants and truths.

use std::cmp::Ordering;

use super::record::Field;
use super::{Instant, Zone, stamp};

/// A number as sign, significant digits and power of ten, so that no precision is lost.
#[derive(PartialEq)]
struct Decimal {
    sign: i8,
    exponent: i64,
    digits: Vec<u8>,
}

impl Decimal {
    /// Refuses leading zeros: `007` is a code, not seven.
    fn parse(text: &[u8]) -> Option<Decimal> {
        let text = str::from_utf8(text).ok()?;
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (mantissa, power) = match text.split_once(['e', 'E']) {
            // `12E3` is as likely a code; engines write `1.2E4`, `0E-9` or `1e+20`.
            Some((mantissa, power)) if mantissa.contains('.') || power.starts_with(['+', '-']) => {
                (mantissa, power.parse::<i32>().ok()?)
            }
            _ => (text, 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole.as_bytes(), fraction.as_bytes()].concat();
        if all.is_empty()
            || !all.iter().all(u8::is_ascii_digit)
            || (whole.len() > 1 && whole.starts_with('0'))
        {
            return None;
        }
        let (Some(first), Some(last)) =
            (all.iter().position(|d| *d != b'0'), all.iter().rposition(|d| *d != b'0'))
        else {
            return Some(Decimal { sign: 0, exponent: 0, digits: Vec::new() });
        };
        let exponent = whole.len() as i64 - first as i64 + i64::from(power);
        Some(Decimal { sign, exponent, digits: all[first..=last].to_vec() })
    }

    fn compare(&self, other: &Decimal) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size })
    }
}

/// A number with `whole` digits or more before its point and exactly `decimals` after it.
/// `None` if it is no number, or that would drop a digit.
pub fn respell_number(text: &str, whole: usize, decimals: usize) -> Option<String> {
    let number = Decimal::parse(without_leading_zeros(text).as_bytes())?;
    // No engine writes more digits than a double's range has.
    let before = usize::try_from(number.exponent.max(0)).ok().filter(|before| *before < 400)?;
    let zeros = usize::try_from(-number.exponent.min(0)).ok().filter(|zeros| *zeros < 400)?;
    let digits = format!("{}{}", "0".repeat(zeros), str::from_utf8(&number.digits).ok()?);
    if digits.len() > before + decimals {
        return None;
    }
    let digits = format!("{digits:0<width$}", width = before + decimals);
    let (integer, fraction) = digits.split_at(before);
    let sign = if number.sign < 0 { "-" } else { "" };
    let point = if decimals > 0 { "." } else { "" };
    Some(format!("{sign}{integer:0>width$}{point}{fraction}", width = whole.max(1)))
}

/// A number in the fewest digits that say it exactly.
pub fn shortest_number(text: &str) -> Option<String> {
    let number = Decimal::parse(without_leading_zeros(text).as_bytes())?;
    let decimals = (number.digits.len() as i64 - number.exponent).clamp(0, 400);
    respell_number(text, 1, decimals as usize)
}

fn without_leading_zeros(text: &str) -> &str {
    let zeros =
        text.as_bytes().windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit());
    &text[zeros.count()..]
}

pub fn is_number(text: &[u8]) -> bool {
    Decimal::parse(text).is_some()
}

fn instant(text: &[u8], zone: Zone) -> Option<Instant> {
    stamp::evident(text).map(|stamp| stamp.instant(zone))
}

/// Orders numbers and instants by value and the rest as text, with NULL first.
pub fn compare(a: Field, b: Field, zone: Zone) -> Ordering {
    if a.is_null() || b.is_null() || a == b {
        return b.is_null().cmp(&a.is_null());
    }
    compare_text(&a.bytes(), &b.bytes(), zone)
}

/// Orders numbers and instants by value, and the rest as text.
pub fn compare_text(a: &[u8], b: &[u8], zone: Zone) -> Ordering {
    // Most numbers in a condition are small and whole, and need no more than their digits.
    let is_whole = |text: &[u8]| {
        matches!(text, [b'0'] | [b'1'..=b'9', ..]) && text.iter().all(u8::is_ascii_digit)
    };
    if is_whole(a) && is_whole(b) {
        return (a.len(), a).cmp(&(b.len(), b));
    }
    if let (Some(a), Some(b)) = (Decimal::parse(a), Decimal::parse(b)) {
        return a.compare(&b);
    }
    match (instant(a, zone), instant(b, zone)) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => a.cmp(b),
    }
}

/// Reads the spellings of a yes-or-no column.
pub fn truth(text: &[u8]) -> Option<bool> {
    let is = |word: &&str| text.eq_ignore_ascii_case(word.as_bytes());
    TRUTHS.iter().find_map(|pair| pair.iter().position(is)).map(|index| index == 0)
}

/// The words for yes and no, in the letter case of `seen`, which is one of them.
pub fn truth_words(seen: &str) -> Option<[String; 2]> {
    let pair =
        TRUTHS.iter().find(|pair| pair.iter().any(|word| word.eq_ignore_ascii_case(seen)))?;
    let capitals = seen.chars().take_while(char::is_ascii_uppercase).count();
    Some(pair.map(|word| match capitals {
        0 => word.to_owned(),
        1 => word[..1].to_uppercase() + &word[1..],
        _ => word.to_uppercase(),
    }))
}

/// Pairs of yes and no.
pub const TRUTHS: [[&str; 2]; 8] = [
    ["true", "false"],
    ["1", "0"],
    ["y", "n"],
    ["t", "f"],
    ["yes", "no"],
    ["是", "否"],
    ["active", "expired"],
    ["有效", "失效"],
];

#[cfg(test)]
mod tests {
    use super::*;

    fn order(a: &str, b: &str) -> Ordering {
        compare(Field(a.as_bytes()), Field(b.as_bytes()), Zone::UTC)
    }

    #[test]
    fn respelled_values_are_equal() {
        let pairs = [
            ("1438.2", "1438.20"),
            ("0.00", "0E-9"),
            ("1.0E7", "10000000"),
            ("2024-03-02 14:00:00.25", "2024-03-02T14:00:00.250Z"),
        ];
        for (a, b) in pairs {
            assert!(order(a, b).is_eq(), "{a} {b}");
        }
    }

    #[test]
    fn numbers_are_respelled_and_never_rounded() {
        let cases = [
            ("1200.5", 1, 2, "1200.50"),
            ("101.0", 1, 0, "101"),
            ("7", 3, 0, "007"),
            ("-0.05", 1, 3, "-0.050"),
        ];
        for (text, whole, decimals, expected) in cases {
            assert_eq!(respell_number(text, whole, decimals).as_deref(), Some(expected));
        }
        assert_eq!(respell_number("3.255", 1, 2), None);
        assert_eq!(shortest_number("0012.500").as_deref(), Some("12.5"));
        assert_eq!(shortest_number("0.00").as_deref(), Some("0"));
    }

    #[test]
    fn different_values_keep_their_order() {
        let pairs = [
            ("001", "1"),
            ("", "\"\""),
            ("9", "10"),
            ("-10", "-9"),
            ("9007199254740992", "9007199254740993"),
            ("12000", "12E3"),
        ];
        for (a, b) in pairs {
            assert!(order(a, b).is_lt(), "{a} {b}");
        }
    }
}

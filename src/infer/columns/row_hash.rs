//! Finds the columns that a stored hash is the hash of.

use super::catalogue::Kind;
use crate::infer::history_sample::{HistorySample, SampleRow};
use crate::job::{Expression, Function, Job};
use crate::table::Column;

const SEPARATORS: [&str; 12] = ["|", ",", "", "_", "-", "#", "^", "\u{1}", "||", ":", ";", "~"];
/// What jobs put in place of NULL; none leaves it out.
const STAND_INS: [Option<&str>; 6] =
    [Some(""), None, Some("NULL"), Some("null"), Some("None"), Some("\\N")];

/// An expression such as `md5(concat_ws('|', a, b))`, if one gives most of a column's values.
pub fn find(column: Column, job: &Job, history: &HistorySample) -> Option<Expression> {
    let first = history.values(column).next()?;
    let function = match Kind::of(first) {
        Kind::Hash(32) => Function::Md5,
        Kind::Hash(64) => Function::Sha256,
        _ => return None,
    };
    let hash_of = |parts: &[Expression], separator: &str, stand_in: Option<&str>| {
        let part = |part: &Expression| {
            stand_in.map_or(part.clone(), |text| {
                part.clone().then(Function::Coalesce, [Expression::text(text)])
            })
        };
        let hash = Expression::text(separator)
            .then(Function::ConcatWs, parts.iter().map(part))
            .then(function, []);
        if first.contains(|c: char| c.is_ascii_uppercase()) {
            hash.then(Function::Upper, [])
        } else {
            hash
        }
    };
    let gives = |hash: &Expression, row: &SampleRow| {
        hash.evaluate(&|index| history.get(row, Column(index)).map(Into::into), job.dates())
            .as_deref()
            == history.get(row, column)
    };
    let supplied: Vec<Column> =
        job.schema.columns().filter(|other| job.expression(*other).is_some()).collect();
    let null_count = |row: &&SampleRow| {
        supplied.iter().filter(|other| history.get(row, **other).is_none()).count()
    };
    // An open row, since an overwritten column leaves the hashes of older ones stale.
    let fullest =
        history.rows.iter().filter(|row| row.is_open()).take(64).min_by_key(null_count)?;
    for columns in subsets(&supplied) {
        let stored: Vec<Expression> =
            columns.iter().map(|other| Expression::column(&job.schema.values, other.0)).collect();
        let stand_ins = if null_count(&fullest) == 0 { &STAND_INS[..1] } else { &STAND_INS[..] };
        let fits = |separator: &&str| {
            stand_ins.iter().any(|stand_in| gives(&hash_of(&stored, separator, *stand_in), fullest))
        };
        let Some(separator) = SEPARATORS.into_iter().find(fits) else { continue };
        let count = |stand_in: &Option<&str>| {
            let hash = hash_of(&stored, separator, *stand_in);
            history.rows.iter().take(1000).filter(|row| gives(&hash, row)).count()
        };
        let stand_in = STAND_INS.into_iter().rev().max_by_key(count)?;
        let sources: Vec<Expression> =
            columns.iter().filter_map(|other| job.expression(*other).cloned()).collect();
        return (count(&stand_in) * 2 > history.rows.len().min(1000))
            .then(|| hash_of(&sources, separator, stand_in));
    }
    None
}

/// The sets of columns that a hash is likely to be of, in the table's order. Of a few columns
/// that is every set; of many, all but the first and last few.
fn subsets(columns: &[Column]) -> Vec<Vec<Column>> {
    let count = columns.len();
    let mut subsets: Vec<Vec<Column>> = if count <= 8 {
        let of_bits = |bits: usize| {
            (0..count).filter(|place| bits >> place & 1 == 1).map(|place| columns[place]).collect()
        };
        (1..1 << count).map(of_bits).collect()
    } else {
        (0..4)
            .flat_map(|first| (0..5).map(move |last| columns[first..count - last].to_vec()))
            .collect()
    };
    subsets.sort_by_key(|subset| std::cmp::Reverse(subset.len()));
    subsets
}

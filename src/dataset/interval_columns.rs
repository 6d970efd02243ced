//! Infers which columns are a history's start and end.

use super::{Settings, names, typed};
use crate::read::Sample;
use crate::table::{Instant, stamp};
use crate::words::Result;

/// What the sampled values of one column look like.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub dates: usize,
    /// Values such as `2020` or epoch seconds, which are dates only under a date's name.
    numbers: usize,
    far: usize,
    blank: usize,
    other: usize,
}

impl Profile {
    pub fn of(sample: &Sample, column: usize) -> Profile {
        let mut profile = Profile::default();
        for value in sample.iter().take(64).filter_map(|row| row.get(column)) {
            let text = value.as_deref().unwrap_or("").trim();
            *match stamp::parse(text.as_bytes(), Default::default()) {
                _ if text.is_empty() || text.eq_ignore_ascii_case("null") => &mut profile.blank,
                Some(stamp) if stamp.form == stamp::Form::Number => &mut profile.numbers,
                Some(stamp) if stamp.wall < stamp::FAR_FUTURE => &mut profile.dates,
                _ if stamp::is_far_future(text.as_bytes()) => &mut profile.far,
                _ => &mut profile.other,
            } += 1;
        }
        profile
    }

    /// A few bad dates do not disqualify a column: they are what `check` is for.
    pub fn is_dated(&self) -> bool {
        self.dates + self.far > self.other + self.numbers
    }

    fn may_be_dated(&self) -> bool {
        self.dates + self.far + self.numbers >= self.other
    }
}

/// The positions of the start and the end. Without `is_history`, only a pair with open rows counts.
pub fn find(
    names: &[String],
    sample: &Sample,
    settings: &Settings,
    is_history: bool,
) -> Result<Option<(usize, usize)>> {
    let given = |name: &Option<String>, flag| name.as_deref().map(|name| typed::column(names, name, flag)).transpose();
    let (given_start, given_end) = (given(&settings.start, "--start")?, given(&settings.end, "--end")?);
    if let Some(pair) = given_start.zip(given_end) {
        return Ok(Some(pair).filter(|(start, end)| start != end));
    }
    let profiles: Vec<Profile> = (0..names.len()).map(|column| Profile::of(sample, column)).collect();
    let pairs = |is_start: &dyn Fn(usize) -> bool, is_end: &dyn Fn(usize) -> bool| {
        let columns = |given: Option<usize>, fits: &dyn Fn(usize) -> bool| -> Vec<usize> {
            given.map_or_else(|| (0..names.len()).filter(|&column| fits(column)).collect(), |given| vec![given])
        };
        let (starts, ends) = (columns(given_start, is_start), columns(given_end, is_end));
        let all = starts.into_iter().flat_map(move |start| ends.clone().into_iter().map(move |end| (start, end)));
        all.filter(|(start, end)| start != end)
    };

    let named = pairs(&|column| names::is_start(&names[column]), &|column| names::is_end(&names[column]));
    let rank = |&(start, end): &(usize, usize)| {
        let (name_rank, is_dated) = (
            names::pair_rank(&names[start], &names[end]),
            profiles[start].may_be_dated() && profiles[end].may_be_dated(),
        );
        (name_rank == 4, is_dated, profiles[end].far > 0, name_rank, end == start + 1, end)
    };
    let is_credible = |pair: &(usize, usize)| {
        let (_, is_dated, has_marker, name_rank, ..) = rank(pair);
        name_rank > 1 || has_marker || (is_dated && is_history)
    };
    if let Some(pair) = named.filter(is_credible).max_by_key(rank) {
        return Ok(Some(pair));
    }

    let read =
        |row: &[Option<String>], column: usize| Some(stamp::evident(row.get(column)?.as_deref()?.as_bytes())?.wall);
    let is_ordered = |&(start, end): &(usize, usize)| {
        let spans = sample.iter().filter_map(|row| read(row, start).zip(read(row, end)));
        spans.clone().filter(|(start, end)| *end + Instant::DAY < *start).count() * 2 <= spans.count()
    };
    let may_end = |column: usize| {
        profiles[column].is_dated()
            || (profiles[column].blank > 0 && profiles[column].other + profiles[column].numbers == 0)
    };
    let shaped = pairs(
        &|column| profiles[column].is_dated() && profiles[column].dates > profiles[column].far + profiles[column].blank,
        &may_end,
    );
    let is_credible = |&(start, end): &(usize, usize)| {
        // Under names of their own, two dates side by side are more likely a row's creation and update.
        let is_nameless = names[end] == names::numbered(end);
        profiles[end].far > 0
            || given_end.is_some()
            || (is_history && end == start + 1 && (is_nameless || profiles[end].blank > 0))
    };
    let rank = |&(start, end): &(usize, usize)| {
        (
            profiles[end].far > 0,
            end == start + 1,
            profiles[end].dates > 0,
            profiles[end].blank > 0,
            start < end,
            end,
            start,
        )
    };
    Ok(shaped.filter(is_credible).filter(is_ordered).max_by_key(rank))
}

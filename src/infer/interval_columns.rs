//! Decides which columns are a history's start and end.

use crate::job::{Sample, Settings};
use crate::table::{Instant, names, stamp};
use crate::words::Result;

/// So many rows show what sort of values a column has.
const ROWS: usize = 256;

/// What the sampled values of one column look like.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    dates: usize,
    /// Values such as `2020` or epoch seconds, which are dates only under a date's name.
    numbers: usize,
    far: usize,
    blank: usize,
    other: usize,
}

impl Profile {
    pub fn of(sample: &Sample, column: usize) -> Profile {
        let mut profile = Profile::default();
        for row in sample.rows().step_by(sample.len() / ROWS + 1) {
            let text = sample.get(row, column).unwrap_or("").trim();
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

    fn may_start(&self) -> bool {
        self.is_dated() && self.dates > self.far + self.blank
    }

    /// Until a version has closed, a column of ends may be all NULL.
    fn may_end(&self) -> bool {
        self.is_dated() || (self.blank > 0 && self.other + self.numbers == 0)
    }
}

/// The places of the start and the end among a history's columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub start: usize,
    pub end: usize,
}

struct Columns<'a> {
    sample: &'a Sample,
    profiles: Vec<Profile>,
    given_start: Option<usize>,
    given_end: Option<usize>,
    /// Whether the files are known to be a history, and not perhaps partitions.
    is_history: bool,
}

/// `None` if the sample has no start and end. `is_named` says that its names are the table's own.
pub fn find(
    sample: &Sample,
    settings: &Settings,
    is_named: bool,
    is_history: bool,
) -> Result<Option<Interval>> {
    let given = |setting: &str, name: &Option<String>| match name.as_deref() {
        // Without a header, these are the names that the columns are about to get.
        Some("start_date" | "end_date") if !is_named => Ok(None),
        name => name.map(|name| settings.column_in(setting, name, &sample.names)).transpose(),
    };
    let (given_start, given_end) = (given("start", &settings.start)?, given("end", &settings.end)?);
    if let Some((start, end)) = given_start.zip(given_end) {
        return Ok((start != end).then_some(Interval { start, end }));
    }
    let profiles = (0..sample.names.len()).map(|column| Profile::of(sample, column)).collect();
    let columns = Columns { sample, profiles, given_start, given_end, is_history };
    Ok(columns.by_names().or_else(|| columns.by_values()))
}

impl Columns<'_> {
    fn pairs(
        &self,
        may_start: impl Fn(usize) -> bool,
        may_end: impl Fn(usize) -> bool,
    ) -> Vec<Interval> {
        let all = 0..self.profiles.len();
        let starts: Vec<usize> = self
            .given_start
            .map_or_else(|| all.clone().filter(|at| may_start(*at)).collect(), |at| vec![at]);
        let ends: Vec<usize> = self
            .given_end
            .map_or_else(|| all.clone().filter(|at| may_end(*at)).collect(), |at| vec![at]);
        let pairs =
            starts.iter().flat_map(|&start| ends.iter().map(move |&end| Interval { start, end }));
        pairs.filter(|pair| pair.start != pair.end).collect()
    }

    /// A table may have several such pairs, as when it stores a contract's own start and end.
    fn by_names(&self) -> Option<Interval> {
        let names = &self.sample.names;
        let name_rank = |pair: &Interval| names::pair_rank(&names[pair.start], &names[pair.end]);
        let is_dated = |pair: &Interval| {
            self.profiles[pair.start].may_be_dated() && self.profiles[pair.end].may_be_dated()
        };
        let has_open_end = |pair: &Interval| self.profiles[pair.end].far > 0;
        let is_tools = |pair: &Interval| names::is_tool_pair(&names[pair.start], &names[pair.end]);
        let named = self.pairs(|at| names::is_start(&names[at]), |at| names::is_end(&names[at]));
        named
            .into_iter()
            .filter(|pair| {
                name_rank(pair) > 1 || has_open_end(pair) || (is_dated(pair) && self.is_history)
            })
            .max_by_key(|pair| {
                (
                    is_tools(pair),
                    is_dated(pair),
                    has_open_end(pair),
                    name_rank(pair),
                    pair.end == pair.start + 1,
                    pair.end,
                )
            })
    }

    fn by_values(&self) -> Option<Interval> {
        let mut pairs =
            self.pairs(|at| self.profiles[at].may_start(), |at| self.profiles[at].may_end());
        pairs.retain(|pair| self.looks_like_validity(pair) && self.mostly_ends_after_start(pair));
        pairs.into_iter().max_by_key(|pair| {
            let end = self.profiles[pair.end];
            (
                end.far > 0,
                pair.end == pair.start + 1,
                end.dates > 0,
                end.blank > 0,
                pair.start < pair.end,
                pair.end,
                pair.start,
            )
        })
    }

    /// Under names of their own, two dates side by side are more likely a row's creation and
    /// update.
    fn looks_like_validity(&self, pair: &Interval) -> bool {
        let end = self.profiles[pair.end];
        let is_nameless = self.sample.names[pair.end] == names::numbered(pair.end);
        end.far > 0
            || self.given_end.is_some()
            || (self.is_history && pair.end == pair.start + 1 && (is_nameless || end.blank > 0))
    }

    fn mostly_ends_after_start(&self, pair: &Interval) -> bool {
        let read = |row: usize, column: usize| {
            Some(stamp::evident(self.sample.get(row, column)?.as_bytes())?.wall)
        };
        let spans = self
            .sample
            .rows()
            .take(ROWS)
            .filter_map(|row| read(row, pair.start).zip(read(row, pair.end)));
        spans.clone().filter(|(start, end)| *end + Instant::DAY < *start).count() * 2
            <= spans.count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(header: &str, row: &str) -> Option<(usize, usize)> {
        let mut sample = Sample::empty(header.split(',').map(String::from).collect());
        sample
            .push(row.split(',').map(|value| Some(value).filter(|value| !value.is_empty())), None);
        find(&sample, &Settings::default(), true, true).unwrap().map(|pair| (pair.start, pair.end))
    }

    #[test]
    fn validity_is_told_from_other_dates() {
        let row = "1,2020-01-01,2021-01-01,2020-06-21,9999-12-31";
        assert_eq!(found("id,contract_start,contract_end,dw_begin,dw_end", row), Some((3, 4)));
        assert_eq!(found("id,a,b,ksrq,jsrq", row), Some((3, 4)));
        assert_eq!(found("id,created,updated", "1,2020-01-01,2021-01-01"), None);
    }
}

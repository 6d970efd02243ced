//! Dates as constants, and the conditions on a version's start and end.
//!
//! A date is always a plain string, which both engines read as the type of the column beside it.
//! So one script serves STRING, DATE and TIMESTAMP columns, if the spelling sorts as time does.

use super::Warehouse;
use crate::query::When;
use crate::table::stamp::{self, DateOrder};
use crate::table::{Convention, Day, Ends, Instant, Spelling, value};

/// The spellings of a day whose order as text is that of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DateFormat {
    #[default]
    #[value(name = "yyyy-MM-dd")]
    Dashed,
    #[value(name = "yyyyMMdd")]
    Compact,
    #[value(name = "yyyy/MM/dd")]
    Slashed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateType {
    String,
    Date,
    Timestamp,
}

impl DateFormat {
    pub fn of(spelling: &Spelling) -> Option<DateFormat> {
        match spelling.date_pattern() {
            "%Y-%m-%d" => Some(DateFormat::Dashed),
            "%Y%m%d" => Some(DateFormat::Compact),
            "%Y/%m/%d" => Some(DateFormat::Slashed),
            _ => None,
        }
    }

    pub fn like(example: &str) -> Option<DateFormat> {
        DateFormat::of(&Spelling::learn(&[example], DateOrder::default())?)
    }

    pub(super) fn separator(self) -> &'static str {
        match self {
            DateFormat::Dashed => "-",
            DateFormat::Compact => "",
            DateFormat::Slashed => "/",
        }
    }

    pub(super) fn write(self, day: Day) -> String {
        day.to_string().replace('-', self.separator())
    }

    /// Makes a convention spell its dates this way, the open end too.
    pub fn impose(self, convention: &mut Convention) {
        let example = self.write(stamp::FAR_FUTURE.day() - 1)
            + if convention.timed { " 13:14:15" } else { "" };
        let spelling = Spelling::learn(&[&example], DateOrder::default()).unwrap_or(Spelling::DATE);
        (convention.start_spelling, convention.end_spelling) = (spelling, spelling);
        if let Some(end) =
            convention.open_end.as_ref().and_then(|end| stamp::evident(end.as_bytes()))
        {
            convention.open_end =
                Some(spelling.write(convention.zone.instant(end.wall), convention.zone));
        }
    }
}

/// How the start and the end are spelled, if SQL can compare them as they are.
pub(super) fn sortable(convention: &Convention) -> Option<DateFormat> {
    let [start, end] = [convention.start_spelling, convention.end_spelling].map(|spelling| {
        let at = |hour: i64| spelling.write(Instant(hour * Instant::HOUR), crate::table::Zone::UTC);
        DateFormat::of(&spelling)
            .filter(|_| !convention.timed || (at(9) < at(10) && at(10) < at(13)))
    });
    start.filter(|_| start == end)
}

impl Warehouse {
    /// The ends that mean "open" though they do not sort after every date.
    fn unsorted_open_ends(&self) -> Vec<Option<&str>> {
        let all = [&self.convention.open_end]
            .into_iter()
            .chain(&self.other_open_ends)
            .map(Option::as_deref);
        let sorts_last = |end: &str| stamp::is_far_future(end.as_bytes()) && end >= "2099";
        let mut ends: Vec<_> = all.filter(|end| !end.is_some_and(sorts_last)).collect();
        ends.sort_unstable();
        ends.dedup();
        ends
    }

    fn or_ends_at(&self, condition: String, ends: &[Option<&str>]) -> String {
        let end = self.dialect.name(&self.schema.end);
        let is = |marker: &Option<&str>| match marker {
            None => format!("{end} IS NULL"),
            Some(marker) if stamp::evident(marker.as_bytes()).is_some() => {
                format!("{end} = {}", self.dialect.text(marker))
            }
            // Beside a DATE column, a constant that is no date would be an error.
            Some(marker) => format!("CAST({end} AS STRING) = {}", self.dialect.text(marker)),
        };
        let tests: Vec<String> = ends.iter().map(is).chain([condition]).collect();
        if ends.is_empty() { tests.concat() } else { format!("({})", tests.join(" OR ")) }
    }

    /// Whether a version is open. As in files, NULL and any far date say so.
    pub(super) fn is_open(&self) -> String {
        let far = sortable(&self.convention).unwrap_or_default().write(stamp::FAR_FUTURE.day());
        let mut ends = self.unsorted_open_ends();
        if !ends.contains(&None) {
            ends.insert(0, None);
        }
        self.or_ends_at(format!("{} >= '{far}'", self.dialect.name(&self.schema.end)), &ends)
    }

    /// The `WHERE` that selects the versions valid at a time.
    pub fn where_valid(&self, when: When) -> String {
        let valid = match when {
            When::Current => self.is_open(),
            When::During(first, last) => self.overlaps(first, last),
        };
        let marker = self.schema.delete_marker().map(|column| {
            let yes: Vec<String> =
                value::TRUTHS.iter().map(|[yes, _]| self.dialect.text(yes)).collect();
            let column = self.dialect.name(self.schema.name(column));
            format!(
                " AND COALESCE(LOWER(CAST({column} AS STRING)), '') NOT IN ({})",
                yes.join(", ")
            )
        });
        format!("WHERE {valid}{}", marker.unwrap_or_default())
    }

    fn overlaps(&self, first: Instant, last: Instant) -> String {
        let mut convention = self.convention.clone();
        if sortable(&convention).is_none() {
            // Such dates can be compared only once they are DATEs or TIMESTAMPs.
            DateFormat::Dashed.impose(&mut convention);
        }
        let [start, end] =
            [&self.schema.start, &self.schema.end].map(|name| self.dialect.name(name));
        let as_start = |instant| self.dialect.text(&convention.start_text(instant));
        let as_end =
            |instant| self.dialect.text(&convention.end_spelling.write(instant, convention.zone));
        let zone = convention.zone;
        let midnight = |instant: Instant| zone.start_of(zone.day(instant));
        let is_inclusive = convention.ends == Ends::Inclusive;
        // Midnight reads better than the microsecond before it, and sorts rightly in any spelling.
        let started = match convention.timed {
            false => format!("{start} <= {}", as_start(midnight(last))),
            true if last == zone.end_of_its_day(last) => {
                format!("{start} < {}", as_start(last + 1))
            }
            true => format!("{start} <= {}", as_start(last)),
        };
        let lasts = match convention.timed {
            false if is_inclusive && matches!(convention.tick, crate::table::Tick::Months(_)) => {
                format!("{end} > {}", as_end(convention.written(midnight(first))))
            }
            false => format!(
                "{end} {} {}",
                if is_inclusive { ">=" } else { ">" },
                as_end(midnight(first))
            ),
            true if first == zone.end_of_its_day(first) => {
                format!("{end} >= {}", as_end(convention.written(first + 1)))
            }
            true => format!("{end} > {}", as_end(convention.written(first))),
        };
        let valid = format!("{started} AND {}", self.or_ends_at(lasts, &self.unsorted_open_ends()));
        if first == last {
            return valid;
        }
        // A range could also catch a version that ends before it starts.
        let is_forward = format!("{end} {} {start}", if is_inclusive { ">=" } else { ">" });
        format!("{valid} AND {}", self.or_ends_at(is_forward, &self.unsorted_open_ends()))
    }
}

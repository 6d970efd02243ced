//! Decides how a history writes its intervals: the order of day and month, the spellings and the
//! open end. A glimpse of its rows shows these, before any chain is known.

use super::interval_columns::Interval;
use super::zone::{self, ZoneVerdict};
use super::{Dating, commonest};
use crate::job::{DateReading, Job, Sample, Settings, typed};
use crate::table::stamp::{self, DateOrder, FAR_FUTURE, Form, Stamp};
use crate::table::{Column, Convention, Day, Ends, Instant, Schema, Spelling, Tick, Zone};
use crate::words::{Result, job as say};

/// Enough dates to tell `.250` from `.25`, which one in ten does.
const SPELLING_SAMPLES: usize = 64;

/// A history's columns and conventions, with no key yet, and its ends read as they are written.
#[derive(Clone, Debug)]
pub struct Layout {
    pub schema: Schema,
    pub convention: Convention,
    pub date_order: Option<DateOrder>,
    pub is_zone_assumed: bool,
}

impl Layout {
    /// `is_columnar` says that the files store instants, and have no spelling of their own.
    pub fn of_history(
        glimpse: &Sample,
        interval: Interval,
        is_columnar: bool,
        settings: &Settings,
    ) -> Result<Layout> {
        // Every row is looked at only for the order of day and month, which a single date may show.
        let date_order = date_order(
            glimpse.column(interval.start).chain(glimpse.column(interval.end)),
            settings,
        )?;
        let stride = glimpse.len() / 2048 + 1;
        let read = |column: usize| -> Vec<(&str, Stamp)> {
            let parse = |text| {
                Some((text, stamp::parse(str::as_bytes(text), date_order.unwrap_or_default())?))
            };
            glimpse.column(column).step_by(stride).filter_map(parse).collect()
        };
        let (starts, ends) = (read(interval.start), read(interval.end));
        let (start_spelling, end_spelling) =
            (spelling(&starts, date_order), spelling(&ends, date_order));

        let stamps: Vec<Stamp> = starts.iter().chain(&ends).map(|(_, stamp)| *stamp).collect();
        let is_epoch = stamps.first().is_some_and(|stamp| stamp.form == Form::Number);
        let known_zone =
            typed::zone(settings)?.or(start_spelling.and_then(|spelling| spelling.named_zone()));
        let verdict = known_zone
            .map_or_else(|| zone::decide(&stamps, is_columnar || is_epoch), ZoneVerdict::Proved);
        let (ZoneVerdict::Proved(zone) | ZoneVerdict::Assumed(zone)) = verdict else {
            return Err(say::unknown_day_zone(starts.last().map_or("", |(text, _)| text)));
        };

        let walls = |dates: &[(&str, Stamp)]| -> Vec<Instant> {
            let real = dates
                .iter()
                .filter(|(_, stamp)| stamp.wall < FAR_FUTURE)
                .map(|(_, stamp)| stamp.in_zone(zone));
            real.filter(|wall| !wall.is_backdated() && !wall.is_midnight()).collect()
        };
        let eve_tick = eve_tick(&walls(&ends)).filter(|_| walls(&starts).is_empty());
        let timed = !walls(&starts).is_empty() || (eve_tick.is_none() && !walls(&ends).is_empty());
        let plain = if timed || eve_tick.is_some() { Spelling::TIMESTAMP } else { Spelling::DATE };
        let own = |spelling: Option<Spelling>| spelling.filter(|_| !is_columnar);
        let start_spelling = own(start_spelling).unwrap_or(plain);
        let tick = if timed { Tick::Micros(Instant::SECOND) } else { start_spelling.date_step() };
        let convention = Convention {
            is_zone_given: settings.timezone.is_some(),
            ends: Ends::Exclusive,
            tick: eve_tick.map_or(tick, Tick::Micros),
            timed,
            open_end: None,
            start_spelling,
            end_spelling: own(end_spelling).unwrap_or(start_spelling),
            zone,
        };
        let mut layout = Layout {
            schema: schema(&glimpse.names, interval),
            convention,
            date_order,
            is_zone_assumed: verdict != ZoneVerdict::Proved(zone),
        };
        layout.convention.open_end = layout.open_end(glimpse, interval, is_columnar, settings);
        Ok(layout)
    }

    /// The layout of a history that exists only as its partitions.
    pub fn of_partitions(heads: &Sample, dating: &Dating, settings: &Settings) -> Result<Layout> {
        let dated = || dating.day_column.into_iter().flat_map(|column| heads.column(column));
        let date_order = date_order(dated(), settings)?;
        let stamps: Vec<Stamp> =
            dated().filter_map(|text| stamp::evident(text.as_bytes())).collect();
        let zone = typed::zone(settings)?
            .or(stamps.iter().find_map(|stamp| stamp.offset).map(Zone::Fixed))
            .unwrap_or_default();
        let starts_within_days = settings
            .starts_at
            .as_deref()
            .is_some_and(|start| start != "partition" && !start.contains("date("));
        let timed = (dating.is_journal
            && stamps.iter().any(|stamp| !stamp.in_zone(zone).is_midnight()))
            || starts_within_days
            || settings.runs == Some(crate::job::Runs::Hourly);
        // An open end such as 99991231 shows how the table's dates are to be spelled.
        let like_open_end = settings
            .open_end
            .as_deref()
            .and_then(|end| Spelling::learn(&[end], date_order.unwrap_or_default()));
        let spelling = if timed {
            Spelling::TIMESTAMP
        } else {
            like_open_end.filter(|like| !like.has_time()).unwrap_or(Spelling::DATE)
        };
        let convention = Convention {
            is_zone_given: settings.timezone.is_some(),
            ends: if timed { Ends::Exclusive } else { Ends::Inclusive },
            tick: if timed { Tick::Micros(Instant::SECOND) } else { spelling.date_step() },
            timed,
            open_end: given_open_end(settings).unwrap_or_else(|| last_day(spelling, zone)),
            start_spelling: spelling,
            end_spelling: spelling,
            zone,
        };
        Ok(Layout {
            schema: new_schema(heads, dating, settings),
            convention,
            date_order,
            is_zone_assumed: false,
        })
    }

    pub fn dates(&self) -> DateReading {
        DateReading { order: self.date_order, zone: self.convention.zone }
    }

    /// A job with this layout that has decided nothing else.
    pub fn job(&self, partition_columns: &[String]) -> Job {
        Job {
            expressions: vec![None; self.schema.values.len()],
            schema: self.schema.clone(),
            convention: self.convention.clone(),
            date_order: self.date_order,
            partition_columns: partition_columns.to_vec(),
            rules: Default::default(),
        }
    }

    /// The given open end, else the commonest, else 9999-12-31.
    fn open_end(
        &self,
        glimpse: &Sample,
        interval: Interval,
        is_columnar: bool,
        settings: &Settings,
    ) -> Option<String> {
        let Convention { start_spelling, zone, .. } = self.convention;
        let ends = glimpse
            .rows()
            .step_by(glimpse.len() / 512 + 1)
            .map(|row| glimpse.get(row, interval.end));
        let usual =
            commonest(ends.filter(|end| end.is_none_or(crate::table::stamp::is_open_marker)))
                .map(|(end, _)| end);
        let as_printed = |end: &str| match self.dates().instant(end).filter(|_| is_columnar) {
            Some(instant) if zone.local(instant) < Day::LAST.start() => {
                start_spelling.write(instant, zone)
            }
            _ => end.to_owned(),
        };
        given_open_end(settings)
            .or(usual.map(|end| end.map(as_printed)))
            .unwrap_or_else(|| last_day(start_spelling, zone))
    }
}

/// `Some(None)` is NULL.
fn given_open_end(settings: &Settings) -> Option<Option<String>> {
    let is_null = |text: &str| ["", "null", "\\n"].contains(&text.to_lowercase().as_str());
    settings.open_end.as_deref().map(|text| (!is_null(text)).then(|| text.to_owned()))
}

fn last_day(spelling: Spelling, zone: Zone) -> Option<String> {
    Day::from_ymd(9999, 12, 31).map(|day| spelling.write(zone.start_of(day), zone))
}

/// The order that some date proves, as 13/02/2024 does. Where none does, the load asks for it.
fn date_order<'a>(
    texts: impl Iterator<Item = &'a str>,
    settings: &Settings,
) -> Result<Option<DateOrder>> {
    let has_year_last =
        |text: &&str| text.bytes().take(3).any(|byte| matches!(byte, b'/' | b'.' | b'-'));
    let proved = texts.filter(has_year_last).filter_map(|text| {
        match stamp::parse(text.as_bytes(), DateOrder::default())?.form {
            Form::Only(order) => Some(order),
            _ => None,
        }
    });
    Ok(settings.date_order.or_else(|| {
        commonest(proved.map(|order| order == DateOrder::DayFirst)).map(|(is_day_first, _)| {
            if is_day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst }
        })
    }))
}

/// Backdated starts and open ends are often written in ways of their own, so they count last.
fn spelling(dates: &[(&str, Stamp)], order: Option<DateOrder>) -> Option<Spelling> {
    let learn = |is_wanted: fn(&Stamp) -> bool| {
        let mut seen = foldhash::HashSet::default();
        let texts = dates
            .iter()
            .filter(|(_, stamp)| is_wanted(stamp))
            .map(|(text, _)| *text)
            .filter(|text| seen.insert(*text));
        Spelling::learn(
            &texts.take(SPELLING_SAMPLES).collect::<Vec<_>>(),
            order.unwrap_or_default(),
        )
    };
    learn(|stamp| stamp.wall < FAR_FUTURE && !stamp.wall.is_backdated())
        .or_else(|| learn(|stamp| stamp.wall < FAR_FUTURE))
}

/// How long before midnight the ends fall, if they are all such as 23:59:59 or 23:59:59.997.
fn eve_tick(ends: &[Instant]) -> Option<i64> {
    let ticks = ends.iter().map(|end| Instant::DAY - end.time_of_day());
    commonest(ticks.clone())
        .map(|(tick, _)| tick)
        .filter(|_| ticks.clone().all(|tick| tick <= 60 * Instant::SECOND))
}

fn schema(names: &[String], Interval { start, end }: Interval) -> Schema {
    let places: Vec<usize> = (0..names.len())
        .filter(|&place| place != start && place != end)
        .chain([start, end])
        .collect();
    let mut file_order: Vec<Column> = (0..places.len()).map(Column).collect();
    file_order.sort_by_key(|column| places[column.0]);
    let values = places[..places.len() - 2].iter().map(|&place| names[place].clone()).collect();
    Schema::new(values, names[start].clone(), names[end].clone(), file_order)
}

fn new_schema(heads: &Sample, dating: &Dating, settings: &Settings) -> Schema {
    // A column of JSON whose fields are columns too is stored as those.
    let names = &heads.names;
    let is_unpacked = |column: &usize| {
        heads.column(*column).any(|text| text.starts_with(['{', '[']))
            && names.iter().any(|name| name.starts_with(&format!("{}.", names[*column])))
    };
    let unpacked: Vec<usize> = (0..names.len()).filter(is_unpacked).collect();
    let is_own = |column: &usize| !dating.steering.contains(column) && !unpacked.contains(column);
    let stored = (0..names.len()).filter(is_own);
    let values: Vec<String> = stored.map(|column| names[column].clone()).collect();
    let [start, end] = settings.given_interval(values.len());
    let unused = |name: Option<String>, usual: &str| {
        let name = name.unwrap_or(usual.into());
        if Schema::position(&values, &name).is_some() { format!("dw_{name}") } else { name }
    };
    let (start, end) = (unused(start, "start_date"), unused(end, "end_date"));
    let mut schema = Schema::new(values, start, end, Vec::new());
    let mut order: Vec<Column> = (0..schema.values.len() + 2).map(Column).collect();
    order.sort_by_key(|&column| {
        Schema::position(&settings.columns, schema.name(column)).unwrap_or(usize::MAX)
    });
    schema.file_order = order;
    schema
}

//! Infers how a history writes its intervals: the kind of end, the open end and the spellings.

use super::evidence::Evidence;
use super::{Settings, names};
use crate::read::{Clock, Tally};
use crate::table::record::Field;
use crate::table::{Convention, Day, Ends, Instant, Origin, Spelling, Table, Tick, Version, Zone, stamp};

/// The links that are enough to stop counting, and too few to trust if they are only a sample's.
const ENOUGH: usize = 600;
const TOO_FEW: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Sure,
    /// Both kinds of end fit.
    Unsure,
    /// The keys that were loaded do not say, and the others might.
    NeedsAllKeys,
}

/// Everything but the kind of end, which is left exclusive so that ends read as written.
pub fn spelled(starts: &[&str], ends: &[&str], tally: &Tally, clock: &Clock, settings: &Settings) -> Convention {
    let learn = |texts: &[&str]| {
        let usable = texts.iter().filter(|text| {
            stamp::parse(text.as_bytes(), clock.order).is_some_and(|stamp| stamp.wall < stamp::FAR_FUTURE)
        });
        Spelling::learn(&usable.take(12).copied().collect::<Vec<_>>(), clock.order)
            .filter(|_| !clock.days_as_timestamps)
    };
    let start_spelling = learn(starts).unwrap_or(if tally.timed { Spelling::TIMESTAMP } else { Spelling::DATE });
    let zone = clock.zone.unwrap_or(Zone::UTC);
    let usual =
        tally.open_ends.iter().max_by_key(|(_, rows)| *rows).map(|(field, _)| Field(field).value().map(String::from));
    let given = settings
        .open_end
        .as_deref()
        .map(|text| Some(text.to_owned()).filter(|text| !["", "null", "\\n"].contains(&text.to_lowercase().as_str())));
    let last_day = Day::from_ymd(9999, 12, 31).map(|day| start_spelling.write(day.start(), zone));
    Convention {
        ends: Ends::Exclusive,
        tick: tally
            .eve_tick
            .map_or(if tally.timed { Tick::Micros(Instant::SECOND) } else { start_spelling.date_step() }, Tick::Micros),
        timed: tally.timed,
        open_end: given.or(usual).unwrap_or(last_day),
        start_spelling,
        end_spelling: learn(ends).unwrap_or(start_spelling),
        zone,
    }
}

/// The days on which one version gives way to the next in one of the two ways.
#[derive(Default)]
struct Links(Vec<Day>);

impl Links {
    fn span(&self) -> Option<(Day, Day)> {
        Some((*self.0.iter().min()?, *self.0.iter().max()?))
    }

    /// Whether these all come before `later`, as when the job was changed one day.
    fn precede(&self, later: &Links) -> bool {
        self.span().zip(later.span()).is_some_and(|(own, later)| own.1 < later.0)
    }
}

/// Sets the kind of end by the vote of chains that are well formed and whose versions touch.
pub fn settle_ends(table: &mut Table, evidence: Evidence, tally: &Tally, settings: &Settings) -> Certainty {
    let family = family(table, tally);
    let convention = &table.convention;
    let (mut inclusive, mut exclusive, mut gaps, mut tick) = (Links::default(), Links::default(), 0, convention.tick);
    let mut chain = Vec::new();
    for key in evidence.spread(table).filter(|&key| table.index.rows(key).len() > 1) {
        table.chain(key, Origin::History, &mut chain);
        if !chain.iter().all(|version| version.start <= version.end) || !chain.is_sorted_by(|a, b| a.end <= b.start) {
            continue;
        }
        let pairs = || chain.windows(2).take(50).map(|pair| (&pair[0], &pair[1]));
        // Under exclusive ends a one-day gap is a delete, unless the table's family says otherwise.
        let may_be_inclusive = family == Some(Ends::Inclusive) || pairs().all(|(a, b)| a.end < b.start);
        let is_tick = |a: &Version, b: &Version| match convention.timed {
            true => [1, 1000, Instant::SECOND].contains(&(b.start - a.end)),
            false => convention.tick.after(a.end) == b.start,
        };
        for (a, b) in pairs() {
            if a.end == b.start {
                exclusive.0.push(b.start.day());
            } else if may_be_inclusive && is_tick(a, b) {
                inclusive.0.push(b.start.day());
                tick = if convention.timed { Tick::Micros(b.start - a.end) } else { tick };
            } else {
                gaps += 1;
            }
        }
        if inclusive.0.len() + exclusive.0.len() >= ENOUGH {
            break;
        }
    }
    let (for_inclusive, for_exclusive) = (inclusive.0.len(), exclusive.0.len());
    let is_original = |links: &Links, later: &Links, ends| {
        links.precede(later) && (family == Some(ends) || links.span().is_some_and(|(first, last)| first < last))
    };
    let (ends, is_sure) = match family {
        _ if tally.eve_tick.is_some() && !tally.timed => (Some(Ends::Inclusive), true),
        _ if for_inclusive + for_exclusive == 0 => (family, family.is_some()),
        // One day between two versions is as likely a gap, where there are other gaps too.
        Some(Ends::Exclusive) if for_exclusive == 0 && for_inclusive < 3 && for_inclusive <= gaps => (family, false),
        _ if is_original(&inclusive, &exclusive, Ends::Inclusive) => (Some(Ends::Inclusive), true),
        _ if is_original(&exclusive, &inclusive, Ends::Exclusive) => (Some(Ends::Exclusive), true),
        _ if for_inclusive > for_exclusive * 2 => (Some(Ends::Inclusive), true),
        _ if for_exclusive > for_inclusive * 2 => (Some(Ends::Exclusive), true),
        _ => (
            family.or(Some(if for_inclusive > for_exclusive { Ends::Inclusive } else { Ends::Exclusive })),
            family.is_some(),
        ),
    };
    (table.convention.ends, table.convention.tick) = (settings.ends.or(ends).unwrap_or(Ends::Inclusive), tick);
    if settings.ends.is_some() {
        Certainty::Sure
    } else if evidence.is_partial && for_inclusive + for_exclusive < TOO_FEW && tally.open_rows() < tally.rows {
        Certainty::NeedsAllKeys
    } else if is_sure {
        Certainty::Sure
    } else {
        Certainty::Unsure
    }
}

/// The kind of end that tables with such columns and such an open end have.
fn family(table: &Table, tally: &Tally) -> Option<Ends> {
    let (schema, convention) = (&table.schema, &table.convention);
    let pair = [&schema.start, &schema.end].map(|name| crate::table::Schema::fold(name));
    let is_sqlmesh = pair == ["validfrom", "validto"]
        && (convention.open_end.is_none() || tally.open_ends.is_empty() || convention.start_spelling.has_time());
    let is_articles = (pair == ["startdate", "enddate"] || pair == ["starttime", "endtime"])
        && convention.open_end.as_ref().is_some_and(|end| end.contains("9999"));
    if names::is_tool_pair(&schema.start, &schema.end)
        || is_sqlmesh
        || convention.timed
        || (schema.current_flag.is_some() && convention.start_spelling.has_time())
    {
        Some(Ends::Exclusive)
    } else {
        is_articles.then_some(Ends::Inclusive)
    }
}

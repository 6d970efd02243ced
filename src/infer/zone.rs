//! Decides the zone in which a history's days begin, from the offsets and midnights of its dates.

use chrono::Datelike;

use crate::table::stamp::{FAR_FUTURE, Stamp};
use crate::table::{Instant, Zone};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ZoneVerdict {
    Proved(Zone),
    /// The instants are certain, and the days that they fall on are not.
    Assumed(Zone),
    /// The dates are days in some zone, so nothing can be read without knowing which.
    Unknown,
}

/// `stamps` are starts and ends. `is_stored_as_instants` says that the file has no place for a
/// zone, so that their being in UTC tells nothing.
pub fn decide(stamps: &[Stamp], is_stored_as_instants: bool) -> ZoneVerdict {
    let is_real = |stamp: &&Stamp| stamp.wall < FAR_FUTURE && !stamp.wall.is_backdated();
    let mut real: Vec<Stamp> =
        stamps.iter().filter(is_real).filter(|stamp| stamp.offset.is_some()).copied().collect();
    real.sort_by_key(|stamp| stamp.wall);
    real.dedup();
    let Some(first) = real.first().and_then(|stamp| stamp.offset) else {
        let any =
            stamps.iter().filter(|stamp| stamp.wall >= FAR_FUTURE).find_map(|stamp| stamp.offset);
        return ZoneVerdict::Proved(any.map_or(Zone::UTC, Zone::Fixed));
    };
    if real.iter().any(|stamp| stamp.offset != Some(first)) {
        return if real.iter().all(|stamp| is_day_edge(stamp.wall)) {
            ZoneVerdict::Unknown
        } else {
            ZoneVerdict::Assumed(Zone::Fixed(first))
        };
    }
    if first != 0 || real.iter().all(|stamp| is_day_edge(stamp.wall)) {
        return ZoneVerdict::Proved(Zone::Fixed(first));
    }
    let instants: Vec<Instant> =
        real.iter().step_by(real.len() / 64 + 1).map(|stamp| stamp.wall).collect();
    let open_end = stamps.iter().find(|stamp| stamp.wall >= FAR_FUTURE && stamp.offset == Some(0));
    from_utc(
        &instants,
        open_end.map(|stamp| stamp.wall).filter(|end| !is_last_day(*end)),
        is_stored_as_instants,
    )
}

/// A writer that turned its own midnights into UTC has left its offset in them.
fn from_utc(
    instants: &[Instant],
    shifted_open_end: Option<Instant>,
    is_stored_as_instants: bool,
) -> ZoneVerdict {
    let shows_midnights =
        |zone: &Zone| instants.iter().all(|instant| is_day_edge(zone.local(*instant)));
    let fitting: Vec<Zone> = shifted_open_end.map_or(Vec::new(), |end| {
        Zone::all_named().filter(|zone| is_last_day(zone.local(end))).collect()
    });
    if fitting.is_empty() {
        // A job that runs at 16:00 sharp looks just the same, so this is asked and not decided.
        let may_be_midnights =
            is_stored_as_instants && Zone::all_named().any(|zone| shows_midnights(&zone));
        return if may_be_midnights {
            ZoneVerdict::Unknown
        } else {
            ZoneVerdict::Proved(Zone::UTC)
        };
    }
    let with_midnights: Vec<Zone> = fitting.iter().copied().filter(shows_midnights).collect();
    let zones = if with_midnights.is_empty() { fitting } else { with_midnights };
    let offsets = |zone: Zone| instants.iter().map(move |instant| zone.offset(*instant));
    let winter = shifted_open_end.map_or(0, |end| zones[0].offset(end));
    let zone = if offsets(zones[0]).all(|offset| offset == winter) {
        Zone::Fixed(winter)
    } else {
        zones[0]
    };
    if zones.iter().all(|other| offsets(*other).eq(offsets(zone))) {
        ZoneVerdict::Proved(zone)
    } else {
        ZoneVerdict::Assumed(Zone::Fixed(winter))
    }
}

/// Midnight, or the last second before it.
fn is_day_edge(wall: Instant) -> bool {
    wall.is_midnight() || wall.time_of_day() >= Instant::DAY - Instant::SECOND
}

/// Whether a far-off time is as people write an open end: at an edge of a year's last or first day.
fn is_last_day(wall: Instant) -> bool {
    let date = wall.day().date();
    is_day_edge(wall) && matches!((date.month(), date.day()), (12, 31) | (1, 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::stamp;

    fn verdict(texts: &[&str]) -> ZoneVerdict {
        decide(
            &texts.iter().map(|text| stamp::evident(text.as_bytes()).unwrap()).collect::<Vec<_>>(),
            true,
        )
    }

    #[test]
    fn a_zone_is_proved_or_asked_for() {
        let shanghai = ZoneVerdict::Proved(Zone::Fixed(8 * 3600));
        assert_eq!(verdict(&["2020-06-19 16:00:00Z", "9999-12-30 16:00:00Z"]), shanghai);
        assert_eq!(verdict(&["1900-01-01 00:00:00+08:05", "2020-06-21 23:57:00+08:00"]), shanghai);
        assert_eq!(
            verdict(&["2020-06-19 16:00:00Z", "2020-06-20 16:00:00Z"]),
            ZoneVerdict::Unknown
        );
        assert_eq!(
            verdict(&["2020-06-20 00:00:00Z", "9999-12-31 23:59:00Z"]),
            ZoneVerdict::Proved(Zone::UTC)
        );
        assert_eq!(
            verdict(&["2020-01-20 00:00:00+01", "2020-06-20 00:00:00+02"]),
            ZoneVerdict::Unknown
        );
        let ZoneVerdict::Proved(summer) =
            verdict(&["2020-06-20 04:00:00Z", "9999-12-31 05:00:00Z"])
        else {
            panic!()
        };
        assert_eq!(summer.offset(stamp::evident(b"2020-06-20").unwrap().wall), -4 * 3600);
    }
}

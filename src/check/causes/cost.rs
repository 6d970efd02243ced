//! What a fault costs those who query the table.

use crate::check::compare::first_difference;
use crate::check::structure::is_well_formed;
use crate::table::{Instant, Table, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    WrongToday,
    WrongInThePast,
    Harmless,
}

/// How many keys queries get wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Cost {
    pub wrong_today: usize,
    /// Right today, and wrong for some past date.
    pub wrong_in_the_past: usize,
    /// Right for every date.
    pub harmless: usize,
}

impl Cost {
    pub(super) fn of(harms: &[Harm]) -> Cost {
        let count = |wanted| harms.iter().filter(|harm| **harm == wanted).count();
        Cost {
            wrong_today: count(Harm::WrongToday),
            wrong_in_the_past: count(Harm::WrongInThePast),
            harmless: count(Harm::Harmless),
        }
    }
}

/// How queries of a `damaged` chain differ from those of the `right` one.
pub fn harm(table: &Table, damaged: &[Version], right: &[Version], now: Instant) -> Harm {
    let is_current = |version: &&Version| version.is_open() || version.is_valid_at(now);
    let (mut ours, mut theirs) =
        (damaged.iter().filter(is_current), right.iter().filter(is_current));
    let is_right_today = match (ours.next(), ours.next(), theirs.next()) {
        (None, _, None) => true,
        (Some(ours), None, Some(theirs)) => ours.is_open() && table.same_supplied(ours, theirs),
        _ => false,
    };
    if !is_right_today {
        return Harm::WrongToday;
    }
    let visible: Vec<Version> =
        damaged.iter().copied().filter(|version| !version.is_empty()).collect();
    if is_well_formed(&visible) && first_difference(table, &visible, right).is_none() {
        Harm::Harmless
    } else {
        Harm::WrongInThePast
    }
}

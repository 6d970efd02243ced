//! For each kind of cause, a mistake of that kind that can be tried on the run and the key at hand.

use crate::job::Feed;
use crate::merge::{Arrival, Dating, Flaws, KeyRows, Mistake, RunId, Slip, Zipper};
use crate::table::{Column, ColumnPair, Garble, Instant, KeyId};
use crate::words::{Text, what_if as say};

/// So many keys are looked through for one that the run has a row of.
const MOST_KEYS: usize = 5000;

/// Where the user is.
pub struct Moment<'a> {
    pub zipper: &'a Zipper,
    pub run: RunId,
    pub key: KeyId,
    /// The column that the user has chosen.
    pub column: Option<Column>,
}

/// A mistake, and what its day did, in words.
pub type WhatIf = Option<(Text, Mistake)>;

impl Moment<'_> {
    pub fn once(&self, words: Text, slip: Slip) -> WhatIf {
        Some((words, Mistake::on(self.run, slip)))
    }

    pub fn onwards(&self, words: Text, flaws: Flaws) -> WhatIf {
        Some((words, Mistake::from(self.run, Slip::Flawed(flaws))))
    }

    fn name(&self, run: RunId) -> String {
        self.zipper.calendar.name(run)
    }

    fn earlier(&self) -> Option<RunId> {
        Some(self.run - 1).filter(|run| *run >= self.zipper.calendar.first_replayed())
    }

    /// Of the keys in the run's partition, the one at or after the cursor, and its row.
    fn arrival(&self) -> Option<(KeyId, Arrival)> {
        let mut rows = KeyRows::default();
        let keys = (self.key.0..self.zipper.table.key_count()).chain(0..self.key.0);
        keys.take(MOST_KEYS).map(KeyId).find_map(|key| {
            self.zipper.gather(key, &mut rows);
            Some((key, *rows.arrivals_on(self.run).first()?))
        })
    }

    /// The chosen column if it is tracked, or else the first that is.
    fn tracked(&self) -> Option<(Column, &str)> {
        let schema = &self.zipper.table.schema;
        let mut columns = self.column.into_iter().chain(schema.attributes());
        columns
            .find(|column| schema.tracked().contains(column))
            .map(|column| (column, schema.name(column)))
    }

    fn has_deletes(&self) -> bool {
        self.zipper.rules.feed == Feed::Snapshots || self.zipper.rules.deletes.is_some()
    }
}

pub fn out_of_order(at: &Moment) -> WhatIf {
    match at.zipper.calendar.step(at.run + 1) {
        Some(next) => at.once(say::swap(at.name(next.run)), Slip::RanAfter(next.run)),
        None => at.earlier().map(|earlier| {
            (say::swap(at.name(earlier)), Mistake::on(earlier, Slip::RanAfter(at.run)))
        }),
    }
}

pub fn duplicate_key(at: &Moment) -> WhatIf {
    let (key, _) = at.arrival()?;
    at.once(say::double(short_label(at, key)), Slip::DoubledKey(key))
}

pub fn rerun_old_day(at: &Moment) -> WhatIf {
    let last = at.zipper.calendar.steps.last().filter(|last| last.run > at.run)?.run;
    at.once(say::rerun(at.name(last)), Slip::RerunAfter(last))
}

pub fn null_key(at: &Moment) -> WhatIf {
    let table = &at.zipper.table;
    let has_one = table.key(KeyId(table.key_count().checked_sub(1)?)).is_null();
    at.onwards(say::keep_null_keys(), Flaws::KEEPS_NULL_KEYS).filter(|_| has_one)
}

pub fn missed_delete(at: &Moment) -> WhatIf {
    at.onwards(say::miss_deletes(), Flaws::MISSES_DELETES).filter(|_| at.has_deletes())
}

pub fn never_reopened(at: &Moment) -> WhatIf {
    at.onwards(say::never_reopen(), Flaws::NEVER_REOPENS).filter(|_| at.has_deletes())
}

pub fn rows_dropped(at: &Moment) -> WhatIf {
    let (key, arrival) = at.arrival()?;
    at.once(say::cut_short(short_label(at, key)), Slip::CutShort(arrival.row))
}

pub fn wrong_values(at: &Moment) -> WhatIf {
    let (column, name) = at.tracked()?;
    let garble = Garble::Null(ColumnPair::of(&[column])?);
    Some((say::turn_null(name), Mistake::from(at.run, Slip::Garbles { garble, is_compared: true })))
}

pub fn column_not_compared(at: &Moment) -> WhatIf {
    let (column, name) = at.tracked()?;
    Some((say::ignore(name), Mistake::from(at.run, Slip::Ignores(column))))
}

pub fn wrong_event(at: &Moment) -> WhatIf {
    at.onwards(say::first_event(), Flaws::FIRST_EVENT)
        .filter(|_| at.zipper.rules.order_by.is_some())
}

pub fn wrong_date(at: &Moment) -> WhatIf {
    at.once(say::day_early(), Slip::Dated(Dating::Shifted { by: -Instant::DAY, closes_too: true }))
}

pub fn wrong_partition(at: &Moment) -> WhatIf {
    let earlier = at.earlier()?;
    at.once(say::read_other(at.name(earlier)), Slip::Reads(earlier))
}

pub fn partial_key(at: &Moment) -> WhatIf {
    let schema = &at.zipper.table.schema;
    let last = schema.key.len().checked_sub(1).filter(|last| *last > 0)?;
    at.once(say::close_without(schema.name(schema.key[last])), Slip::PartialKey(last))
}

pub fn join_fan_out(at: &Moment) -> WhatIf {
    let ((column, name), (_, arrival)) = at.tracked().zip(at.arrival())?;
    let value = at.zipper.table.rows.field(arrival.row, column).value();
    at.once(
        say::fan_out(name, value.as_deref().unwrap_or("NULL")),
        Slip::FansOut(column, arrival.row),
    )
}

pub fn two_clocks(at: &Moment) -> WhatIf {
    let mistake = Mistake::from(at.run, Slip::EndsLater(3 * Instant::SECOND));
    at.zipper.table.convention.timed.then(|| (say::second_clock(), mistake))
}

pub fn needless_versions(at: &Moment) -> WhatIf {
    at.onwards(say::always_open(), Flaws::ALWAYS_OPENS)
        .filter(|_| at.zipper.rules.feed == Feed::Snapshots)
}

/// A key as it fits in a menu.
fn short_label(at: &Moment, key: KeyId) -> String {
    crate::words::visible::clip_middle(&at.zipper.table.key(key).label(), 19, "...").to_string()
}

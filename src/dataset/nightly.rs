//! The nightly merge: reads the partitions that it needs, and stops where it would have to guess.

use super::{Allow, Dataset, Location, Need, Opener};
use crate::check::{Audit, Kind};
use crate::merge::{Calendar, Edits, Feed, Lens};
use crate::read::Progress;
use crate::read::dated::PathDate;
use crate::table::{Day, KeyId, Origin, RowId, record};
use crate::words::{Result, Text, common, dataset as say};
use crate::write::{Printer, Sheet};

/// Chunks and new rows in one part of the output.
const CHUNKS_PER_PART: usize = 4;
const ROWS_PER_PART: usize = 8192;

/// A table, and what bringing it up to a day changes.
pub struct Night {
    pub dataset: Dataset,
    pub date: Day,
    /// The days that were merged; none if the history already had them.
    pub days: Vec<Day>,
    pub edits: Edits,
}

impl Night {
    pub fn run(location: Location, date: Day, allow: Allow, progress: &Progress) -> Result<Night> {
        let mut opener = Opener::new(location, true, progress)?;
        if opener.sources.location.settings.partitions.is_empty() {
            return Err(say::no_partitions());
        }
        let mut on_disk = opener.sources.days();
        let mut dataset = match opener.open(Need::Days { days: &[date], narrow: true }) {
            // A lone file with no date of its own is the partition that was asked for.
            Err(error)
                if on_disk.is_empty() && opener.sources.partitions.len() == 1 && error.is_like(&say::undated()) =>
            {
                opener.sources.partitions[0].date = Some(PathDate::Full(date.start()));
                on_disk.push(date);
                opener.open(Need::Days { days: &[date], narrow: true })?
            }
            Err(_) if opener.sources.history.is_empty() && !on_disk.is_empty() => {
                opener.open(Need::Days { days: &on_disk[..1], narrow: true })?
            }
            first_try => first_try?,
        };
        let is_by_column = dataset.roles.day_column.is_some();
        if is_by_column {
            on_disk.clone_from(&dataset.partition_days);
        }
        let merged = dataset.through;
        let days: Vec<Day> = on_disk.iter().copied().filter(|&day| Some(day) > merged && day <= date).collect();
        if merged >= Some(date) {
            drop(dataset);
            let dataset = opener.open(Need::Days { days: &[date], narrow: false })?;
            return dataset.confirm_merged(date).map(|()| Night { dataset, date, days, edits: Edits::none(date) });
        }
        dataset.confirm_copied(|day| Some(day) > merged && day <= date)?;
        let after = merged.or(days.first().map(|&first| first - 1)).ok_or_else(|| say::gap(date, date))?;
        let missing = Calendar::missing(&on_disk, after, date);
        if let (Some(first), false) = (missing.first(), allow.gaps || dataset.zipper.rules.feed == Feed::Journal) {
            let missing = super::report::ranges(&missing);
            return Err(match days.last().filter(|last| *last < first) {
                Some(last) => say::not_arrived(missing, last),
                None => say::gap(missing, first),
            });
        }
        if !is_by_column {
            if days != [date] && !days.is_empty() {
                drop(dataset);
                dataset = opener.open(Need::Days { days: &days, narrow: true })?;
            }
            // Alone, a snapshot that was cut short looks like a day of changes. The days before can tell.
            let earlier = &on_disk[..on_disk.partition_point(|&day| Some(day) <= merged)];
            if dataset.may_be_cut_short
                && dataset.zipper.rules.feed == Feed::Changes
                && !earlier.is_empty()
                && !days.is_empty()
            {
                drop(dataset);
                dataset = opener.open(Need::Days {
                    days: &[&earlier[earlier.len().saturating_sub(2)..], &days].concat(),
                    narrow: true,
                })?;
            }
        }
        let mut edits = dataset.merge(date, allow)?;
        // Only the earlier partitions can show whether a new key's first version is to be backdated.
        if dataset.may_backdate && !is_by_column && edits.totals.days.iter().any(|(_, day)| day.new > 0) {
            drop(dataset);
            on_disk.retain(|day| *day <= date);
            dataset = opener.open(Need::Days { days: &on_disk, narrow: false })?;
            edits = dataset.merge(date, allow)?;
        }
        Ok(Night { dataset, date, days, edits })
    }

    /// What was opened and closed, a line a day.
    pub fn account(&self) -> Vec<Text> {
        if self.days.is_empty() {
            return vec![say::nothing_to_merge(self.date)];
        }
        let line = |&day: &Day| {
            let totals = self.edits.totals.days.cloned(day);
            let number = crate::words::number;
            let line = say::merged(
                day,
                number(totals.opened),
                number(totals.closed),
                number(totals.new),
                number(totals.changed),
                number(totals.deleted),
                number(totals.unchanged),
            );
            Text::join(
                [line].into_iter().chain((totals.left_out > 0).then(|| say::left_out(common::rows(totals.left_out)))),
                "; ",
            )
        };
        self.days.iter().map(line).collect()
    }
}

impl Dataset {
    fn merge(&self, date: Day, allow: Allow) -> Result<Edits> {
        self.confirm_dates()?;
        self.confirm_aligned()?;
        // Rows that are dated by a column may come late, for days that are merged already.
        if let Some(&day) = self.zipper.calendar.verified().last().filter(|_| self.roles.day_column.is_some()) {
            let audit = Audit::of(&self.zipper, Lens::Stored);
            if let late @ 1.. =
                audit.keys_with(Kind::Differs).filter(|&key| self.arrival_days(key).any(|own| own <= day)).count()
            {
                return Err(say::merged_wrongly(day, common::keys(late)));
            }
        }
        let edits = self.zipper.merge_pending(date);
        self.confirm_no_objection(&edits.totals)?;
        if let Some((day, closed, open)) = self.cut_short(&edits.totals, self.tally.open_rows(), |_, _| !allow.deletes)
        {
            return Err(say::cut_short(day, closed, common::keys(open)));
        }
        if edits.totals.days.iter().any(|(_, day)| day.closed > 0) {
            self.confirm_ends()?;
        }
        if !edits.opened.is_empty() {
            self.confirm_fillable(allow)?;
        }
        Ok(edits)
    }

    /// A day that is merged already must have been merged rightly.
    fn confirm_merged(&self, date: Day) -> Result<()> {
        self.confirm_dates()?;
        if !self.zipper.calendar.has_partition(date) {
            return if self.partition_days.is_empty() { Ok(()) } else { self.confirm_aligned() };
        }
        let audit = Audit::of(&self.zipper, Lens::Stored);
        // Damage from other days is for `check` to find; it is not this day's replay that disagrees.
        let disagreeing = audit.keys_with(Kind::Differs).filter(|&key| {
            audit.get(key).1.is_none_or(|day| day == date) || self.arrival_days(key).any(|day| day == date)
        });
        match disagreeing.count() {
            0 => self.confirm_no_objection(&self.zipper.totals(Lens::Replay(&self.zipper.sound), date)),
            keys => Err(say::merged_wrongly(date, common::keys(keys))),
        }
    }

    fn arrival_days(&self, key: KeyId) -> impl Iterator<Item = Day> {
        let rows = &self.table().rows;
        let arrivals = self.table().index.rows(key).iter().filter(|&&row| rows.origin(row) == Origin::Partition);
        arrivals.map(|&row| rows.get(row).start.day())
    }

    /// The history in the order it was read, with its new rows after it. Untouched rows are copied in bulk.
    pub(crate) fn edited_sheet<'a>(&'a self, edits: &'a Edits) -> Sheet<'a> {
        let table = self.table();
        let chunks = &table.rows.chunks[..table.rows.of(Origin::History).count()];
        let stored_parts = chunks.len().div_ceil(CHUNKS_PER_PART);
        let renderer = move || {
            let mut printer = Printer::new(table);
            move |part: usize, out: &mut Vec<u8>| {
                if let Some(opened) =
                    part.checked_sub(stored_parts).and_then(|part| edits.opened.chunks(ROWS_PER_PART).nth(part))
                {
                    return opened.iter().for_each(|version| printer.push(version, out));
                }
                for (number, chunk) in chunks.iter().enumerate().skip(part * CHUNKS_PER_PART).take(CHUNKS_PER_PART) {
                    let from = |number| edits.closed.partition_point(|version| version.row < RowId::new(number, 0));
                    let Some(text) = chunk.block.whole() else { return };
                    let mut copied = chunk.span.start;
                    for version in &edits.closed[from(number)..from(number + 1)] {
                        let offset =
                            *chunk.offsets.get(version.row.position()).unwrap_or(&table.rows.get(version.row).offset)
                                as usize;
                        out.extend_from_slice(&text[copied..offset]);
                        printer.push(version, out);
                        copied = offset + record::length(&text[offset..]) + 1;
                    }
                    out.extend_from_slice(&text[copied..chunk.span.end]);
                }
            }
        };
        if !self.home.has_history {
            return self.history_sheet(Lens::Stored, edits.through);
        }
        let sheet =
            Sheet::new(self.record_names(), stored_parts + edits.opened.len().div_ceil(ROWS_PER_PART), renderer);
        self.in_file_order(Sheet { confirm: Box::new(|| self.confirm_unchanged()), ..sheet })
    }
}

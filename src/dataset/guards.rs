//! What stops a job that would otherwise have to guess.

use super::{Alignment, Dataset};
use crate::check::Obstacle;
use crate::merge::{Feed, Objection, Totals};
use crate::query::When;
use crate::table::{Column, Day, Instant, KeyId, Marks, Origin, RowId, stamp};
use crate::words::{Error, Result, Text, common, dataset as say, read, visible};

// Each help text is in English, then in Chinese.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Allow {
    /// Go on although a day's partition is missing
    ///
    /// 即使缺少某天的分区也继续
    #[arg(long = "allow-gaps")]
    pub gaps: bool,
    /// Go on although a snapshot is empty or closes over 20% of the open keys
    ///
    /// 即使快照为空或会关闭超过 20% 的开链键也继续
    #[arg(long = "allow-deletes")]
    pub deletes: bool,
    /// Write NULL in columns that the partitions cannot fill
    ///
    /// 分区无法提供的列写入 NULL
    #[arg(long = "allow-nulls")]
    pub nulls: bool,
}

impl Dataset {
    pub(crate) fn confirm_dates(&self) -> Result<()> {
        let bad = self.tally.bad_date.as_ref();
        bad.map_or(Ok(()), |bad| {
            let error = if bad.text.trim().is_empty() { read::no_date() } else { read::bad_date(&bad.text) };
            Err(error.in_file(&bad.place.file).on_line(bad.place.line))
        })
    }

    /// Fails if text that was read a second time was no longer there.
    pub(crate) fn confirm_unchanged(&self) -> Result<()> {
        self.table().rows.lost_file().map_or(Ok(()), |file| Err(read::changed_while_read().in_file(file)))
    }

    pub(crate) fn confirm_ends(&self) -> Result<()> {
        if self.is_sure_of_ends { Ok(()) } else { Err(say::unsure_ends()) }
    }

    pub(crate) fn confirm_ends_if_any_closed(&self) -> Result<()> {
        if self.tally.open_rows() < self.tally.rows { self.confirm_ends() } else { Ok(()) }
    }

    /// Fails if the kind of end is unknown and the answer depends on it.
    pub(crate) fn confirm_ends_for(&self, when: When) -> Result<()> {
        let When::During(first, _) = when else { return Ok(()) };
        let mut rows = self.table().rows.of(Origin::History).flat_map(|chunk| &chunk.rows);
        let is_at_stake = |end: Instant| end <= first && first < self.table().convention.tick.after(end);
        if self.is_sure_of_ends || !rows.any(|row| is_at_stake(row.end)) { Ok(()) } else { self.confirm_ends() }
    }

    pub(super) fn confirm_aligned(&self) -> Result<()> {
        match self.alignment {
            Alignment::Offset(days) => {
                Err(say::offset_clocks(days + i32::from(self.settings().day_offset.unwrap_or(0))))
            }
            Alignment::Unaligned => Err(say::unaligned_clocks(self.own_time_column())),
            _ => Ok(()),
        }
    }

    /// The column that repeats the versions' starts, as a value for `--order-by`.
    pub(super) fn own_time_column(&self) -> &str {
        let table = self.table();
        let last_rows = table.sample(16).filter_map(|key| {
            table.index.rows(key).iter().copied().rfind(|&row| table.rows.origin(row) == Origin::History)
        });
        let rows: Vec<RowId> = last_rows.collect();
        let repeats_start = |column: &Column| {
            let time =
                |row| Some(stamp::evident(&table.rows.field(row, *column).bytes())?.in_zone(table.convention.zone));
            !table.schema.unfed.contains(column) && rows.iter().all(|&row| time(row) == Some(table.rows.get(row).start))
        };
        table.schema.attributes().find(repeats_start).map_or("COLUMN", |column| table.schema.name(column))
    }

    pub(super) fn confirm_fillable(&self, allow: Allow) -> Result<()> {
        let schema = &self.table().schema;
        if allow.nulls || schema.unfed.is_empty() {
            Ok(())
        } else {
            Err(say::unfillable(schema.names(&schema.unfed).join(", ")))
        }
    }

    pub(super) fn confirm_copied(&self, is_needed: impl Fn(Day) -> bool) -> Result<()> {
        let copying = self.home.copying.iter().find(|(day, _)| day.is_none_or(&is_needed));
        copying.map_or(Ok(()), |(_, file)| Err(read::still_copying().in_file(file)))
    }

    pub(super) fn confirm_no_objection(&self, totals: &Totals) -> Result<()> {
        totals.objection.map_or(Ok(()), |objection| Err(self.objection(objection)))
    }

    /// The first snapshot that closes so many keys that it may have been cut short.
    pub(super) fn cut_short(
        &self,
        totals: &Totals,
        open: u64,
        is_needed: impl Fn(Day, u64) -> bool,
    ) -> Option<(Day, u64, u64)> {
        totals
            .mass_deletes(open)
            .filter(|_| self.zipper.rules.feed == Feed::Snapshots)
            .find(|&(day, closed, _)| is_needed(day, closed))
    }

    pub(super) fn objection(&self, Objection { day, key, row, rival }: Objection) -> Error {
        let table = self.table();
        let Some(rival) = rival else {
            let place = table.rows.place(row);
            return say::null_key(day).in_file(place.file).on_line(place.line);
        };
        let mut pair = [rival, row];
        pair.sort_unstable();
        let line = |own: RowId, other: RowId| {
            let values = table.changes(own, other).take(3).map(|(column, value, _)| {
                format!("{}={}", table.schema.name(column), visible::cell(value.value().as_deref(), "·"))
            });
            format!("{}   {}", table.rows.place(own), values.collect::<Vec<_>>().join(" "))
        };
        let label = table.key(key).label();
        let error = if self.zipper.rules.order_by.is_some() {
            say::tied_rows(label, day)
        } else {
            say::conflicting_rows(label, day)
        };
        error.detail(line(pair[0], pair[1])).detail(line(pair[1], pair[0]))
    }

    /// Why a key cannot be mended, as an error with its next step.
    pub(crate) fn obstacle(&self, key: KeyId, obstacle: Obstacle) -> Error {
        let table = self.table();
        let rows = table.index.rows(key);
        let row = rows.iter().find(|&&row| table.rows.get(row).marks().contains(Marks::BAD_DATE)).unwrap_or(&rows[0]);
        let place = table.rows.place(*row);
        let error = match obstacle {
            Obstacle::Objection(objection) => return self.objection(objection),
            Obstacle::NullKey => say::null_key_rows(common::rows(rows.len())),
            Obstacle::BadDate => say::unreadable_dates(table.key(key).label()),
            Obstacle::Unverified => say::unverified_damage(table.key(key).label()),
        };
        error.in_file(place.file).on_line(place.line)
    }

    /// Checks that the partitions through a day can be replayed. Returns what the user should hear.
    pub(crate) fn confirm_replay(&self, through: Day, allow: Allow) -> Result<Vec<Text>> {
        self.confirm_dates()?;
        self.confirm_aligned()?;
        self.confirm_copied(|day| day <= through)?;
        let has_counts = self.zipper.rules.feed == Feed::Snapshots || self.roles.created.is_some();
        if !has_counts && self.roles.day_column.is_none() && !self.zipper.may_object() {
            return Ok(Vec::new());
        }
        let totals = self.zipper.totals(crate::merge::Lens::Replay(&self.zipper.sound), through);
        self.confirm_no_objection(&totals)?;
        let cut_short = self.cut_short(&totals, 0, |_, _| !allow.deletes && !self.home.has_history);
        let left_out: u32 = totals.days.iter().map(|(_, day)| day.left_out).sum();
        let cut_short = cut_short.map(|(day, closed, open)| say::mass_delete(day, closed, common::keys(open)));
        Ok(cut_short.into_iter().chain((left_out > 0).then(|| say::left_out(common::rows(left_out)))).collect())
    }
}

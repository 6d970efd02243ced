//! Causes and findings in words.

use super::Dataset;
use crate::check::causes::Example;
use crate::check::{Cause, CauseKind, Cost, Kind, Sort};
use crate::merge::{Dating, Flaws, RunId, Slip};
use crate::table::{Column, Garble, Instant, Version};
use crate::words::causes::{self as words, Blanks};
use crate::words::{Text, check as say, common, visible};

/// So many columns are named in a headline, and given with their values in an example.
const COLUMNS_NAMED: usize = 4;
const VALUES_SHOWN: usize = 2;

impl Dataset {
    /// A cause in a phrase: "2020-06-24 ran twice".
    pub(crate) fn headline(&self, cause: &Cause) -> Text {
        let calendar = &self.zipper.calendar;
        let name = |run: RunId| calendar.step(run).map(|_| Text::plain(calendar.name(run)));
        let day = cause.date.and_then(name).unwrap_or_else(words::some_run);
        let until = cause.until.and_then(name);
        let columns = self.column_list(&cause.columns);
        let within =
            if cause.columns.is_empty() { Text::default() } else { words::within(&columns) };
        let blanks = Blanks {
            days: until.as_ref().map_or(day.clone(), |until| common::span(&day, until)),
            later: until.unwrap_or_else(words::a_later_day),
            detail: self.detail(cause, &within).map(words::aside).unwrap_or_default(),
            day,
            columns,
            within,
        };
        let headline = (cause.kind.entry().words.headline)(&blanks);
        match cause.slip {
            Some(Slip::RerunOverwrote) => Text::join([headline, words::overwrote_closed()], ""),
            Some(Slip::Overlapped(_)) => Text::join([headline, words::overlapped()], ""),
            _ => headline,
        }
    }

    fn column_list(&self, columns: &[Column]) -> Text {
        let names = columns
            .iter()
            .take(COLUMNS_NAMED)
            .map(|column| Text::plain(self.table().schema.name(*column)));
        let more = columns.len().checked_sub(COLUMNS_NAMED).filter(|more| *more > 0);
        Text::join(
            [Text::join(names, common::comma())].into_iter().chain(more.map(common::and_more)),
            " ",
        )
    }

    /// The form that a mistake took.
    fn detail(&self, cause: &Cause, within: &Text) -> Option<Text> {
        let (table, name) = (self.table(), |column| self.table().schema.name(column));
        let example = cause.example.as_ref().map(|example| &example.difference);
        if let Some(distance) = cause.distance.map(common::duration) {
            let is_bound =
                example.and_then(|example| example.stored).is_some_and(|stored| stored.is_empty());
            return Some(if is_bound {
                words::at_least_apart(distance)
            } else {
                words::apart(distance)
            });
        }
        if cause.kind == CauseKind::Unexplained {
            return Some(match example?.sort {
                Sort::Missing => words::versions_missing(within),
                Sort::Extra => words::versions_extra(within),
                Sort::Values => words::other_values(within),
                Sort::Start => words::other_starts(),
                Sort::End => words::other_ends(),
            });
        }
        Some(match cause.slip? {
            Slip::Guard(column) => words::guarded_by(name(column)),
            Slip::CutShort(row) => words::read_until(table.rows.place(row)),
            Slip::Garbles { garble: Garble::Null(_), .. } => words::turned_null(),
            Slip::Garbles { garble: Garble::Swapped(_), .. } => words::swapped(),
            Slip::Garbles { garble: Garble::Cut(_, length), .. } => words::cut_to(length),
            Slip::Flawed(Flaws::OVERWRITES_OPEN_ONLY | Flaws::NEVER_OVERWRITES) => {
                words::not_overwritten()
            }
            Slip::Flawed(Flaws::FIRST_EVENT) => words::first_event(),
            Slip::Flawed(Flaws::FILLS_NULLS) => words::nulls_filled(),
            Slip::Flawed(Flaws::REOPENS_ALIKE) => words::reopened(),
            Slip::Dated(Dating::Shifted { by: by @ ..0, .. }) => words::early(common::duration(by)),
            Slip::Dated(Dating::Shifted { by, .. }) => words::late(common::duration(by)),
            Slip::Dated(Dating::ByColumn { column, .. }) => words::dated_by(name(column)),
            Slip::Dated(Dating::ByRun) => words::dated_by_run(),
            Slip::Reads(run) => words::that_of(self.zipper.calendar.name(run)),
            Slip::PartialKey(part) => words::without(name(table.schema.key[part])),
            _ => return None,
        })
    }

    /// A cause in a sentence: its headline, its keys, and whether it is proved.
    pub(crate) fn statement(&self, cause: &Cause) -> Text {
        let (headline, keys) = (self.headline(cause), common::keys(cause.keys.len()));
        match cause.kind {
            CauseKind::Unexplained => say::plain_cause(headline, keys),
            _ if cause.confirmed => say::confirmed(headline, keys),
            _ => say::unconfirmed(headline, keys),
        }
    }

    /// One of a cause's differences, with both values.
    pub(crate) fn seen(&self, cause: &Cause) -> Option<Text> {
        let Example { key, difference } = cause.example.as_ref()?;
        let (table, convention) = (self.table(), &self.table().convention);
        let start = |version: &Version| convention.start_text(version.start);
        let end = |version: &Version| match version.end {
            Instant::OPEN => common::open(),
            end => Text::plain(convention.end_text(end).unwrap_or_default()),
        };
        let columns = match &difference.columns[..] {
            [] => Vec::from_iter(table.schema.label_column(0)),
            columns => columns.to_vec(),
        };
        let values = |version: &Version| self.values_in_words(version, &columns);
        // Only an extract of the source gives an example and no day.
        if cause.date.is_none() {
            let right = difference.right.as_ref().map_or_else(words::no_row, values);
            let stored = difference.stored.as_ref().map_or_else(words::no_open_version, values);
            return Some(words::in_source(
                table.key(*key).label(),
                words::source_has(right, stored),
            ));
        }
        let what = match (difference.sort, &difference.stored, &difference.right) {
            (Sort::Missing | Sort::Values, Some(stored), Some(right)) => {
                words::has_other(values(right), values(stored))
            }
            (Sort::Start, Some(stored), Some(right)) => {
                words::starts_at(start(stored), start(right))
            }
            (Sort::End, Some(stored), Some(right)) if stored.is_open() => {
                words::stays_open(end(right))
            }
            (Sort::End, Some(stored), Some(right)) if right.is_open() => {
                words::is_closed(end(stored))
            }
            (Sort::End, Some(stored), Some(right)) => words::ends_at(end(stored), end(right)),
            (_, Some(stored), Some(right))
                if !difference.columns.is_empty() && !stored.is_empty() =>
            {
                words::has_unsent(values(stored), values(right))
            }
            (_, Some(stored), _) => words::has_extra(start(stored), end(stored)),
            (_, None, right) => words::has_none(values(right.as_ref()?)),
        };
        Some(words::seen(table.key(*key).label(), self.zipper.calendar.name(difference.run), what))
    }

    fn values_in_words(&self, version: &Version, columns: &[Column]) -> Text {
        let (table, values) = (self.table(), self.table().values(version).collect::<Vec<_>>());
        let each = columns.iter().take(VALUES_SHOWN).map(|column| {
            let value = values.get(column.0).and_then(|field| field.value());
            let value: String = visible::cell(value.as_deref(), "·").chars().take(60).collect();
            Text::plain(format!("{} {value}", table.schema.name(*column)))
        });
        Text::join(each, common::comma())
    }

    /// What a cause's keys have in common, if anything.
    pub(crate) fn in_common(&self, cause: &Cause) -> Option<Text> {
        let ((column, row), table) = (cause.shared?, self.table());
        let value = visible::cell(table.rows.field(row, column).value().as_deref(), "·");
        Some(words::all_have(table.schema.name(column), value))
    }
}

pub fn short_name(kind: CauseKind) -> Text {
    (kind.entry().words.short)()
}

pub fn cost(cost: Cost) -> Text {
    let parts = [
        (cost.wrong_today, say::wrong_today as fn(Text) -> Text),
        (cost.wrong_in_the_past, say::wrong_in_the_past),
        (cost.harmless, say::harmless),
    ];
    Text::join(
        parts.into_iter().filter(|(keys, _)| *keys > 0).map(|(keys, say)| say(common::keys(keys))),
        say::semicolon(),
    )
}

pub fn meaning(kind: Kind) -> Text {
    match kind {
        Kind::Inverted => say::is_inverted(),
        Kind::Overlap => say::is_overlap(),
        Kind::SeveralOpen => say::is_several_open(),
        Kind::Duplicate => say::is_duplicate(),
        Kind::NullKey => say::is_null_key(),
        Kind::BadDate => say::is_bad_date(),
        Kind::FlagMismatch => say::is_flag_mismatch(),
        Kind::RepeatedId => say::is_repeated_id(),
        Kind::Needless => say::is_needless(),
        Kind::ClockGap => say::is_clock_gap(),
        Kind::Stale => say::is_stale(),
        Kind::QuietRun => say::is_quiet_run(),
        Kind::Differs => say::is_differs(),
        Kind::Gap => say::is_gap(),
        Kind::NoOpen => say::is_no_open(),
        Kind::KeySpelling => say::is_key_spelling(),
        Kind::Redundant => say::is_redundant(),
        Kind::ZeroLength => say::is_zero_length(),
        Kind::Conflict => say::is_conflict(),
        Kind::MixedOpenEnds => say::is_mixed_open_ends(),
        Kind::Pending => say::is_pending(),
        Kind::MissingPartition => say::is_missing_partition(),
        Kind::Unaligned => say::is_unaligned(),
    }
}

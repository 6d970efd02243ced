//! Makes sense of loaded rows: confirms the guesses that they were read with, and infers the rest.

use super::convention::{self, Certainty};
use super::evidence::Evidence;
use super::feed::{self, Alignment, Specimen};
use super::feed_columns::Part;
use super::home::Home;
use super::opener::{Description, Opener};
use super::{Dataset, Settings, key_columns, names, typed};
use crate::merge::{Calendar, Census, Feed, Rules, Unchanged, Zipper};
use crate::read::{Oddity, Tally};
use crate::table::stamp::DateOrder;
use crate::table::{ByDay, Convention, Day, Ends, Index, Origin, Rows, Spelling, Table, Tick};
use crate::words::{Error, Result, Text, dataset as say};

impl Opener<'_> {
    /// `None` says that the rows have taught something, and must be loaded again.
    pub(super) fn interpret(
        &mut self,
        mut description: Description,
        parts: &[Part],
        rows: Rows,
        tallies: [Tally; 2],
        evidence: Evidence,
    ) -> Result<Option<Dataset>> {
        if !self.confirm_dates(&tallies, &mut description)? {
            return Ok(None);
        }
        let convention = description.convention(&tallies, &self.sources.location.settings);
        let mut table =
            Table { index: Index::build(&rows), rows, schema: description.roles.schema.clone(), convention };
        self.progress.advance(0)?;
        if !self.confirm_key(&table, &description, evidence) {
            return Ok(None);
        }
        let (Description { stored, fed, roles, .. }, settings) = (&description, &self.sources.location.settings);
        let certainty = if stored.is_some() {
            convention::settle_ends(&mut table, evidence, &tallies[0], settings)
        } else {
            Certainty::Sure
        };

        let days = partition_days(&table, &description, parts, settings);
        let census = if evidence.is_partial && parts.is_empty() { ByDay::default() } else { Census::of(&table) };
        let asserted = settings.through.as_deref().map(|text| typed::day(text, settings)).transpose()?;
        let last_change = Calendar::last_change(&table, &census, tallies[0].last_start);
        let through = last_change.max(asserted).max(self.sources.copy_day).filter(|_| stored.is_some());

        let specimens = if days.is_empty() { Vec::new() } else { Specimen::sample(&table, evidence) };
        let is_compared = stored.is_some() && !days.is_empty();
        let alignment = if fed.is_journal && tallies[1].timed && table.convention.start_spelling.has_time() {
            table.convention.timed = true;
            Alignment::OwnClock
        } else if is_compared && !fed.is_journal {
            feed::align(&table, &specimens, &census, &days, through, roles.order_by.is_some())
        } else {
            Alignment::ByDay
        };
        if is_compared
            && alignment.is_aligned()
            && settings.track.is_empty()
            && settings.ignore.is_empty()
            && self.hindsight.ignored.is_empty()
        {
            self.hindsight.ignored = feed::untracked(&table, evidence, through);
            if !self.hindsight.ignored.is_empty() {
                return Ok(None);
            }
        }
        let is_converted = fed.steering.iter().any(|name| name == names::CHANGE_TYPE);
        let (feed, may_be_cut_short) = match settings.feed {
            Some(given) => (given, false),
            None if fed.is_journal => (Feed::Journal, false),
            None if is_converted => (Feed::Changes, false),
            None => feed::infer(&table, &specimens, &days, through),
        };
        let has_long_ticks = matches!(table.convention.tick, Tick::Months(_));
        if evidence.is_partial
            && (certainty == Certainty::NeedsAllKeys || has_long_ticks || (feed == Feed::Snapshots && is_compared))
        {
            self.may_focus = false;
            return Ok(None);
        }
        let unchanged = settings.unchanged.unwrap_or(if is_converted { Unchanged::Version } else { Unchanged::Skip });
        let dawn = feed::common_dawn(&specimens).filter(|_| alignment.is_aligned());
        let first_start = dawn.filter(|_| feed::backdates(&table, &specimens, &census, days[0]));
        let own_clock = alignment == Alignment::OwnClock;
        let rules = Rules { feed, unchanged, order_by: roles.order_by, own_clock, first_start };
        let calendar = Calendar::new(
            census,
            if alignment.is_aligned() { &days } else { &[] },
            through,
            table.convention.timed && !rules.own_clock,
        );
        let notes = self.sources.notes.iter().cloned().chain(description.notes(&tallies)).collect();
        let [tally, _] = tallies;
        Ok(Some(Dataset {
            home: Home::of(&self.sources, stored.as_ref(), parts, &self.habits),
            zipper: Zipper::new(table, rules, calendar),
            partition_days: days,
            date_order: self.date_order,
            is_sure_of_ends: certainty == Certainty::Sure,
            roles: description.roles,
            through,
            may_be_cut_short,
            may_backdate: dawn.is_some(),
            alignment,
            tally,
            notes,
        }))
    }

    /// Whether the dates were read in the order that the whole column proves.
    fn confirm_dates(&mut self, tallies: &[Tally; 2], description: &mut Description) -> Result<bool> {
        let settings = &self.sources.location.settings;
        let at = |error: Error, oddity: &Oddity| error.in_file(&oddity.place.file).on_line(oddity.place.line);
        if let Some(other) = tallies.iter().find_map(|tally| {
            tally.other_offset.as_ref().filter(|_| !tally.offset_within_day && settings.timezone.is_none())
        }) {
            return Err(at(say::several_offsets(&other.text), other));
        }
        let either = tallies.iter().find_map(|tally| tally.either_order.as_ref());
        let order =
            match (settings.date_order, [0, 1].map(|order| tallies.iter().any(|tally| tally.orders[order])), either) {
                (Some(given), ..) => given,
                (_, [true, false], _) => DateOrder::DayFirst,
                (_, [false, true], _) => DateOrder::MonthFirst,
                (_, _, Some(either)) => return Err(at(say::either_order(&either.text), either)),
                _ => return Ok(true),
            };
        self.date_order = Some(order);
        Ok(std::mem::replace(&mut description.clock.order, order) == order || either.is_none())
    }

    /// Whether whole chains bear out the key that the first rows suggested.
    fn confirm_key(&mut self, table: &Table, description: &Description, evidence: Evidence) -> bool {
        let Description { stored, fed, roles, .. } = description;
        let may_repeat = stored.is_none() && (roles.order_by.is_some() || fed.is_journal);
        if self.hindsight.key.is_some() || roles.key_candidates.is_empty() || may_repeat {
            return true;
        }
        let better = feed::collisions(table, evidence).map(|chains| {
            key_columns::infer(&table.schema.values, &roles.key_candidates, &chains, stored.is_some()).key
        });
        self.hindsight.key = better.filter(|key| *key != table.schema.key);
        self.hindsight.key.is_none()
    }
}

impl Description {
    fn convention(&self, tallies: &[Tally; 2], settings: &Settings) -> Convention {
        if let Some(stored) = &self.stored {
            let [starts, ends] = [stored.start, stored.end].map(|column| stored.column(column).collect::<Vec<_>>());
            return convention::spelled(&starts, &ends, &tallies[0], &self.clock, settings);
        }
        let timed = self.fed.is_journal && tallies[1].timed;
        let convention = convention::spelled(&[], &[], &Tally { timed, ..Tally::default() }, &self.clock, settings);
        // An open end such as 99991231 shows how the table's dates are to be spelled.
        let like_open_end =
            settings.open_end.as_deref().filter(|_| !timed).and_then(|end| Spelling::learn(&[end], self.clock.order));
        let spelling = like_open_end.filter(|like| !like.has_time()).unwrap_or(convention.start_spelling);
        let ends = settings.ends.unwrap_or(if timed { Ends::Exclusive } else { Ends::Inclusive });
        Convention { ends, start_spelling: spelling, end_spelling: spelling, ..convention }
    }

    fn notes<'a>(&'a self, tallies: &[Tally; 2]) -> impl Iterator<Item = Text> + use<'a> {
        let schema = &self.roles.schema;
        let is_dropped = |name: &&String| {
            schema.find(name).is_none() && !schema.controls.contains(name) && !self.fed.steering.contains(name)
        };
        let fields = tallies
            .iter()
            .find_map(|tally| tally.dropped_fields.as_ref())
            .map(|first| say::fields_dropped(&first.place.file));
        fields.into_iter().chain(self.fed.names.iter().filter(is_dropped).map(say::column_dropped))
    }
}

fn partition_days(table: &Table, description: &Description, parts: &[Part], settings: &Settings) -> Vec<Day> {
    let mut seen = ByDay::<bool>::default();
    if description.roles.day_column.is_some() {
        table
            .rows
            .of(Origin::Partition)
            .flat_map(|chunk| &chunk.rows)
            .for_each(|row| *seen.entry(row.start.day()) = true);
    } else {
        parts
            .iter()
            .filter_map(|(_, date)| *date)
            .for_each(|date| *seen.entry(date.day() + settings.day_offset.unwrap_or(0).into()) = true);
    }
    seen.iter().filter(|(_, seen)| **seen).map(|(day, _)| day).collect()
}

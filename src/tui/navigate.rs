//! Moving among keys: by line, by search, by filter and from fault to fault.

use std::sync::Arc;

use super::explorer::{Explorer, Search, View};
use super::keys::Way;
use super::listing::{Filter, Query, Scope};
use crate::check::agrees;
use crate::dataset::Dataset;
use crate::merge::Cursor;
use crate::query::TableKind;
use crate::table::{Day, Key, KeyId};
use crate::words::{Result, Text, tui as say};

/// A line of the Check view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckLine {
    Cause(usize),
    Day(Day),
}

impl Explorer {
    pub fn move_by(&mut self, way: Way, lines: usize) {
        match self.gaze.view {
            View::Check => self.gaze.check = (way.apply(self.gaze.check.0, lines, self.check_lines().len()), 0),
            View::Tables => self.gaze.kind = way.apply(self.gaze.kind, lines, TableKind::ALL.len()),
            _ if lines == usize::MAX => {
                let end = KeyId(if way == Way::On { self.table().key_count().saturating_sub(1) } else { 0 });
                self.gaze.selected = self.listing.walk(end, way.reversed()).next().unwrap_or(end);
            }
            _ => {
                let reached = self.current().and_then(|current| self.listing.walk(current, way).take(lines + 1).last());
                self.gaze.selected = reached.unwrap_or(self.gaze.selected);
            }
        }
    }

    pub fn move_across(&mut self, way: Way) {
        if self.gaze.view == View::Check {
            self.gaze.check.1 = way.apply(self.gaze.check.1, 1, self.check_keys().len());
        } else {
            self.gaze.column = way.apply(self.gaze.column, 1, self.table().schema.attributes().count());
        }
    }

    /// The causes, then every day, the missing ones too.
    pub fn check_lines(&self) -> Vec<CheckLine> {
        let mut days: Vec<Day> =
            self.steps().iter().map(|step| step.day).chain(self.scene.data.missing_days()).collect();
        days.sort_unstable();
        days.dedup();
        (0..self.analysis.causes().len()).map(CheckLine::Cause).chain(days.into_iter().map(CheckLine::Day)).collect()
    }

    pub fn check_line(&self) -> Option<CheckLine> {
        self.check_lines().get(self.gaze.check.0).copied()
    }

    /// The keys behind the Check view's line.
    pub fn check_keys(&self) -> std::borrow::Cow<'_, [KeyId]> {
        let causes = self.analysis.causes();
        match self.check_line() {
            Some(CheckLine::Cause(index)) => causes[index].keys.as_slice().into(),
            Some(CheckLine::Day(day)) => {
                match (causes.iter().find(|cause| cause.date == Some(day)), &self.analysis.audit) {
                    (Some(cause), _) => cause.keys.as_slice().into(),
                    (_, Some(audit)) if audit.by_day.cloned(day) > 0 => {
                        audit.keys.iter().filter(|(.., first)| *first == Some(day)).map(|(key, ..)| *key).collect()
                    }
                    _ => Vec::new().into(),
                }
            }
            None => Vec::new().into(),
        }
    }

    /// Goes to the timeline of the key under the cursor; from the Check view, on its day.
    pub fn enter(&mut self) {
        if self.gaze.view != View::Check {
            (self.gaze.selected, self.gaze.view) = (self.current().unwrap_or(self.gaze.selected), View::Timeline);
            return;
        }
        let (keys, line) = (self.check_keys().into_owned(), self.check_line());
        let (day, name) = match line {
            Some(CheckLine::Cause(index)) => {
                (self.analysis.causes()[index].date, self.scene.data.headline(&self.analysis.causes()[index]))
            }
            Some(CheckLine::Day(day)) => (Some(day), Text::plain(day)),
            None => return,
        };
        if let Some(&key) = keys.get(self.gaze.check.1) {
            (self.gaze.view, self.gaze.filter) = (View::Timeline, Some(Filter::Among(Arc::new(keys), name)));
            self.land_on_fault(key, day);
        } else if let Some(day) = day {
            self.gaze.view = View::Merge;
            self.go_to(day.end());
        }
    }

    /// Selects a key on the day of its fault, with enough merged for the damage to show.
    fn land_on_fault(&mut self, key: KeyId, day: Option<Day>) {
        let day = day.or_else(|| self.analysis.audit.as_ref()?.get(key).1);
        let (scene, zipper) = (&self.scene, self.scene.zipper());
        let shows_on = |day: &Day| {
            let differs = |(foil, _)| {
                !agrees(
                    scene.table(),
                    scene.chain(key, *day, &mut Cursor::default()),
                    zipper.look(key, foil, *day, &mut Cursor::default()),
                )
            };
            scene.foil().is_some_and(differs)
        };
        let last = zipper.calendar.last_merged().filter(|_| scene.mistakes().is_empty()).unwrap_or(Day::LAST);
        self.step_to_day(day.filter(shows_on).unwrap_or(last));
        (self.gaze.selected, self.gaze.slider) = (key, None);
        if let Some(day) = day.filter(|day| *day != self.day()) {
            self.slide_to(day.end());
        }
    }

    pub fn next_fault(&mut self, way: Way) -> Option<Text> {
        let Some(audit) = self.analysis.audit.clone() else { return Some(say::still_checking()) };
        let (faulty, from) = (&audit.faulty, self.current().unwrap_or(self.gaze.selected));
        let Some(index) = next_among(faulty, from, way) else { return Some(say::no_faults()) };
        let key = faulty[index];
        let cause = self.analysis.causes().iter().find(|cause| cause.keys.binary_search(&key).is_ok());
        let (day, why) = (cause.and_then(|cause| cause.date), cause.map(|cause| self.scene.data.headline(cause)));
        self.gaze.view = View::Timeline;
        self.land_on_fault(key, day);
        self.reveal(key);
        Some(say::fault_of(index + 1, faulty.len(), why.unwrap_or_default()))
    }

    /// Selects a key, and drops a filter that would hide it.
    fn reveal(&mut self, key: KeyId) {
        self.gaze.selected = key;
        self.catch_up();
        if self.current() != Some(key) {
            self.gaze.filter = None;
            self.catch_up();
        }
        if self.current() != Some(key) || matches!(self.gaze.view, View::Check | View::Tables) {
            self.gaze.view = View::Timeline;
        }
    }

    /// Reads a filter: `COL=VALUE`, or text that some key begins with, or text in any value.
    pub fn parse_filter(&self, text: &str) -> Result<Filter> {
        let table = self.table();
        if text.split_once('=').is_some_and(|(name, _)| table.schema.find(name).is_some()) {
            return self.scene.data.condition(text, "&").map(Filter::Value);
        }
        let next = table.seek(Key(text.as_bytes()));
        let begins_a_key = next.0 < table.key_count() && table.key(next).0.starts_with(text.as_bytes());
        Ok(if begins_a_key { Filter::Key(text.into()) } else { Filter::Text(text.replace('"', "\"\"")) })
    }

    pub fn toggle_filter(&mut self, filter: Filter) {
        let is_on =
            self.gaze.filter.as_ref().is_some_and(|old| std::mem::discriminant(old) == std::mem::discriminant(&filter));
        self.gaze.filter = (!is_on).then_some(filter);
    }

    pub fn find(&mut self, text: &str) -> Result<()> {
        let exact = Dataset::spellings(text).iter().find_map(|key| self.table().find(Key(key)));
        let query = Query {
            scene: self.scene.clone(),
            through: Day::LAST,
            scope: Scope::All,
            filters: vec![self.parse_filter(text)?],
        };
        let job = exact.is_none().then(|| {
            self.worker
                .another(false)
                .start(move |progress, deliver| query.find_all(progress).into_iter().for_each(deliver))
        });
        self.search = Some(Search { text: text.into(), way: Way::On, job, found: exact.into_iter().collect() });
        exact.into_iter().for_each(|key| self.reveal(key));
        Ok(())
    }

    /// Goes to the first match once the search has finished.
    pub fn collect_search(&mut self) -> Option<Text> {
        let search = self.search.as_mut()?;
        search.found = search.job.as_ref()?.take()?.keys;
        search.job = None;
        let way = search.way;
        self.find_again(way)
    }

    pub fn find_again(&mut self, way: Way) -> Option<Text> {
        let from = self.current().unwrap_or(self.gaze.selected);
        let search = self.search.as_mut()?;
        if search.job.is_some() {
            search.way = way;
            return None;
        }
        let Some(index) = next_among(&search.found, from, way) else { return Some(say::not_found(&search.text)) };
        let (key, notice) = (search.found[index], say::match_of(index + 1, search.found.len(), &search.text));
        self.reveal(key);
        Some(notice)
    }
}

/// The place of the next of some sorted keys after `from`, going round at the end.
fn next_among(keys: &[KeyId], from: KeyId, way: Way) -> Option<usize> {
    let last = keys.len().checked_sub(1)?;
    Some(match way {
        Way::On => keys.partition_point(|key| *key <= from) % keys.len(),
        Way::Back => keys.partition_point(|key| *key < from).checked_sub(1).unwrap_or(last),
    })
}

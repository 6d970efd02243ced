//! Moving among keys: by line, by search, by filter and from fault to fault.

use std::sync::Arc;

use super::explorer::{Explorer, Page, Search, View};
use super::keys::Way;
use super::listing::{Filter, Query, Scope};
use crate::check::agrees;
use crate::commands::Dataset;
use crate::merge::{Cursor, RunId};
use crate::query::{TableKind, Terms};
use crate::table::{Instant, Key, KeyId};
use crate::words::{Result, Text, tui as say};

/// A line of the Check view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckLine {
    Cause(usize),
    Run(RunId),
    /// A partition that is missing, on a day when the history did not change either.
    Missing(Instant),
}

impl Explorer {
    pub fn move_by(&mut self, way: Way, lines: usize) {
        match &mut self.state.page {
            Some(Page::Key) => return self.move_among_changes(way, lines),
            Some(Page::Job(line)) => return *line = way.apply(*line, lines, self.form.len()),
            None => {}
        }
        match self.state.view {
            View::Check => {
                self.state.check =
                    (way.apply(self.state.check.0, lines, self.check_lines().len()), 0)
            }
            View::Tables => {
                self.state.kind = way.apply(self.state.kind, lines, TableKind::ALL.len())
            }
            _ if lines == usize::MAX => {
                let end = self.listing.end(way);
                self.state.selected = self.listing.walk(end, way.reversed()).next().unwrap_or(end);
            }
            _ => {
                let reached = self
                    .current()
                    .and_then(|current| self.listing.walk(current, way).take(lines + 1).last());
                self.state.selected = reached.unwrap_or(self.state.selected);
            }
        }
    }

    pub fn move_across(&mut self, way: Way) {
        if self.state.is_on_key() {
            self.move_among_lanes(way);
        } else if self.state.view == View::Check {
            self.state.check.1 = way.apply(self.state.check.1, 1, self.check_keys().len());
        } else {
            self.state.scrolled[self.state.view as usize] =
                way.apply(self.state.first_column(), 1, self.table().schema.attributes().count());
        }
    }

    /// The causes, then every day, the missing ones too.
    pub fn check_lines(&self) -> Vec<CheckLine> {
        let runs = self.steps().iter().map(|step| (step.date, CheckLine::Run(step.run)));
        let missing = self
            .scene
            .data
            .missing_dates()
            .into_iter()
            .map(|date| (date, CheckLine::Missing(date)));
        let mut dated: Vec<(Instant, CheckLine)> = runs.chain(missing).collect();
        dated.sort_by_key(|(date, _)| *date);
        dated.dedup_by(|later, earlier| {
            later.0 == earlier.0 && matches!(later.1, CheckLine::Missing(_))
        });
        (0..self.analysis.causes().len())
            .map(CheckLine::Cause)
            .chain(dated.into_iter().map(|(_, line)| line))
            .collect()
    }

    pub fn check_line(&self) -> Option<CheckLine> {
        self.check_lines().get(self.state.check.0).copied()
    }

    /// The keys behind the Check view's line.
    pub fn check_keys(&self) -> std::borrow::Cow<'_, [KeyId]> {
        let causes = self.analysis.causes();
        match self.check_line() {
            Some(CheckLine::Cause(index)) => causes[index].keys.as_slice().into(),
            Some(CheckLine::Run(run)) => {
                match (causes.iter().find(|cause| cause.date == Some(run)), &self.analysis.audit) {
                    (Some(cause), _) => cause.keys.as_slice().into(),
                    (_, Some(audit)) if audit.by_run.cloned(run) > 0 => audit
                        .keys
                        .iter()
                        .filter(|(.., first)| *first == Some(run))
                        .map(|(key, ..)| *key)
                        .collect(),
                    _ => Vec::new().into(),
                }
            }
            Some(CheckLine::Missing(_)) | None => Vec::new().into(),
        }
    }

    /// Goes to the timeline of the key under the cursor; from the Check view, on its day. From the
    /// timeline, goes on to the key's page.
    pub fn enter(&mut self) {
        if let Some(key) = self.current().filter(|_| self.state.view == View::Timeline) {
            (self.state.selected, self.state.page) = (key, Some(Page::Key));
            (self.state.entry, self.state.record_scroll) = (None, 0);
            return;
        }
        if self.state.view != View::Check {
            (self.state.selected, self.state.view) =
                (self.current().unwrap_or(self.state.selected), View::Timeline);
            return;
        }
        let (keys, line) = (self.check_keys().into_owned(), self.check_line());
        let (run, name) = match line {
            Some(CheckLine::Cause(index)) => (
                self.analysis.causes()[index].date,
                self.scene.data.headline(&self.analysis.causes()[index]),
            ),
            Some(CheckLine::Run(run)) => (Some(run), Text::plain(self.calendar().name(run))),
            Some(CheckLine::Missing(_)) | None => return,
        };
        if let Some(&key) = keys.get(self.state.check.1) {
            (self.state.view, self.state.filter) =
                (View::Timeline, Some(Filter::Among(Arc::new(keys), name)));
            self.land_on_fault(key, run);
        } else if let Some(run) = run {
            self.state.view = View::Merge;
            self.go_to(self.calendar().last_instant(run));
        }
    }

    /// Selects a key on the day of its fault, with enough merged for the damage to show.
    fn land_on_fault(&mut self, key: KeyId, run: Option<RunId>) {
        let run = run.or_else(|| self.analysis.audit.as_ref()?.get(key).1);
        let (scene, zipper) = (&self.scene, self.scene.zipper());
        let shows_on = |run: &RunId| {
            let differs = |(foil, _)| {
                !agrees(
                    scene.table(),
                    scene.chain(key, *run, &mut Cursor::default()),
                    zipper.look(key, foil, *run, &mut Cursor::default()),
                )
            };
            scene.foil().is_some_and(differs)
        };
        let last = zipper
            .calendar
            .last_merged()
            .filter(|_| scene.mistakes().is_empty())
            .unwrap_or(RunId::LAST);
        self.step_to_run(run.filter(shows_on).unwrap_or(last));
        (self.state.selected, self.state.slider) = (key, None);
        if let Some(run) = run.filter(|run| *run != self.run()) {
            self.slide_to(self.calendar().last_instant(run));
        }
    }

    pub fn next_fault(&mut self, way: Way) -> Option<Text> {
        let Some(audit) = self.analysis.audit.clone() else { return Some(say::still_checking()) };
        let (faulty, from) = (&audit.faulty, self.current().unwrap_or(self.state.selected));
        let Some(index) = next_among(faulty, from, way) else { return Some(say::no_faults()) };
        let key = faulty[index];
        let cause =
            self.analysis.causes().iter().find(|cause| cause.keys.binary_search(&key).is_ok());
        let (run, why) = (
            cause.and_then(|cause| cause.date),
            cause.map(|cause| self.scene.data.headline(cause)),
        );
        self.state.view = View::Timeline;
        self.state.page.take_if(|page| *page != Page::Key);
        self.land_on_fault(key, run);
        self.reveal(key);
        Some(say::fault_of(index + 1, faulty.len(), why.unwrap_or_default()))
    }

    /// Selects a key, and drops a filter that would hide it.
    fn reveal(&mut self, key: KeyId) {
        self.state.selected = key;
        self.catch_up();
        if self.current() != Some(key) {
            self.state.filter = None;
            self.catch_up();
        }
        if self.current() != Some(key) || matches!(self.state.view, View::Check | View::Tables) {
            self.state.view = View::Timeline;
        }
    }

    /// Reads a filter: terms, or text that some key begins with, or text in any value.
    pub fn parse_filter(&self, text: &str) -> Result<Filter> {
        let table = self.table();
        if Terms::is_meant(text) {
            return Terms::parse([text], &table.schema)
                .map(|terms| Filter::Terms(text.into(), terms));
        }
        Ok(self.as_text(text))
    }

    /// A search may be for any text, even one that looks like terms.
    fn parse_search(&self, text: &str) -> Filter {
        self.parse_filter(text).unwrap_or_else(|_| self.as_text(text))
    }

    fn as_text(&self, text: &str) -> Filter {
        let table = self.table();
        let next = table.seek(Key(text.as_bytes()));
        let begins_a_key =
            next.0 < table.key_count() && table.key(next).0.starts_with(text.as_bytes());
        if begins_a_key {
            Filter::Key(text.into())
        } else {
            Filter::Text(text.replace('"', "\"\""))
        }
    }

    pub fn toggle_filter(&mut self, filter: Filter) {
        let is_on = self
            .state
            .filter
            .as_ref()
            .is_some_and(|old| std::mem::discriminant(old) == std::mem::discriminant(&filter));
        self.state.filter = (!is_on).then_some(filter);
    }

    pub fn find(&mut self, text: &str) {
        let exact = Dataset::spellings(text).iter().find_map(|key| self.table().find(Key(key)));
        let query = Query {
            scene: self.scene.clone(),
            through: RunId::LAST,
            scope: Scope::All,
            filters: vec![if exact.is_some() {
                Filter::Key(text.into())
            } else {
                self.parse_search(text)
            }],
            order: Default::default(),
        };
        let task = exact.is_none().then(|| {
            self.worker.another(false).start(move |progress, deliver| {
                query.find_all(progress).into_iter().for_each(deliver)
            })
        });
        self.search = Some(Search {
            text: text.into(),
            way: Way::On,
            task,
            found: exact.into_iter().collect(),
        });
        exact.into_iter().for_each(|key| self.reveal(key));
    }

    /// Goes to the first match once the search has finished.
    pub fn collect_search(&mut self) -> Option<Text> {
        let search = self.search.as_mut()?;
        search.found = search.task.as_ref()?.take()?.keys;
        search.task = None;
        let way = search.way;
        self.find_again(way)
    }

    pub fn find_again(&mut self, way: Way) -> Option<Text> {
        let from = self.current().unwrap_or(self.state.selected);
        let search = self.search.as_mut()?;
        if search.task.is_some() {
            search.way = way;
            return None;
        }
        let Some(index) = next_among(&search.found, from, way) else {
            return Some(say::not_found(&search.text));
        };
        let (key, notice) =
            (search.found[index], say::match_of(index + 1, search.found.len(), &search.text));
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

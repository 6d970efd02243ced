//! Which keys a view lists. The next few are found at once; all of them, in the background.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant as Clock};

use memchr::memmem;

use super::keys::Way;
use super::scene::Scene;
use super::tasks::{Task, Worker};
use crate::merge::{Cursor, RunId};
use crate::query::{self, Change, Difference, Order, Size, Terms, When};
use crate::source::Progress;
use crate::table::{Column, Day, Instant, KeyId, Table, Version};
use crate::words::Text;

/// How long one walk may look for keys before it settles for those it has.
const PATIENCE: Duration = Duration::from_millis(2);
/// While a key is held down, each list is out of date before this has passed.
const SETTLE: Duration = Duration::from_millis(60);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    All,
    /// Keys that the step's run touches.
    Merged,
    Valid(Instant),
    /// In one column, if it is given.
    Differing(Instant, Instant, Option<Column>),
    /// Keys that have any version by the end of a day.
    Begun(Day),
    ChangedOn(Day),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    Key(String),
    Text(String),
    /// As they were typed, and as they were read.
    Terms(String, Terms),
    /// Keys that change on the step's day.
    Changed,
    Among(Arc<Vec<KeyId>>, Text),
}

#[derive(Clone)]
pub struct Query {
    pub scene: Arc<Scene>,
    pub through: RunId,
    pub scope: Scope,
    pub filters: Vec<Filter>,
    pub order: Arc<Order>,
}

impl Query {
    fn is_same(&self, other: &Query) -> bool {
        let same_filter = |pair: (&Filter, &Filter)| {
            if let (Filter::Among(a, _), Filter::Among(b, _)) = pair {
                Arc::ptr_eq(a, b)
            } else {
                pair.0 == pair.1
            }
        };
        Arc::ptr_eq(&self.scene, &other.scene)
            && Arc::ptr_eq(&self.order, &other.order)
            && (self.scope, self.filters.len()) == (other.scope, other.filters.len())
            && (self.through == other.through
                || (self.scope == Scope::All && !self.looks_at_chains()))
            && self.filters.iter().zip(&other.filters).all(same_filter)
    }

    fn terms(&self) -> impl Iterator<Item = &Terms> {
        self.filters.iter().filter_map(|filter| {
            if let Filter::Terms(_, terms) = filter { Some(terms) } else { None }
        })
    }

    fn looks_at_chains(&self) -> bool {
        self.filters.contains(&Filter::Changed)
            || self.terms().any(|terms| !terms.happenings.is_empty())
    }

    /// The size of the key's rows in the list, if it is listed. A difference is counted in
    /// `counts`.
    fn measure(&self, key: KeyId, cursor: &mut Cursor, counts: &mut ChangeCounts) -> Option<Size> {
        let (table, one) = (self.scene.table(), Size { rows: 1, bytes: 0 });
        let holds = |filter: &Filter, row| match filter {
            Filter::Text(text) => memmem::find(table.rows.values(row), text.as_bytes()).is_some(),
            Filter::Terms(_, terms) => terms.hold_for_row(table, row),
            _ => true,
        };
        let is_possible = |filter: &Filter| match filter {
            Filter::Key(text) => memmem::find(table.key(key).0, text.as_bytes()).is_some(),
            Filter::Among(keys, _) => keys.binary_search(&key).is_ok(),
            _ => table.any_values(key, |row| holds(filter, row)),
        };
        if !self.filters.iter().all(is_possible) {
            return None;
        }
        let wants_changed = self.filters.contains(&Filter::Changed);
        if self.scope == Scope::All && !self.looks_at_chains() {
            return Some(one);
        }
        let chain = self.scene.chain(key, self.through, cursor);
        let (zone, calendar) = (table.convention.zone, &self.scene.zipper().calendar);
        let mut edges = chain
            .iter()
            .flat_map(|version| [version.start, version.end])
            .filter(|edge| *edge != Instant::OPEN);
        let is_changed_by_run = edges.clone().any(|edge| calendar.run_at(edge) == self.through);
        let is_a_diff = matches!(self.scope, Scope::Differing(..));
        let is_listed = match self.scope {
            _ if !is_a_diff && !self.terms().all(|terms| terms.hold_for_chain(table, chain)) => {
                false
            }
            _ if wants_changed && !is_changed_by_run => false,
            Scope::All => true,
            Scope::Merged => is_changed_by_run || !cursor.rows.arrivals_on(self.through).is_empty(),
            Scope::ChangedOn(day) => edges.any(|edge| zone.day(edge) == day),
            Scope::Begun(day) => chain.first().is_some_and(|first| first.start <= zone.end_of(day)),
            Scope::Differing(from, to, chosen) => {
                let [from, to] = [from, to].map(When::at);
                let found = query::difference(table, chain, from, to)?;
                let is_listed = self.terms().all(|terms| found.fits(terms, table, chain, from, to))
                    && chosen.is_none_or(|chosen| {
                        found.changes(table).any(|(column, ..)| column == chosen)
                    });
                if is_listed {
                    counts.count(table, &found);
                }
                is_listed
            }
            Scope::Valid(at) => {
                let mut size = Size::default();
                let is_shown = |version: &&Version| {
                    When::at(at).selects(table, version)
                        && self.filters.iter().all(|filter| holds(filter, version.row))
                };
                chain
                    .iter()
                    .filter(is_shown)
                    .for_each(|version| size.add(Size::of_row(table, version.row)));
                return Some(size).filter(|size| size.rows > 0);
            }
        };
        is_listed.then_some(one)
    }

    /// Every listed key, unless the search is cancelled.
    pub fn find_all(&self, progress: &Progress) -> Option<Found> {
        let table = self.scene.table();
        progress.begin(table.key_count().into());
        let parts = table.map_batches(|batch| {
            progress.advance(batch.len() as u64).ok()?;
            let (mut cursor, mut found) = (Cursor::default(), Found::default());
            for key in table.keys(batch) {
                if let Some(size) = self.measure(key, &mut cursor, &mut found.counts) {
                    found.keys.push(key);
                    found.size.add(size);
                }
            }
            Some(found)
        });
        let mut all = parts.into_iter().try_fold(Found::default(), |mut all, part| {
            let mut part = part?;
            all.keys.append(&mut part.keys);
            all.size.add(part.size);
            all.counts.add(&part.counts);
            Some(all)
        })?;
        if !self.order.is_the_indexs() {
            all.keys.sort_by_cached_key(|key| self.order.place(*key));
        }
        Some(all)
    }
}

#[derive(Debug, Default)]
pub struct Found {
    pub keys: Vec<KeyId>,
    pub size: Size,
    pub counts: ChangeCounts,
}

/// How many keys of a diff were added and removed, and how many changed in each column.
#[derive(Debug, Default)]
pub struct ChangeCounts {
    pub added: u64,
    pub removed: u64,
    pub by_column: BTreeMap<Column, u64>,
}

impl ChangeCounts {
    fn count(&mut self, table: &Table, found: &Difference) {
        self.added += u64::from(found.change == Change::Added);
        self.removed += u64::from(found.change == Change::Removed);
        found
            .changes(table)
            .for_each(|(column, ..)| *self.by_column.entry(column).or_default() += 1);
    }

    fn add(&mut self, other: &ChangeCounts) {
        (self.added, self.removed) = (self.added + other.added, self.removed + other.removed);
        other
            .by_column
            .iter()
            .for_each(|(column, count)| *self.by_column.entry(*column).or_default() += count);
    }
}

pub struct Listing {
    pub query: Query,
    pub found: Option<Found>,
    task: Option<Task<Found>>,
    worker: Worker,
    /// The last key that was asked about, and the nearest to it. A frame asks several times, and
    /// where few keys are listed each search takes all its [`PATIENCE`].
    nearest: Cell<Option<(KeyId, Option<KeyId>)>>,
}

impl Listing {
    pub fn new(query: Query, worker: Worker) -> Listing {
        let mut listing =
            Listing { query, found: None, task: None, worker, nearest: Cell::default() };
        listing.restart();
        listing
    }

    /// Starts again if the question has changed, and takes the answer if it has come.
    pub fn follow(&mut self, query: Query) {
        if !std::mem::replace(&mut self.query, query.clone()).is_same(&query) {
            self.restart();
        }
        self.collect();
    }

    fn restart(&mut self) {
        let (query, waits) = (self.query.clone(), self.worker.is_background());
        self.found = None;
        self.nearest.take();
        self.task = (!self.is_everything()).then(|| {
            self.worker.start(move |progress, deliver| {
                std::thread::sleep(if waits { SETTLE } else { Duration::ZERO });
                query.find_all(progress).into_iter().for_each(deliver);
            })
        });
        self.collect();
    }

    fn collect(&mut self) {
        if let Some(found) = self.task.as_ref().and_then(Task::take) {
            (self.found, self.task) = (Some(found), None);
            self.nearest.take();
        }
    }

    fn is_everything(&self) -> bool {
        self.query.scope == Scope::All && self.query.filters.is_empty()
    }

    /// How many keys are listed, once that is known.
    pub fn count(&self) -> Option<usize> {
        if self.is_everything() {
            Some(self.query.scene.table().key_count() as usize)
        } else {
            Some(self.found.as_ref()?.keys.len())
        }
    }

    /// The listed keys from `from` on, or back, itself included.
    pub fn walk(&self, from: KeyId, way: Way) -> Box<dyn Iterator<Item = KeyId> + '_> {
        let (order, from) = (&self.query.order, self.query.order.place(from));
        if let Some(Found { keys, .. }) = &self.found {
            let before = |place: u32| keys.partition_point(|key| order.place(*key) < place);
            return match way {
                Way::On => Box::new(keys[before(from)..].iter().copied()),
                Way::Back => Box::new(keys[..before(from.saturating_add(1))].iter().rev().copied()),
            };
        }
        let count = self.query.scene.table().key_count();
        let places: Box<dyn Iterator<Item = u32>> = match way {
            Way::On => Box::new(from..count),
            Way::Back => Box::new((0..count.min(from.saturating_add(1))).rev()),
        };
        let (began, mut cursor, is_free) = (Clock::now(), Cursor::default(), self.is_everything());
        let in_time = places
            .take_while(move |place| is_free || place % 32 != 0 || began.elapsed() < PATIENCE);
        let is_listed = move |key: &KeyId| {
            self.query.measure(*key, &mut cursor, &mut ChangeCounts::default()).is_some()
        };
        Box::new(in_time.map(|place| order.key(place)).filter(is_listed))
    }

    /// The first or the last of all keys, in the list's order.
    pub fn end(&self, way: Way) -> KeyId {
        let last = self.query.scene.table().key_count().saturating_sub(1);
        self.query.order.key(if way == Way::On { last } else { 0 })
    }

    /// The listed key that stands for `key`: itself, or else the next, or else the last.
    pub fn nearest(&self, key: KeyId) -> Option<KeyId> {
        if let Some((_, nearest)) = self.nearest.get().filter(|(asked, _)| *asked == key) {
            return nearest;
        }
        let nearest = self.walk(key, Way::On).next().or_else(|| self.walk(key, Way::Back).next());
        self.nearest.set(Some((key, nearest)));
        nearest
    }

    /// The keys that fill `height` lines with `current` among them, starting as near `top` as can
    /// be.
    pub fn page<T>(
        &self,
        top: KeyId,
        current: KeyId,
        height: usize,
        mut make: impl FnMut(KeyId) -> (T, usize),
    ) -> Vec<(KeyId, T)> {
        let (mut page, mut room) = (std::collections::VecDeque::new(), height);
        let mut add = |key: KeyId, way: Way, must_fit: bool| {
            let Some((item, lines)) =
                (room > 0).then(|| make(key)).filter(|(_, lines)| !must_fit || *lines <= room)
            else {
                return false;
            };
            room = room.saturating_sub(lines);
            if way == Way::On {
                page.push_back((key, item))
            } else {
                page.push_front((key, item))
            }
            true
        };
        add(current, Way::On, false);
        let others = |way| {
            self.walk(current, way)
                .filter(move |key| *key != current)
                .take(height)
                .collect::<Vec<_>>()
        };
        let (before, after) = (others(Way::Back), others(Way::On));
        let place = |key: KeyId| self.query.order.place(key);
        let above = before
            .iter()
            .take_while(|&&key| place(key) >= place(top) && add(key, Way::Back, true))
            .count();
        let _ = after.iter().all(|&key| add(key, Way::On, false));
        let _ = before[above..].iter().all(|&key| add(key, Way::Back, true));
        page.into()
    }
}

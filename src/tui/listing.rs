//! Which keys a view lists. The next few are found at once; all of them, in the background.

use std::sync::Arc;
use std::time::{Duration, Instant as Clock};

use memchr::memmem;

use super::keys::Way;
use super::scene::Scene;
use super::tasks::{Task, Worker};
use crate::merge::{Cursor, RunId};
use crate::query::{self, Condition, Size, When};
use crate::source::Progress;
use crate::table::{Day, Instant, KeyId, Version};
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
    Differing(Instant, Instant),
    /// Keys that have any version by the end of a day.
    Begun(Day),
    ChangedOn(Day),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    Key(String),
    Text(String),
    Value(Condition),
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
            && (self.scope, self.filters.len()) == (other.scope, other.filters.len())
            && (self.through == other.through
                || (self.scope == Scope::All && !self.filters.contains(&Filter::Changed)))
            && self.filters.iter().zip(&other.filters).all(same_filter)
    }

    /// The size of the key's rows in the list, if it is listed.
    pub fn measure(&self, key: KeyId, cursor: &mut Cursor) -> Option<Size> {
        let (table, one) = (self.scene.table(), Size { rows: 1, bytes: 0 });
        let holds = |filter: &Filter, row| match filter {
            Filter::Text(text) => memmem::find(table.rows.values(row), text.as_bytes()).is_some(),
            Filter::Value(condition) => condition.holds(table, row),
            _ => true,
        };
        let is_possible = |filter: &Filter| match filter {
            Filter::Key(text) => memmem::find(table.key(key).0, text.as_bytes()).is_some(),
            Filter::Among(keys, _) => keys.binary_search(&key).is_ok(),
            _ => table.index.rows(key).iter().any(|&row| holds(filter, row)),
        };
        if !self.filters.iter().all(is_possible) {
            return None;
        }
        let wants_changed = self.filters.contains(&Filter::Changed);
        if self.scope == Scope::All && !wants_changed {
            return Some(one);
        }
        let chain = self.scene.chain(key, self.through, cursor);
        let (zone, calendar) = (table.convention.zone, &self.scene.zipper().calendar);
        let mut edges = chain
            .iter()
            .flat_map(|version| [version.start, version.end])
            .filter(|edge| *edge != Instant::OPEN);
        let is_changed_by_run = edges.clone().any(|edge| calendar.run_at(edge) == self.through);
        let is_listed = match self.scope {
            _ if wants_changed && !is_changed_by_run => false,
            Scope::All => true,
            Scope::Merged => is_changed_by_run || !cursor.rows.arrivals_on(self.through).is_empty(),
            Scope::ChangedOn(day) => edges.any(|edge| zone.day(edge) == day),
            Scope::Begun(day) => chain.first().is_some_and(|first| first.start <= zone.end_of(day)),
            Scope::Differing(from, to) => {
                query::difference(table, chain, When::at(from), When::at(to)).is_some()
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
            for (key, size) in
                table.keys(batch).filter_map(|key| Some((key, self.measure(key, &mut cursor)?)))
            {
                found.keys.push(key);
                found.size.add(size);
            }
            Some(found)
        });
        parts.into_iter().try_fold(Found::default(), |mut all, part| {
            let mut part = part?;
            all.keys.append(&mut part.keys);
            all.size.add(part.size);
            Some(all)
        })
    }
}

#[derive(Debug, Default)]
pub struct Found {
    pub keys: Vec<KeyId>,
    pub size: Size,
}

pub struct Listing {
    pub query: Query,
    pub found: Option<Found>,
    task: Option<Task<Found>>,
    worker: Worker,
}

impl Listing {
    pub fn new(query: Query, worker: Worker) -> Listing {
        let mut listing = Listing { query, found: None, task: None, worker };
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
        if let Some(Found { keys, .. }) = &self.found {
            return match way {
                Way::On => {
                    Box::new(keys[keys.partition_point(|key| *key < from)..].iter().copied())
                }
                Way::Back => {
                    Box::new(keys[..keys.partition_point(|key| *key <= from)].iter().rev().copied())
                }
            };
        }
        let count = self.query.scene.table().key_count();
        let keys: Box<dyn Iterator<Item = u32>> = if way == Way::On {
            Box::new(from.0..count)
        } else {
            Box::new((0..count.min(from.0.saturating_add(1))).rev())
        };
        let (began, mut cursor, is_free) = (Clock::now(), Cursor::default(), self.is_everything());
        let in_time =
            keys.take_while(move |key| is_free || key % 32 != 0 || began.elapsed() < PATIENCE);
        Box::new(
            in_time.map(KeyId).filter(move |&key| self.query.measure(key, &mut cursor).is_some()),
        )
    }

    /// The listed key that stands for `key`: itself, or else the next, or else the last.
    pub fn nearest(&self, key: KeyId) -> Option<KeyId> {
        self.walk(key, Way::On).next().or_else(|| self.walk(key, Way::Back).next())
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
        let above =
            before.iter().take_while(|&&key| key >= top && add(key, Way::Back, true)).count();
        let _ = after.iter().all(|&key| add(key, Way::On, false));
        let _ = before[above..].iter().all(|&key| add(key, Way::Back, true));
        page.into()
    }
}

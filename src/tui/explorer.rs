//! The state of an open table: the view, the two clocks, the selection and the filters.

use std::path::PathBuf;
use std::sync::Arc;

use super::analysis::Analysis;
use super::key_page::KeyPage;
use super::keys::Way;
use super::listing::{Filter, Found, Listing, Query, Scope};
use super::scene::{Account, Scene};
use super::tasks::{Task, Worker};
use crate::commands::Dataset;
use crate::commands::job_form::FormLine;
use crate::merge::{Cursor, RunId};
use crate::query::{Condition, Operator, Order, SortBy, TableKind, Terms, When};
use crate::sql::Phase;
use crate::table::{Column, Day, Instant, KeyId, Table};
use crate::words::{Text, tui as say};

/// Up to this many rows, work is done at once, so that no frame is ever half ready.
const SMALL: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    #[default]
    Timeline,
    Merge,
    Snapshot,
    Check,
    Tables,
}

impl View {
    pub const ALL: [View; 5] =
        [View::Timeline, View::Merge, View::Snapshot, View::Check, View::Tables];

    pub fn name(self) -> Text {
        match self {
            View::Timeline => say::timeline(),
            View::Merge => say::merge(),
            View::Snapshot => say::snapshot(),
            View::Check => say::check(),
            View::Tables => say::tables(),
        }
    }
}

/// How far the slow merge has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walk {
    /// None before the first.
    pub phase: Option<Phase>,
    /// Frames until the rows come to rest.
    pub moving: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Page {
    Key,
    /// With the line under the cursor.
    Job(usize),
}

/// Where the user is looking. It carries across views, accounts and reloads.
#[derive(Clone, Debug, Default)]
pub struct ViewState {
    pub view: View,
    /// The last merged run's place in the calendar.
    pub step: usize,
    /// None while the slider follows the step.
    pub slider: Option<Instant>,
    pub pin: Option<Instant>,
    /// The part of the timeline that is shown; none for all of it.
    pub window: Option<(Instant, Instant)>,
    pub selected: KeyId,
    pub top: KeyId,
    /// In each view, the first of the columns that scroll.
    pub scrolled: [usize; View::ALL.len()],
    /// The one column that is being followed.
    pub chosen: Option<Column>,
    pub sort: SortBy,
    /// What lies over the view.
    pub page: Option<Page>,
    /// On a key's page, the change that was chosen, and where that left the slider.
    pub entry: Option<(Instant, usize)>,
    pub record_scroll: usize,
    pub filter: Option<Filter>,
    /// The line of the Check view, and which of its keys.
    pub check: (usize, usize),
    pub kind: usize,
    pub walk: Option<Walk>,
}

impl ViewState {
    pub fn is_on_key(&self) -> bool {
        self.page == Some(Page::Key)
    }

    pub fn first_column(&self) -> usize {
        self.scrolled[self.view as usize]
    }

    pub fn switch_to(&mut self, view: View) {
        (self.view, self.page) = (view, None);
    }
}

pub struct Search {
    pub text: String,
    pub way: Way,
    pub task: Option<Task<Found>>,
    pub found: Vec<KeyId>,
}

pub struct Explorer {
    pub scene: Arc<Scene>,
    pub state: ViewState,
    pub is_playing: bool,
    /// Whether the faults are kept back, for a learner to find.
    pub is_blindfolded: bool,
    pub analysis: Analysis,
    pub listing: Listing,
    /// The Tables view's slice, whose size is shown whichever kind is chosen.
    pub slice: Listing,
    pub search: Option<Search>,
    pub worker: Worker,
    pub key_page: Option<KeyPage>,
    /// The lines of the job's page.
    pub form: Vec<FormLine>,
    pub is_sample: bool,
    /// Whether the file that is being saved is the repair, and where that has been saved.
    pub is_saving_repair: bool,
    pub saved_as: Option<PathBuf>,
    order: Arc<Order>,
    pub sorting: Option<Task<Order>>,
    /// The column to slice by until the user picks another.
    slice_column: usize,
}

impl Explorer {
    pub fn new(data: Arc<Dataset>, is_sample: bool, worker: &Worker) -> Explorer {
        let is_small = data.table().index.row_count() <= SMALL;
        let calendar = &data.zipper.calendar;
        let last = if data.has_history() { calendar.merged } else { calendar.steps.len() };
        let state = ViewState {
            step: if is_sample { 0 } else { last.saturating_sub(1) },
            // The sample's key that changes on every day.
            selected: is_sample.then(|| data.find_key("004").ok()).flatten().unwrap_or_default(),
            ..ViewState::default()
        };
        let (slice_column, scene, worker) =
            (fewest_values(data.table()), Arc::new(Scene::plain(data)), worker.another(is_small));
        let order = Arc::<Order>::default();
        let listing = || {
            Listing::new(
                Query {
                    scene: scene.clone(),
                    through: RunId::LAST,
                    scope: Scope::All,
                    filters: Vec::new(),
                    order: order.clone(),
                },
                worker.another(false),
            )
        };
        let (listing, slice, analysis) =
            (listing(), listing(), Analysis::start(scene.clone(), &worker));
        let mut explorer = Explorer {
            form: scene.data.job_form(),
            key_page: None,
            is_sample,
            is_saving_repair: false,
            saved_as: None,
            order,
            sorting: None,
            scene,
            state,
            is_playing: false,
            is_blindfolded: false,
            analysis,
            listing,
            slice,
            search: None,
            worker,
            slice_column,
        };
        explorer.sort(SortBy::Key);
        explorer.catch_up();
        explorer
    }

    /// Looks at the same things as an explorer of the table before it was reloaded.
    pub fn take_view_of(&mut self, old: &Explorer) {
        let same_key = |key: KeyId| {
            if key.0 < old.table().key_count() {
                self.table().seek(old.table().key(key))
            } else {
                key
            }
        };

        let was_at_end = old.state.step + 1 == old.scene.zipper().calendar.merged;
        let step = if was_at_end {
            self.state.step
        } else {
            self.calendar().run_at(old.merged_until()).0.max(0) as usize
        };
        let filter =
            old.state.filter.clone().filter(|filter| {
                matches!(filter, Filter::Key(_) | Filter::Text(_) | Filter::Changed)
            });
        self.state = ViewState {
            step,
            filter,
            selected: same_key(old.state.selected),
            top: same_key(old.state.top),
            check: (0, 0),
            chosen: old
                .state
                .chosen
                .and_then(|column| self.table().schema.find(old.table().schema.name(column))),
            ..old.state.clone()
        };
        if self.state.sort != SortBy::Key {
            self.sort(self.state.sort);
        }
    }

    /// The list keeps its old order until the new one is ready.
    pub fn sort(&mut self, by: SortBy) {
        let (scene, worker) = (self.scene.clone(), self.worker.another(false));
        self.state.sort = by;
        self.sorting = Some(
            worker.start(move |_, deliver| deliver(Order::of(scene.zipper(), scene.lens(), by))),
        );
    }

    /// Whoever is at the top of the list stays at the top.
    fn collect_order(&mut self) {
        let Some(order) = self.sorting.as_ref().and_then(Task::take) else { return };
        if self.order.place(self.state.selected) == 0 {
            (self.state.selected, self.state.top) = (order.key(0), order.key(0));
        }
        self.sorting = None;
        if !order.is_the_indexs() || !self.order.is_the_indexs() {
            self.order = order.into();
        }
    }

    /// Goes to the top of the list, whichever key is there once it has been sorted.
    pub fn sort_from_top(&mut self, by: SortBy) {
        (self.state.selected, self.state.page) = (self.order.key(0), None);
        self.sort(by);
    }

    pub fn table(&self) -> &Table {
        self.scene.table()
    }

    pub fn show(&mut self, account: Account) {
        self.scene = Arc::new(Scene { data: self.scene.data.clone(), account });
        self.analysis = Analysis::start(self.scene.clone(), &self.worker);
        self.state.filter.take_if(|filter| matches!(filter, Filter::Among(..)));
        (self.state.check, self.saved_as) = ((0, 0), None);
    }

    pub fn blindfold(&mut self, is_on: bool) {
        self.is_blindfolded = is_on;
        self.show(Scene::plain(self.scene.data.clone()).account);
    }

    /// The key under the cursor: the selected one, or the nearest that the view lists.
    pub fn current(&self) -> Option<KeyId> {
        self.listing.nearest(self.state.selected)
    }

    pub fn kind(&self) -> TableKind {
        TableKind::ALL[self.state.kind]
    }

    /// The date that the Tables view is about: the slider's, as far as it has been merged.
    pub fn tables_day(&self) -> Day {
        self.zone().day(self.slider()).min(self.day_of(self.run()))
    }

    /// The slice that the selected key is in.
    pub fn slice_condition(&self) -> Option<Condition> {
        let (table, when) = (self.table(), When::at(self.zone().end_of(self.tables_day())));
        let attributes: Vec<Column> = table.schema.attributes().collect();
        let column = *attributes
            .get((self.slice_column + self.state.first_column()) % attributes.len().max(1))?;
        let key = KeyId(self.state.selected.0.min(table.key_count().checked_sub(1)?));
        let valid = self
            .scene
            .chain(key, self.run(), &mut Cursor::default())
            .iter()
            .find(|version| when.selects(table, version))
            .map(|version| version.row);
        Some(Condition {
            column,
            operator: Operator::Equal,
            value: table
                .rows
                .field(valid.unwrap_or(table.index.rows(key)[0]), column)
                .value()
                .map(String::from),
        })
    }

    /// Takes the results of background work, and asks again for whatever has changed.
    pub fn catch_up(&mut self) {
        self.analysis.collect(self.is_blindfolded);
        self.collect_order();
        let (state, day) = (&self.state, self.tables_day());
        let query = |scope, filters| Query {
            scene: self.scene.clone(),
            through: self.run(),
            scope,
            filters,
            order: self.order.clone(),
        };
        let slice = (state.view == View::Tables).then(|| {
            query(
                Scope::Valid(self.zone().end_of(day)),
                vec![Filter::Terms(
                    String::new(),
                    Terms {
                        conditions: Vec::from_iter(self.slice_condition()),
                        ..Terms::default()
                    },
                )],
            )
        });
        let scope = match (state.view, self.kind()) {
            (View::Timeline | View::Check, _) | (View::Tables, TableKind::Slice) => Scope::All,
            (View::Merge, _) => Scope::Merged,
            (View::Snapshot, _) => state.pin.map_or(Scope::Valid(self.slider()), |pin| {
                Scope::Differing(pin, self.slider(), state.chosen)
            }),
            (View::Tables, TableKind::Incremental) => Scope::ChangedOn(day),
            (View::Tables, TableKind::Zipper | TableKind::Journal) => Scope::Begun(day),
            (View::Tables, _) => Scope::Valid(self.zone().end_of(day)),
        };
        let (listed, slice) = (
            query(scope, state.filter.iter().cloned().collect()),
            slice.unwrap_or(query(Scope::All, Vec::new())),
        );
        self.listing.follow(listed);
        self.slice.follow(slice);
        self.follow_key();
    }
}

/// Which attribute has the fewest values, though more than one.
fn fewest_values(table: &Table) -> usize {
    let distinct = |column| {
        table
            .sample(40)
            .map(|key| table.rows.field(table.index.rows(key)[0], column).0)
            .collect::<foldhash::HashSet<_>>()
            .len()
    };
    table
        .schema
        .attributes()
        .take(32)
        .map(distinct)
        .enumerate()
        .min_by_key(|&(_, values)| (values < 2, values))
        .map_or(0, |(index, _)| index)
}

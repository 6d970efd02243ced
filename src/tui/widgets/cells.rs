//! Turns keys, rows and dates into the cells of a grid.

use ratatui::style::Style;

use super::Piece;
use super::grid::{Grid, GridRow};
use crate::table::{Column, Instant, KeyId, Origin, RowId, Table, Version};
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;
use crate::tui::theme::Theme;
use crate::words::{Text, common, visible};

/// More than any screen has room for.
const MOST_COLUMNS: usize = 48;

pub struct Cells<'a> {
    table: &'a Table,
    theme: Theme,
    columns: Vec<Column>,
    /// How many of them have been scrolled off.
    first: usize,
    /// Whether dates go without their year, and open ends by that word.
    is_brief: bool,
    current: Option<KeyId>,
}

impl<'a> Cells<'a> {
    pub fn new(explorer: &'a Explorer, theme: Theme, current: Option<KeyId>) -> Self {
        let table = explorer.table();
        let (first, columns) = (explorer.state.first_column(), table.schema.attributes().collect());
        Cells { table, theme, columns, first, is_brief: false, current }
            .leading(explorer.state.chosen)
    }

    /// Shortens dates if `is_narrow` and all the table's days are within a year.
    pub fn brief(self, explorer: &Explorer, is_narrow: bool) -> Self {
        let (first, end) = explorer.span();
        Cells { is_brief: is_narrow && end - first < 360 * Instant::DAY, ..self }
    }

    /// Puts some columns first, for a pane that has no room for all.
    pub fn leading(mut self, columns: impl IntoIterator<Item = Column>) -> Self {
        let leading: Vec<Column> = columns.into_iter().take(MOST_COLUMNS).collect();
        if !leading.is_empty() {
            self.columns.sort_by_cached_key(|column| {
                leading.iter().position(|own| own == column).unwrap_or(usize::MAX)
            });
        }
        self
    }

    pub fn unscrolled(self) -> Self {
        Cells { first: 0, ..self }
    }

    fn shown(&self) -> &[Column] {
        let scrolled = &self.columns[self.first.min(self.columns.len())..];
        &scrolled[..scrolled.len().min(MOST_COLUMNS)]
    }

    /// Whether a pane of this width may have no room for some column.
    pub fn is_crowded(&self, width: u16) -> bool {
        self.columns.len() * 12 + 36 > width.into()
    }

    pub fn current(&self) -> Option<KeyId> {
        self.current
    }

    pub fn head(&self, text: Text) -> Piece {
        (self.theme.say(text), Style::new())
    }

    fn names(&self, columns: &[Column]) -> Vec<Piece> {
        columns
            .iter()
            .map(|&column| {
                (visible::text(self.table.schema.name(column)).into_owned(), Style::new())
            })
            .collect()
    }

    /// A grid that is headed by the key and the values.
    pub fn grid(&self) -> Grid {
        let header = GridRow {
            left: self.names(&self.table.schema.key),
            middle: self.names(self.shown()),
            ..GridRow::default()
        };
        Grid { header, rows: Vec::new(), is_scrolled: self.first > 0, is_keyed: true }
    }

    /// A grid that is headed as the history is.
    pub fn history_grid(&self) -> Grid {
        let (mut grid, schema) = (self.grid(), &self.table.schema);
        let own = || self.names(&[schema.start_column(), schema.end_column()]);
        grid.header.right = if self.is_brief {
            vec![self.head(common::start()), self.head(common::end())]
        } else {
            own()
        };
        grid
    }

    pub fn key_label(&self, key: KeyId, width: usize) -> String {
        self.theme.key(self.table.key(key), width)
    }

    /// A row's values, with those that differ from `other`'s standing out.
    pub fn values(&self, row: RowId, other: Option<RowId>, style: Style) -> Vec<Piece> {
        let version = |row| Version::new(Instant::UNKNOWN, Instant::OPEN, row);
        self.values_of(&version(row), other.map(version).as_ref(), style)
    }

    pub fn values_of(
        &self,
        version: &Version,
        other: Option<&Version>,
        style: Style,
    ) -> Vec<Piece> {
        let (table, fields) = (self.table, self.table.values(version).collect::<Vec<_>>());
        let changed = other.into_iter().flat_map(|other| table.shown_changes(other, version));
        let changed: Vec<Column> = changed.map(|(column, ..)| column).collect();
        let is_pending = table.rows.origin(version.row) == Origin::Partition;
        let cell = |column: &Column| {
            let field = fields.get(column.0).copied().unwrap_or_default();
            let own = if field.is_null() { style.dim().italic() } else { style };
            // What the partitions do not supply is not known yet, which is not to be NULL.
            let is_unknown = is_pending && !table.schema.is_supplied(*column);
            let text =
                if is_unknown { "?".into() } else { self.theme.value(field.value().as_deref()) };
            (text, if changed.contains(column) { self.theme.changed() } else { own })
        };
        self.shown().iter().map(cell).collect()
    }

    /// A row under its key, which a click selects.
    pub fn row(&self, key: KeyId, row: RowId, other: Option<RowId>, style: Style) -> GridRow {
        let is_current = self.current == Some(key);
        let key_style = if is_current { self.theme.accent().bold() } else { style };
        GridRow {
            mark: (
                if is_current { self.theme.glyphs.cursor } else { "" }.into(),
                self.theme.accent(),
            ),
            left: self
                .table
                .key(key)
                .parts()
                .iter()
                .map(|part| (self.theme.value(part.as_deref()), key_style))
                .collect(),
            middle: self.values(row, other, style),
            target: Some(Target::Key(key)),
            ..GridRow::default()
        }
    }

    pub fn version(
        &self,
        key: KeyId,
        version: &Version,
        other: Option<RowId>,
        style: Style,
    ) -> GridRow {
        let other = other.map(|row| Version::new(version.start, version.end, row));
        let middle = self.values_of(version, other.as_ref(), style);
        GridRow {
            middle,
            right: self.dates(version, style),
            ..self.row(key, version.row, None, style)
        }
    }

    pub fn date(&self, instant: Instant) -> String {
        let instant = self.table.convention.zone.local(instant);
        let pattern = match (self.is_brief && !instant.is_backdated(), instant.is_midnight()) {
            (true, true) => "%m-%d",
            (true, false) if instant.0 % (60 * Instant::SECOND) == 0 => "%m-%d %H:%M",
            (true, false) => "%m-%d %H:%M:%S",
            (false, true) => "%Y-%m-%d",
            (false, false) => "%Y-%m-%d %H:%M:%S",
        };
        instant.date_time().format(pattern).to_string()
    }

    /// A version's start and end, as the table would write them.
    pub fn dates(&self, version: &Version, style: Style) -> Vec<Piece> {
        let convention = &self.table.convention;
        let end = match &convention.open_end {
            _ if !version.is_open() => (self.date(convention.written(version.end)), style),
            Some(marker) if !self.is_brief && !marker.is_empty() => {
                (self.theme.value(Some(marker)), style.patch(self.theme.open()))
            }
            _ => (self.theme.say(common::open()), style.patch(self.theme.open())),
        };
        vec![(self.date(version.start), style), end]
    }

    pub fn source(&self, row: RowId) -> Piece {
        (visible::text(&self.table.rows.place(row).to_string()).into_owned(), self.theme.faint())
    }
}

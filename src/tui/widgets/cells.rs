//! Turns keys, rows and dates into the cells of a grid.

use ratatui::style::Style;

use super::Piece;
use super::grid::{Grid, GridRow};
use crate::table::{Column, Instant, KeyId, RowId, Table, Version, record};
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
    is_scrolled: bool,
    /// Whether dates go without their year, and open ends by that word.
    is_brief: bool,
    current: Option<KeyId>,
}

impl<'a> Cells<'a> {
    pub fn new(explorer: &'a Explorer, theme: Theme, current: Option<KeyId>) -> Self {
        let table = explorer.table();
        let columns =
            table.schema.attributes().skip(explorer.state.column).take(MOST_COLUMNS).collect();
        Cells {
            table,
            theme,
            columns,
            is_scrolled: explorer.state.column > 0,
            is_brief: false,
            current,
        }
    }

    /// Shortens dates if `is_narrow` and all the table's days are within a year.
    pub fn brief(self, explorer: &Explorer, is_narrow: bool) -> Self {
        let (first, end) = explorer.span();
        Cells { is_brief: is_narrow && end - first < 360 * Instant::DAY, ..self }
    }

    /// Starts at a column, if one is given, wherever the user has scrolled to.
    pub fn starting_at(self, first: Option<Column>) -> Self {
        let Some(first) = first else { return self };
        let columns = self
            .table
            .schema
            .attributes()
            .filter(|column| *column >= first)
            .take(MOST_COLUMNS)
            .collect();
        Cells {
            columns,
            is_scrolled: self.table.schema.attributes().any(|column| column < first),
            ..self
        }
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
            middle: self.names(&self.columns),
            ..GridRow::default()
        };
        Grid { header, rows: Vec::new(), is_scrolled: self.is_scrolled }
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

    pub fn key_label(&self, key: KeyId) -> String {
        self.table
            .key(key)
            .parts()
            .iter()
            .map(|part| self.theme.value(part.as_deref()))
            .collect::<Vec<_>>()
            .join(",")
    }

    /// A row's values, with those that differ from `other`'s standing out.
    pub fn values(&self, row: RowId, other: Option<RowId>, style: Style) -> Vec<Piece> {
        let changed: Vec<Column> = other
            .into_iter()
            .flat_map(|other| self.table.changes(other, row))
            .map(|(column, ..)| column)
            .collect();
        let shown = record::fields(self.table.rows.values(row))
            .enumerate()
            .filter(|(column, _)| self.columns.binary_search(&Column(*column)).is_ok());
        let cell = |(column, field): (usize, record::Field)| {
            let own = if field.is_null() { style.dim().italic() } else { style };
            (
                self.theme.value(field.value().as_deref()),
                if changed.contains(&Column(column)) { self.theme.changed() } else { own },
            )
        };
        shown.map(cell).take(self.columns.len()).collect()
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
        GridRow { right: self.dates(version, style), ..self.row(key, version.row, other, style) }
    }

    pub fn date(&self, instant: Instant) -> String {
        let instant = self.table.convention.zone.local(instant);
        let pattern = match (self.is_brief && !instant.is_backdated(), instant.is_midnight()) {
            (true, true) => "%m-%d",
            (true, false) => "%m-%d %H:%M",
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

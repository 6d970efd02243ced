//! A key's chain as bars on a timeline. Open and closed differ in shape as well as colour.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::axis::Axis;
use super::{Canvas, row};
use crate::check::faults;
use crate::table::{Column, Instant, Table, Version};
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;
use crate::tui::theme::Theme;
use crate::words::visible;

/// Overlapping versions stack up to this many lines; any more share the last.
const MOST_TRACKS: usize = 3;

/// What is the same for every lane of a frame.
#[derive(Clone, Copy)]
pub struct Ruler<'a> {
    pub table: &'a Table,
    pub axis: Axis,
    /// Where the slider is drawn, and the instant that it asks about.
    pub needle: Option<(Instant, Instant)>,
    /// The end of the last merged day.
    pub merged: Instant,
    pub labels: Labels,
}

/// What the bars say.
#[derive(Clone, Copy)]
pub enum Labels {
    /// One column's value.
    Of(Column),
    /// The columns that changed, with their names, from this one on. Where none did, this one.
    Changes(Option<Column>),
}

pub struct Lane {
    pub chain: Vec<Version>,
    /// The versions that show an error, in order.
    pub faulty: Vec<Version>,
    /// Each version's line.
    tracks: Vec<u8>,
}

impl Lane {
    pub fn new(table: &Table, chain: Vec<Version>) -> Lane {
        let mut faulty = Vec::new();
        faults(table, &chain, |kind, version, other| {
            faulty.extend([version].into_iter().chain(other).filter(|_| kind.is_error()))
        });
        faulty.sort_unstable();
        Lane { faulty, ..Lane::plain(chain) }
    }

    /// A lane in which nothing is marked as a fault.
    pub fn plain(chain: Vec<Version>) -> Lane {
        let mut reached = [Instant::UNKNOWN; MOST_TRACKS];
        let mut place = |version: &Version| {
            // A row that is valid at no time would hide a real one, so it never has the first line.
            let mut free = (usize::from(version.is_empty() && chain.len() > 1)..MOST_TRACKS)
                .filter(|&track| reached[track] <= version.start.min(version.end));
            let track = free.next().unwrap_or(MOST_TRACKS - 1);
            reached[track] = reached[track].max(version.end).max(version.start + 1);
            track as u8
        };
        let tracks = chain.iter().map(&mut place).collect();
        Lane { chain, faulty: Vec::new(), tracks }
    }

    pub fn height(&self) -> usize {
        self.tracks.iter().max().map_or(1, |last| usize::from(*last) + 1)
    }

    /// `tint` takes the place of the usual colours.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect, ruler: Ruler, tint: Option<Style>) {
        let (theme, axis, width) = (canvas.theme, ruler.axis, i32::from(ruler.axis.width));
        let glyphs = theme.glyphs;
        for track in 0..self.height().min(area.height.into()) {
            let mut cells: Vec<(&'static str, Style)> = vec![(" ", Style::new()); width as usize];
            let mut labels = Vec::new();
            let (mut starts, mut reached) = (vec![0_u32; width as usize], None);
            for (index, version) in self
                .chain
                .iter()
                .enumerate()
                .filter(|(index, _)| usize::from(self.tracks[*index]) == track)
            {
                let (start, end) =
                    (axis.offset(version.start), axis.offset(version.end).min(width));
                let gap_from = reached.replace(end.max(start + 1)).filter(|_| track == 0);
                let mut put = |from: i32, to: i32, glyph, style| {
                    cells
                        .get_mut(from.max(0) as usize..to.clamp(0, width) as usize)
                        .unwrap_or_default()
                        .fill((glyph, style))
                };
                gap_from.into_iter().for_each(|from| put(from, start, glyphs.gap, theme.faint()));
                let is_faulty = self.faulty.binary_search(version).is_ok();
                let usual = if version.is_open() { theme.open() } else { theme.closed() };
                let style = tint.unwrap_or(if is_faulty { theme.fault() } else { usual });
                if version.is_empty() {
                    put(end, start, glyphs.inverted_bar, style);
                    put(start, start + 1, glyphs.bad, style);
                    continue;
                }
                if version.end <= axis.from || start >= width {
                    continue;
                }
                let is_marker = ruler.table.is_delete_marker(version);
                match (is_marker, version.is_open()) {
                    (true, _) => put(start, end, glyphs.gap, theme.faint()),
                    (_, true) => {
                        put(start, width, glyphs.open_bar, style);
                        put(
                            axis.offset(ruler.merged).max(start + 1),
                            width,
                            glyphs.unmerged_bar,
                            theme.faint(),
                        );
                        put(width - 1, width, glyphs.open, style);
                    }
                    (_, false) => {
                        put(start, end, glyphs.closed_bar, style);
                        put(
                            end - 1,
                            if version.end <= axis.to { end } else { 0 },
                            glyphs.close,
                            style,
                        );
                    }
                }
                let head = if start < 0 { glyphs.earlier } else { glyphs.start };
                put(
                    start.max(0),
                    start.max(0) + 1,
                    if is_marker { glyphs.close } else { head },
                    style,
                );
                starts.get_mut(start as usize).into_iter().for_each(|count| *count += 1);
                let room = end - start.max(0) - 3;
                if room >= 2 && !is_marker {
                    let is_asked =
                        ruler.needle.is_some_and(|(_, asked)| version.is_valid_at(asked));
                    labels.push((
                        start.max(0) + 2,
                        self.label(index, ruler, theme, room as usize),
                        if is_asked { theme.strong() } else { theme.faint() },
                    ));
                }
            }
            show_density(&mut cells, &starts, theme);
            if let Some(cell) = ruler
                .needle
                .and_then(|(at, _)| cells.get_mut(usize::try_from(axis.offset(at)).ok()?))
            {
                let crossings = [
                    (" ", glyphs.needle),
                    (glyphs.gap, glyphs.needle),
                    (glyphs.unmerged_bar, glyphs.needle),
                    (glyphs.closed_bar, glyphs.needle_on_closed),
                    (glyphs.open_bar, glyphs.needle_on_open),
                ];
                *cell = crossings
                    .iter()
                    .find(|(under, _)| *under == cell.0)
                    .map_or(*cell, |(_, crossing)| (crossing, theme.accent()));
            }
            let line = row(area, track);
            let from = |offset: i32| Rect {
                x: axis.x + offset as u16,
                width: axis.width - offset as u16,
                ..line
            };
            for (offset, (glyph, style)) in (0..).zip(cells) {
                if let Some(cell) = canvas.buffer.cell_mut((axis.x + offset, line.y)) {
                    cell.set_symbol(glyph).set_style(style);
                }
            }
            for (offset, label, style) in labels {
                canvas.write(from(offset), &label, Style::reset().patch(style));
            }
        }
    }

    /// The columns that changed with a version, as many as fit; for a first version, those that
    /// change next. A name is left out only if its value would have no room.
    fn label(&self, index: usize, ruler: Ruler, theme: Theme, room: usize) -> String {
        let (table, version) = (ruler.table, &self.chain[index]);
        let value = |column: Column| {
            theme.value(
                table.values(version).nth(column.0).and_then(|field| field.value()).as_deref(),
            )
        };
        let fitted = |value: String| {
            if value.width() <= room || room >= 6 {
                theme.clip(&value, room)
            } else {
                String::new()
            }
        };
        let first = match ruler.labels {
            Labels::Of(column) => return fitted(value(column)),
            Labels::Changes(first) => first,
        };
        let mut neighbours =
            self.chain[..index].iter().rev().take(4).chain(self.chain.get(index + 1));
        let neighbour = neighbours.find(|other| !table.same_tracked(other, version));
        let changed = neighbour.into_iter().flat_map(|other| table.shown_changes(other, version));
        let mut columns: Vec<Column> = changed
            .map(|(column, ..)| column)
            .filter(|column| Some(*column) >= first)
            .take(4)
            .collect();
        columns.extend(first.filter(|_| columns.is_empty()));
        let named = |column: &Column| {
            format!("{} {}", visible::text(table.schema.name(*column)), value(*column))
        };
        let longest_first = (1..=columns.len())
            .rev()
            .map(|count| columns[..count].iter().map(named).collect::<Vec<_>>().join(", "));
        let mut fitting = longest_first.filter(|label| label.width() <= room);
        fitting
            .next()
            .or_else(|| columns.first().map(|column| fitted(value(*column))))
            .unwrap_or_default()
    }
}

/// Where versions come too fast to be drawn one by one, shades the cells by how many start in each.
fn show_density(cells: &mut [(&'static str, Style)], starts: &[u32], theme: Theme) {
    for (at, (glyph, _)) in cells.iter_mut().enumerate() {
        let is_hemmed_in =
            at > 0 && starts[at - 1] > 0 && starts.get(at + 1).is_some_and(|next| *next > 0);
        *glyph = match starts[at] {
            0 => continue,
            1 if !is_hemmed_in => continue,
            1..=2 => theme.glyphs.dense[0],
            3..=7 => theme.glyphs.dense[1],
            _ => theme.glyphs.dense[2],
        };
    }
}

impl<'a> Ruler<'a> {
    /// For lanes in `area`, whose names take `gutter` columns.
    pub fn of(explorer: &'a Explorer, area: Rect, gutter: u16) -> Ruler<'a> {
        let ((from, to), table) = (explorer.window(), explorer.table());
        let x = (area.x + gutter.max(3) + 4).min(area.right());
        let all = Labels::Changes(table.schema.label_column(explorer.state.first_column()));
        Ruler {
            table,
            axis: Axis { from, to, x, width: area.right().saturating_sub(x + 1) },
            needle: Some((explorer.needle(), explorer.slider())),
            merged: explorer.merged_until() + 1,
            labels: explorer.state.chosen.map_or(all, Labels::Of),
        }
    }

    /// The dates above the lanes.
    pub fn draw(&self, canvas: &mut Canvas, line: Rect) {
        let (axis, theme) = (self.axis, canvas.theme);
        canvas.layout.axis = Some(axis);
        canvas.target(Rect { x: axis.x, width: axis.width, ..line }, Target::Slider(axis));
        let from = |offset: i32| Rect {
            x: axis.x + offset as u16,
            width: axis.width - offset as u16,
            ..line
        };
        if let Some(offset) = self
            .needle
            .map(|(at, _)| axis.offset(at))
            .filter(|offset| (0..axis.width.into()).contains(offset))
        {
            canvas.write(from(offset), theme.glyphs.needle, theme.accent());
        }
        for (offset, label) in axis
            .labels(self.table.convention.timed, self.table.convention.zone)
            .into_iter()
            .filter(|(offset, label)| *offset as usize + label.len() <= axis.width.into())
        {
            canvas.write(from(offset), &label, Style::reset().dim());
        }
    }
}

/// A chain's timeline as plain lines of text.
pub fn as_text(table: &Table, chain: &[Version], theme: Theme, width: u16) -> String {
    let edges = || {
        chain
            .iter()
            .flat_map(|version| [version.start, version.end])
            .filter(|edge| *edge != Instant::OPEN && !edge.is_backdated())
    };
    let (from, last) = edges().min().zip(edges().max()).unwrap_or((Instant(0), Instant(0)));
    let least = if table.convention.timed { Instant::SECOND } else { Instant::DAY };
    let axis = Axis { from, to: last + ((last - from) / 4).max(least), x: 0, width };
    let ruler = Ruler {
        table,
        axis,
        needle: None,
        merged: Instant::OPEN,
        labels: Labels::Changes(table.schema.label_column(0)),
    };
    let lane = Lane::new(table, chain.to_vec());
    let area = Rect::new(0, 0, width, lane.height() as u16 + 1);
    let mut buffer = Buffer::empty(area);
    let mut canvas = Canvas { buffer: &mut buffer, theme, layout: Default::default() };
    ruler.draw(&mut canvas, row(area, 0));
    lane.draw(&mut canvas, Rect { y: 1, height: area.height - 1, ..area }, ruler, None);
    text_of(&buffer)
}

/// A buffer's characters, a line for each of its lines.
pub fn text_of(buffer: &Buffer) -> String {
    let line = |cells: &[ratatui::buffer::Cell]| {
        let mut text = String::new();
        for (column, cell) in cells.iter().enumerate() {
            // The cell after a wide character belongs to it.
            text.extend((text.width() <= column).then(|| cell.symbol()));
        }
        format!("{}\n", text.trim_end())
    };
    buffer.content.chunks(usize::from(buffer.area.width.max(1))).map(line).collect()
}

//! The page of one key: a lane for each column that changed, its changes, and one whole version.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::versions;
use crate::query::{Entry, Turn};
use crate::table::record::Field;
use crate::table::{Column, Version};
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;
use crate::tui::key_page::KeyPage;
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::SHORT_NAME;
use crate::tui::widgets::lane::{Labels, Ruler};
use crate::tui::widgets::{Canvas, Piece, first_shown, row, wrap};
use crate::words::{Text, common, number, tui as say, visible};

/// A version that changes more columns than this has a line that counts the rest.
const LINES_PER_CHANGE: usize = 3;

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer, page: &KeyPage) {
    let foil_lines =
        page.pair.foil.as_ref().map_or(0, |foil| page.pair.own.height() + foil.height());
    let wanted = (page.lanes.len() + foil_lines) as u16 + 4;
    let [top, below] = Layout::vertical([
        Constraint::Length(wanted.min((area.height * 2 / 5).max(5))),
        Constraint::Fill(1),
    ])
    .areas(area);
    // Times and long names take room from the record, which wraps.
    let schema = &explorer.table().schema;
    let name = page.lanes.iter().map(|(column, _)| schema.name(*column).width()).max();
    let has_times = page.story.entries.iter().any(|entry| entry.at != entry.at.day().start());
    let wanted = name.unwrap_or(0).min(24) as u16 + if has_times { 41 } else { 32 };
    let list_width = wanted.clamp(below.width / 2, below.width - below.width / 3);
    let [left, right] =
        Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(below);
    lanes(canvas, top, explorer, page);
    let chosen = explorer.entry(page);
    changes(canvas, left, explorer, page, chosen);
    match page.story.entries.get(chosen) {
        Some(entry) => record(canvas, right, explorer, page, entry),
        None => {
            let inner = canvas.panel(right, &explorer.run_name(), &[]);
            canvas.centred(inner, say::not_yet_in_table(explorer.run_name()));
        }
    }
}

fn lanes(canvas: &mut Canvas, area: Rect, explorer: &Explorer, page: &KeyPage) {
    let (theme, table) = (canvas.theme, explorer.table());
    let title =
        Cells::new(explorer, theme, None).key_label(page.key(), usize::from(area.width) * 2 / 3);
    let remarks = versions::remarks(canvas, explorer, page.key(), page.story.chain.len());
    let inner = canvas.panel(area, &title, &remarks);
    let accounts =
        page.pair.foil.iter().zip(explorer.scene.foil()).flat_map(|(foil, (_, name))| {
            [
                (theme.say(explorer.scene.name()), None, &page.pair.own, None),
                (theme.say(name), None, foil, Some(theme.imagined())),
            ]
        });
    let columns = page.lanes.iter().map(|(column, lane)| {
        (visible::text(table.schema.name(*column)).into_owned(), Some(*column), lane, None)
    });
    let lanes: Vec<_> = accounts.chain(columns).collect();
    let widest = lanes
        .iter()
        .map(|(name, ..)| name.width())
        .max()
        .unwrap_or(0)
        .min(usize::from(inner.width) / 4) as u16;
    let ruler = Ruler::of(explorer, inner, widest);
    ruler.draw(canvas, row(inner, 0));
    let room = usize::from(inner.height).saturating_sub(2).max(1);
    let chosen = lanes
        .iter()
        .position(|(_, column, ..)| column.is_some() && *column == explorer.state.chosen);
    let (first, mut line, mut drawn) = (first_shown(chosen.unwrap_or(0), lanes.len(), room), 1, 0);
    for (index, (name, column, lane, tint)) in lanes.iter().enumerate().skip(first) {
        if line > room {
            break;
        }
        let style = if Some(index) == chosen { theme.selected() } else { tint.unwrap_or_default() };
        let name = visible::clip_middle(name, widest.into(), theme.glyphs.ellipsis);
        canvas.write(Rect { x: inner.x + 2, width: widest, ..row(inner, line) }, &name, style);
        let place = Rect { height: lane.height().min(room + 1 - line) as u16, ..row(inner, line) }
            .intersection(inner);
        lane.draw(
            canvas,
            place,
            Ruler { labels: column.map_or(ruler.labels, Labels::Of), ..ruler },
            *tint,
        );
        (line, drawn) = (line + lane.height(), drawn + 1);
    }
    canvas.more(area, first, lanes.len() - first - drawn);
    let changing =
        if page.lanes.iter().all(|(_, lane)| lane.chain.len() < 2) { 0 } else { page.lanes.len() };
    let steady = table
        .schema
        .attributes()
        .filter(|column| table.schema.is_shown(*column))
        .count()
        .saturating_sub(changing);
    if steady > 0 && line < inner.height.into() {
        canvas.write(
            row(inner, line),
            &format!("  {}", theme.say(say::never_changed(common::columns(steady)))),
            theme.faint(),
        );
    }
}

fn changes(canvas: &mut Canvas, area: Rect, explorer: &Explorer, page: &KeyPage, chosen: usize) {
    let (theme, entries) = (canvas.theme, &page.story.entries);
    let inner = canvas.panel(area, &theme.say(say::changes()), &[]);
    let (room, cells) = (
        usize::from(inner.height),
        Cells::new(explorer, theme, None).brief(explorer, area.width < 70),
    );
    let name_width = SHORT_NAME.max(usize::from(inner.width) / 4);
    let lines_of =
        |index: usize| what_happened(canvas, explorer, page, &entries[index], name_width);
    // The chosen change stays near the middle, with as many around it as have room.
    let (mut shown, mut used) = (std::collections::VecDeque::new(), 0);
    let mut fits = |index: usize, most: usize, is_before: bool| {
        let lines = lines_of(index);
        let has_room = used + lines.len() <= most || shown.is_empty();
        if has_room {
            used += lines.len();
            if is_before {
                shown.push_front((index, lines))
            } else {
                shown.push_back((index, lines))
            }
        }
        has_room
    };
    let earlier = (0..entries.len().min(chosen + 1))
        .rev()
        .take_while(|index| fits(*index, room.div_ceil(2) + 1, true))
        .count();
    let later = (chosen + 1..entries.len()).take_while(|index| fits(*index, room, false)).count();
    let first = (chosen + 1).min(entries.len()) - earlier;
    let first = first - (0..first).rev().take_while(|index| fits(*index, room, true)).count();
    let date_width =
        shown.iter().map(|(index, _)| cells.date(entries[*index].at).width()).max().unwrap_or(0);
    let mut line = 0;
    for (index, lines) in shown {
        let (entry, is_chosen) = (&entries[index], index == chosen);
        canvas.target(
            Rect { height: lines.len() as u16, ..row(inner, line) }.intersection(inner),
            Target::Entry(index),
        );
        for (own, pieces) in lines.iter().enumerate() {
            let mut place = row(inner, line);
            let date = visible::pad(
                &if own == 0 { cells.date(entry.at) } else { String::new() },
                date_width,
            );
            // What changed matters more than for how long.
            let lasted = format!(" {} ", theme.say(explorer.scene.data.lasted(entry)));
            let taken = date_width + 3 + pieces.iter().map(|(text, _)| text.width()).sum::<usize>();
            if own == 0 && taken + lasted.width() <= usize::from(place.width) {
                place = canvas.write_right(place, &[(lasted, theme.faint())]);
            }
            let is_marked = is_chosen && own == 0;
            let head = [
                (if is_marked { theme.glyphs.cursor } else { " " }.to_owned(), theme.accent()),
                (date, if is_marked { theme.selected() } else { Style::new() }),
                ("  ".into(), Style::new()),
            ];
            canvas.write_all(place, head.iter().chain(pieces));
            line += 1;
        }
    }
    canvas.more(area, first, entries.len().saturating_sub(chosen + 1 + later));
    canvas.layout.page = room;
}

/// A line for each column that an entry changes, the chosen column first.
fn what_happened(
    canvas: &Canvas,
    explorer: &Explorer,
    page: &KeyPage,
    entry: &Entry,
    name_width: usize,
) -> Vec<Vec<Piece>> {
    let (theme, table) = (canvas.theme, explorer.table());
    let mut changes = page.story.changes(table, entry);
    changes.sort_by_key(|(column, ..)| Some(*column) != explorer.state.chosen);
    let style = match entry.turn {
        Turn::Stray => theme.fault(),
        Turn::Deleted => theme.closed(),
        Turn::FirstSeen | Turn::Returned => theme.open(),
        Turn::Changed => theme.faint(),
    };
    let turn = explorer
        .scene
        .data
        .turn_in_words(&page.story, entry)
        .map(|words| vec![(theme.say(words), style)]);
    let shown = if changes.len() > LINES_PER_CHANGE { LINES_PER_CHANGE - 1 } else { changes.len() };
    let line = |(column, old, new): &(Column, Field, Field)| {
        let is_aside = explorer.state.chosen.is_some_and(|chosen| chosen != *column);
        let [old, new] = [old, new].map(|field| theme.value(field.value().as_deref()));
        let name = visible::text(table.schema.name(*column));
        vec![
            (
                format!("{} ", visible::clip_middle(&name, name_width, theme.glyphs.ellipsis)),
                theme.faint(),
            ),
            (
                format!("{} {} ", theme.clip(&old, 16), theme.glyphs.becomes),
                if is_aside { theme.faint() } else { Style::new() },
            ),
            (new, if is_aside { theme.faint() } else { theme.changed() }),
        ]
    };
    let more = (changes.len() > shown)
        .then(|| vec![canvas.faint(common::and_more(changes.len() - shown))]);
    turn.into_iter().chain(changes[..shown].iter().map(line)).chain(more).collect()
}

/// One field of a version, and what it is held against.
struct FieldLine {
    name: String,
    own: String,
    other: Option<String>,
    is_wrong: bool,
    is_key: bool,
}

fn record(canvas: &mut Canvas, area: Rect, explorer: &Explorer, page: &KeyPage, entry: &Entry) {
    let (theme, version) = (canvas.theme, &page.story.chain[entry.index]);
    let title = say::version_of(number(entry.index + 1), number(page.story.chain.len()));
    let expected = page.counterpart(version, explorer.slider());
    let foil = explorer.scene.foil().map(|(_, name)| name).filter(|_| page.pair.foil.is_some());
    let remark = foil
        .as_ref()
        .filter(|_| expected.is_none())
        .map(|name| (theme.say(say::not_in(name)), theme.fault()));
    let inner = canvas.panel(area, &theme.say(title), remark.as_slice());
    let mut fields = field_lines(
        canvas,
        explorer,
        version,
        entry.before.map(|before| &page.story.chain[before]),
        expected.as_ref(),
    );
    let is_beside = fields.iter().any(|field| field.is_wrong);
    if fields.len() > inner.height.into() {
        // The key is in the title already.
        fields.sort_by_key(|field| (!field.is_wrong, field.other.is_none(), field.is_key));
    }
    let name_width = fields
        .iter()
        .map(|field| field.name.width())
        .max()
        .unwrap_or(0)
        .min(usize::from(inner.width) * 2 / 5);
    let room = usize::from(inner.width).saturating_sub(name_width + 3);
    let width = if is_beside { room / 2 } else { room };
    let mut lines: Vec<Vec<Piece>> = Vec::new();
    let mut add = |name: &str, own: (&str, Style), other: Option<(&str, Style)>| {
        let [own_lines, other_lines] = [Some(own), other].map(|text| {
            text.map(|(text, _)| wrap(text, width.saturating_sub(1) as u16)).unwrap_or_default()
        });
        for index in 0..own_lines.len().max(other_lines.len()) {
            let name = visible::clip_middle(
                if index == 0 { name } else { "" },
                name_width,
                theme.glyphs.ellipsis,
            );
            let part =
                |lines: &[String]| visible::pad(lines.get(index).map_or("", String::as_str), width);
            let mut line = vec![
                (format!(" {}  ", visible::pad(&name, name_width)), theme.faint()),
                (part(&own_lines), own.1),
            ];
            line.extend(other.map(|(_, style)| (part(&other_lines), style)));
            lines.push(line);
        }
    };
    if let Some(foil) = foil.filter(|_| is_beside) {
        add(
            "",
            (&theme.say(explorer.scene.name()), theme.strong()),
            Some((&theme.say(foil), theme.imagined())),
        );
    }
    for FieldLine { name, own, other, is_wrong, .. } in &fields {
        match other {
            Some(other) if *is_wrong => add(
                name,
                (&format!("{} {own}", theme.glyphs.bad), theme.fault()),
                Some((other, theme.imagined())),
            ),
            Some(other) if !is_beside => {
                add(name, (own, theme.changed()), None);
                add("", (&theme.say(say::was(other)), theme.faint()), None);
            }
            _ => add(name, (own, Style::new()), None),
        }
    }
    let source = visible::text(&explorer.table().rows.place(version.row).to_string()).into_owned();
    let room = usize::from(inner.height);
    canvas.layout.most_scroll = lines.len().saturating_sub(room);
    let first = explorer.state.record_scroll.min(canvas.layout.most_scroll);
    lines
        .iter()
        .skip(first)
        .take(room)
        .enumerate()
        .for_each(|(index, line)| _ = canvas.write_all(row(inner, index), line));
    let rest = canvas.more(area, first, lines.len().saturating_sub(first + room));
    canvas.on_border(rest, &format!("{} {source}", theme.say(common::source())));
}

fn field_lines(
    canvas: &Canvas,
    explorer: &Explorer,
    version: &Version,
    before: Option<&Version>,
    expected: Option<&Version>,
) -> Vec<FieldLine> {
    let (theme, table) = (canvas.theme, explorer.table());
    // A page of a key is where a long value can be read to its end.
    let shown = |field: Field| {
        visible::cell(
            field.value().as_deref().map(|value| &value[..value.floor_char_boundary(4000)]),
            theme.glyphs.space,
        )
    };
    let named = |column: Column| visible::text(table.schema.name(column)).into_owned();
    let line = |(column, field): (Column, Field)| FieldLine {
        name: named(column),
        own: shown(field),
        other: None,
        is_wrong: false,
        is_key: table.schema.key.contains(&column),
    };
    let mut lines: Vec<FieldLine> =
        table.schema.columns().zip(table.values(version)).map(line).collect();
    for (column, old, _) in
        before.into_iter().flat_map(|before| table.shown_changes(before, version))
    {
        lines[column.0].other = Some(shown(old));
    }
    for (column, _, right) in
        expected.into_iter().flat_map(|expected| table.differing(version, expected))
    {
        (lines[column.0].other, lines[column.0].is_wrong) = (Some(shown(right)), true);
    }
    let cells = Cells::new(explorer, theme, None);
    let dates =
        |version: &Version| cells.dates(version, Style::new()).into_iter().map(|(text, _)| text);
    let names: [Text; 2] = [common::start(), common::end()];
    for ((name, own), right) in
        names.into_iter().zip(dates(version)).zip(dates(expected.unwrap_or(version)))
    {
        let is_wrong = own != right;
        lines.push(FieldLine {
            name: theme.say(name),
            own,
            other: is_wrong.then_some(right),
            is_wrong,
            is_key: false,
        });
    }
    lines
}

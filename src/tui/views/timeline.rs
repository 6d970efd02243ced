//! The Timeline: a lane per key, and below it the selected key's versions.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::versions;
use crate::check::agrees;
use crate::merge::Cursor;
use crate::query::{self, SortBy};
use crate::table::KeyId;
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;

use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::lane::{Lane, Ruler};
use crate::tui::widgets::{Canvas, header, row};
use crate::words::{common, number, tui as say};

/// A key's chain, and the other account's where the two differ.
pub struct Pair {
    pub own: Lane,
    pub foil: Option<Lane>,
}

impl Pair {
    pub fn of(explorer: &Explorer, key: KeyId) -> Pair {
        let (scene, run, mut cursor) = (&explorer.scene, explorer.run(), Cursor::default());
        let own = scene.chain(key, run, &mut cursor).to_vec();
        let is_known_sound = scene.mistakes().is_empty()
            && scene.is_stored()
            && explorer.analysis.audit.as_ref().is_some_and(|audit| !audit.get(key).0.has_error());
        let foil = scene
            .foil()
            .filter(|_| !is_known_sound)
            .map(|(lens, _)| scene.zipper().look(key, lens, run, &mut cursor));
        let foil = foil
            .filter(|foil| !agrees(scene.table(), &own, foil))
            .map(|foil| Lane::new(scene.table(), foil.to_vec()));
        Pair { own: Lane::new(scene.table(), own), foil }
    }

    fn height(&self) -> usize {
        self.own.height() + self.foil.as_ref().map_or(0, Lane::height)
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, table, current) = (canvas.theme, explorer.table(), explorer.current());
    let details = if area.height >= 13 { (area.height * 2 / 5).clamp(5, 13) } else { 0 };
    let page = super::page(
        canvas,
        explorer,
        current,
        usize::from(area.height - details).saturating_sub(3),
        |key| {
            let pair = Pair::of(explorer, key);
            let height = pair.height();
            (pair, height)
        },
    );
    // A short list leaves its room to the versions, though never so that stepping moves them.
    let is_whole = details > 0 && explorer.listing.count() == Some(page.len()) && !page.is_empty();
    let needed =
        page.iter().map(|(_, pair)| pair.height()).sum::<usize>().max(page.len() + 2) as u16 + 3;
    let [lanes, below] = Layout::vertical([
        Constraint::Length(if is_whole {
            needed.min(area.height - details)
        } else {
            area.height - details
        }),
        Constraint::Fill(1),
    ])
    .areas(area);

    let title = theme.say(explorer.listing.count().map_or_else(say::searching, common::keys));
    let inner = canvas.panel(lanes, &title, &header::narrowing(explorer, theme));
    let cells = Cells::new(explorer, theme, current);
    let foil_name = explorer.scene.foil().map(|(_, name)| theme.say(name)).unwrap_or_default();
    let most = usize::from(inner.width) / 4 + 2;
    let labels: Vec<String> = page.iter().map(|(key, _)| cells.key_label(*key, most)).collect();
    let widest = labels
        .iter()
        .map(|label| label.width())
        .max()
        .unwrap_or(0)
        .max(foil_name.width())
        .min(most) as u16;
    // In order of versions, each key has its count.
    let count = |pair: &Pair| {
        (explorer.state.sort == SortBy::Versions).then(|| number(pair.own.chain.len()))
    };
    let counted = page
        .iter()
        .filter_map(|(_, pair)| count(pair))
        .map(|count| count.len() as u16 + 1)
        .max()
        .unwrap_or(0);
    let ruler = Ruler::of(explorer, inner, widest + counted);
    let x = ruler.axis.x;
    ruler.draw(canvas, row(inner, 0));

    let mut line = 1;
    for ((key, pair), label) in page.iter().zip(&labels) {
        let lines = |from: usize, count: usize| {
            Rect { height: count as u16, ..row(inner, from) }
                .intersection(if from < inner.height.into() { inner } else { Rect::default() })
        };
        let gutter = |line: usize| Rect { x: inner.x + 2, width: widest, ..row(inner, line) };
        let is_faulty = !pair.own.faulty.is_empty()
            || (pair.foil.is_some() && !explorer.scene.is_repair())
            || versions::unreadable(explorer, *key).next().is_some();
        let style = match (Some(*key) == current, is_faulty, pair.own.chain.is_empty()) {
            (true, ..) => theme.selected(),
            (_, true, _) => theme.fault(),
            (.., true) => theme.faint(),
            _ => Style::new(),
        };
        canvas.write(
            row(inner, line),
            if Some(*key) == current { theme.glyphs.cursor } else { "" },
            theme.accent(),
        );
        canvas.write(gutter(line), label, style);
        canvas.write(
            Rect { x: x - 2, width: 1, ..row(inner, line) },
            if is_faulty { theme.glyphs.bad } else { "" },
            theme.fault(),
        );
        let beside = Rect { x: inner.x + 2 + widest, width: counted, ..row(inner, line) };
        canvas.write_right(beside, &[(count(pair).unwrap_or_default(), theme.accent())]);
        // A sound key can be drawn as if the chosen column were its only one.
        let of_column = explorer
            .state
            .chosen
            .filter(|_| !is_faulty && pair.foil.is_none())
            .map(|column| Lane::plain(query::of_column(table, &pair.own.chain, column)));
        of_column.as_ref().unwrap_or(&pair.own).draw(
            canvas,
            lines(line, pair.own.height()),
            ruler,
            None,
        );
        if let Some(foil) = &pair.foil {
            canvas.write(gutter(line + pair.own.height()), &foil_name, theme.imagined());
            foil.draw(
                canvas,
                lines(line + pair.own.height(), foil.height()),
                ruler,
                Some(theme.imagined()),
            );
        }
        canvas.target(lines(line, pair.height()), Target::Key(*key));
        line += pair.height();
    }

    match page.iter().find(|(key, _)| Some(*key) == current) {
        Some((key, pair)) => versions::draw(canvas, below, explorer, *key, pair),
        None => super::explain_emptiness(canvas, inner, explorer, say::no_rows()),
    }
}

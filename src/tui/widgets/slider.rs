//! The two clocks: how many days are merged, and the date slider with each day's activity and
//! faults.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::axis::Axis;
use super::{Canvas, Piece, moment, row};
use crate::merge::RunId;
use crate::query::TableKind;
use crate::table::Instant;
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;
use crate::words::{Text, common, number, tui as say, visible};

const LABEL: usize = 8;
const STEP_BAR: usize = 10;

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let theme = canvas.theme;
    let label = |canvas: &mut Canvas, line, text| {
        canvas.write(line, &visible::pad(&format!(" {}", theme.say(text)), LABEL), theme.faint())
    };
    let rest = label(canvas, row(area, 0), say::merged());
    step(canvas, rest, explorer);
    let rest = label(canvas, row(area, 1), say::as_of());
    slider(canvas, rest, explorer);
}

fn step(canvas: &mut Canvas, line: Rect, explorer: &Explorer) {
    let (theme, steps, done) = (canvas.theme, explorer.steps().len(), explorer.state.step + 1);
    if steps == 0 {
        canvas.write(line, &theme.say(say::no_days()), theme.faint());
        return;
    }
    let (cells, (from, to)) = (steps.min(STEP_BAR), explorer.span());
    let filled = (done * cells / steps).max(1);
    let bar = [
        (theme.glyphs.done.repeat(filled), theme.accent()),
        (theme.glyphs.gap.repeat(cells - filled), theme.faint()),
    ];
    let rest =
        canvas.button(line, &bar, Target::Steps(Axis { from, to, x: line.x, width: cells as u16 }));
    let calendar = &explorer.scene.zipper().calendar;
    let is_pending = explorer.scene.data.has_history() && explorer.state.step >= calendar.merged;
    let state =
        if explorer.is_playing { Some(say::playing()) } else { is_pending.then(say::pending) };
    let mut pieces = vec![
        (format!(" {}", explorer.run_name()), theme.strong()),
        (format!(" {}", theme.say(say::step_of(number(done), number(steps)))), theme.faint()),
    ];
    pieces.extend(state.map(|state| (format!(" {}", theme.say(state)), theme.changed())));
    let mut count = |sign: &str, count: u64, word: fn(String) -> Text, style: Style| {
        pieces.extend(
            (count > 0).then(|| (format!("  {sign}{}", theme.say(word(number(count)))), style)),
        );
    };
    match (&explorer.analysis.totals, &explorer.analysis.storage) {
        (Some(totals), _) if explorer.state.step >= calendar.base => {
            let day = totals.runs.cloned(explorer.run());
            count("+", day.new.into(), say::count_new, theme.open());
            count("~", day.changed.into(), say::count_changed, theme.changed().not_bold());
            count("-", day.deleted.into(), say::count_deleted, theme.closed());
            count("=", day.unchanged.into(), say::count_unchanged, theme.faint());
            // In a binlog, several rows for one key are nothing odd.
            let repeated =
                if explorer.scene.zipper().rules.order_by.is_some() { 0 } else { day.repeated };
            count("!", (repeated + day.left_out).into(), say::count_dropped, theme.fault());
        }
        (_, Some(storage)) => {
            let (opened, closed) = storage.activity(explorer.day_of(explorer.run()));
            count("+", opened, say::count_opened, theme.open());
            count("-", closed, say::count_closed, theme.closed());
        }
        _ => {}
    }
    canvas.write_all(rest, &pieces);
}

fn slider(canvas: &mut Canvas, line: Rect, explorer: &Explorer) {
    let (theme, (from, to), slider) = (canvas.theme, explorer.span(), explorer.slider());
    let pattern = if to - from < 360 * Instant::DAY { "%m-%d" } else { "%Y-%m" };
    let [first, last] = [from, to - 1]
        .map(|edge| explorer.zone().local(edge).date_time().format(pattern).to_string());
    let rows =
        valid_rows(explorer).map(common::rows).map(|rows| canvas.plain(rows)).unwrap_or_default();
    let answer: Piece = if explorer.is_unmerged(slider) {
        (theme.say(say::not_merged_yet()), theme.changed())
    } else {
        rows
    };
    // The room kept for the answer is fixed, so that the bar does not change length under the
    // mouse.
    let room = 17 + if explorer.table().convention.timed { 20 } else { 11 };
    let rest = canvas.write(line, &format!("{first} "), theme.faint());
    let axis = Axis {
        from,
        to,
        x: rest.x,
        width: rest.width.saturating_sub(room + last.width() as u16 + 1).max(rest.width.min(4)),
    };

    let activity = |run: RunId| {
        let day = explorer.day_of(run);
        explorer
            .analysis
            .storage
            .as_ref()
            .map_or(0, |storage| storage.activity(day).0.max(storage.activity(day).1))
    };
    let mut columns = vec![(0, false); axis.width.into()];
    for step in explorer.steps() {
        let (start, end) = (
            axis.offset(step.from).max(0),
            axis.offset(explorer.calendar().last_instant(step.run) + 1),
        );
        let covered = columns
            .get_mut(start as usize..end.max(start + 1).min(axis.width.into()) as usize)
            .unwrap_or_default();
        covered.iter_mut().for_each(|column| {
            *column = (
                column.0.max(activity(step.run)),
                column.1 || explorer.analysis.is_faulty(step.run),
            )
        });
    }
    // The first load dwarfs every other day, so it does not set the scale.
    let tallest =
        explorer.steps().iter().skip(1).map(|step| activity(step.run)).max().unwrap_or(0).max(1);
    let place = |instant: Instant| axis.offset(instant).clamp(0, i32::from(axis.width.max(1)) - 1);
    let bar = (0..).zip(columns).map(|(offset, (activity, is_faulty))| {
        let level = theme.glyphs.levels[(activity * 4).div_ceil(tallest).min(5) as usize];
        let is_merged = axis.edge(offset as u16) < explorer.merged_until();
        let (glyph, style) = match is_faulty {
            _ if offset == place(explorer.needle()) => {
                (theme.glyphs.handle, if is_faulty { theme.fault() } else { theme.accent() }.bold())
            }
            _ if explorer.state.pin.map(|pin| place(pin - Instant::DAY / 2)) == Some(offset) => {
                (theme.glyphs.pin, theme.changed())
            }
            true => (theme.glyphs.bad, theme.fault()),
            false => (level, if is_merged { theme.closed() } else { theme.faint() }),
        };
        (glyph.to_owned(), style)
    });
    let rest = canvas.button(rest, &bar.collect::<Vec<_>>(), Target::Slider(axis));
    let style =
        if explorer.state.slider.is_some() { theme.accent().bold() } else { theme.strong() };
    canvas.write_all(
        rest,
        &[
            (format!(" {last}"), theme.faint()),
            (format!("  {} ", moment(slider, explorer.zone())), style),
            answer,
        ],
    );
}

/// How many rows are valid at the slider, where the totals by day can say.
pub fn valid_rows(explorer: &Explorer) -> Option<u64> {
    let (slider, storage) = (explorer.slider(), explorer.analysis.storage.as_ref()?);
    // A later run of a what-if may rewrite the past, and the totals are of the end.
    let is_settled =
        explorer.scene.mistakes().is_empty() || explorer.state.step + 1 == explorer.steps().len();
    let is_in_range =
        slider == explorer.zone().end_of_its_day(slider) && slider >= explorer.span().0;
    storage
        .size(TableKind::Full, explorer.tables_day())
        .map(|size| size.rows)
        .filter(|_| is_settled && is_in_range)
}

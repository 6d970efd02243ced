//! The two clocks: how many days are merged, and the date slider with each day's activity and
//! faults.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::axis::Axis;
use super::{Canvas, Piece, moment, row};
use crate::merge::{RunId, Step};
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
    let rest = canvas.write_right(rest, &answer(canvas, explorer));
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
    let never_ran = explorer.never_ran(explorer.run());
    let state =
        if explorer.is_playing { Some(say::playing()) } else { is_pending.then(say::pending) };
    let mut pieces = vec![
        (format!(" {}", explorer.run_name()), theme.strong()),
        (format!(" {}", theme.say(say::step_of(number(done), number(steps)))), theme.faint()),
    ];
    pieces.extend(state.map(|state| (format!(" {}", theme.say(state)), theme.changed())));
    pieces.extend(never_ran.then(|| {
        (format!(" {} {}", theme.glyphs.bad, theme.say(say::never_ran())), theme.fault())
    }));
    let mut count = |sign: &str, count: u64, word: fn(String) -> Text, style: Style| {
        pieces.extend(
            (count > 0).then(|| (format!("  {sign}{}", theme.say(word(number(count)))), style)),
        );
    };
    match (&explorer.analysis.totals, &explorer.analysis.storage) {
        _ if never_ran => {}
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
        _ if let Some((opened, closed)) = explorer.activity(explorer.run()) => {
            count("+", opened, say::count_opened, theme.open());
            count("-", closed, say::count_closed, theme.closed());
        }
        _ => {}
    }
    // A count that would be cut is better left out.
    while pieces.len() > 2
        && pieces.iter().map(|(text, _)| text.width()).sum::<usize>() > rest.width.into()
    {
        pieces.remove(if pieces[1].0.starts_with(" (") || pieces[1].0.starts_with(" （") {
            1
        } else {
            pieces.len() - 1
        });
    }
    canvas.write_all(rest, &pieces);
}

/// The slider's date, and how many rows are valid then.
fn answer(canvas: &Canvas, explorer: &Explorer) -> [Piece; 3] {
    let (theme, slider) = (canvas.theme, explorer.slider());
    let rows = valid_rows(explorer).map(common::rows).unwrap_or_default();
    let (rows, style) = if explorer.is_unmerged(slider) {
        (say::not_merged_yet(), theme.changed())
    } else {
        (rows, Style::new())
    };
    let date = if explorer.state.slider.is_some() { theme.accent().bold() } else { theme.strong() };
    [
        (format!(" {} ", theme.glyphs.handle), theme.accent()),
        (moment(slider, explorer.zone()), date),
        (format!(" {} ", theme.say(rows)), style),
    ]
}

fn slider(canvas: &mut Canvas, line: Rect, explorer: &Explorer) {
    let (theme, (from, to)) = (canvas.theme, explorer.span());
    let pattern = if to - from < 360 * Instant::DAY { "%m-%d" } else { "%Y-%m" };
    let [first, last] = [from, to - 1]
        .map(|edge| explorer.zone().local(edge).date_time().format(pattern).to_string());
    // Under a timeline it has that axis, and elsewhere its own, with a date at each end.
    let axis = canvas.layout.axis.unwrap_or_else(|| {
        let rest = canvas.write(line, &format!("{first} "), theme.faint());
        let rest = canvas.write_right(rest, &[(format!(" {last} "), theme.faint())]);
        Axis { from, to, x: rest.x, width: rest.width }
    });

    let activity =
        |run: RunId| explorer.activity(run).map_or(0, |(opened, closed)| opened.max(closed));
    let mut columns = vec![(0, false); axis.width.into()];
    let is_shown = |step: &&Step| {
        step.from < axis.to && explorer.calendar().last_instant(step.run) >= axis.from
    };
    for step in explorer.steps().iter().filter(is_shown) {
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
    canvas.button(
        Rect { x: axis.x, width: axis.width, ..line },
        &bar.collect::<Vec<_>>(),
        Target::Slider(axis),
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

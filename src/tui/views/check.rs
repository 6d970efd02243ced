//! The Check view: the causes, a line per day, and the keys behind whichever is chosen.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;

use super::timeline::Pair;
use super::{evidence, versions};
use crate::commands::causes as words;
use crate::merge::RunId;
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;
use crate::tui::navigate::CheckLine;
use crate::tui::theme::Theme;
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::{Grid, GridRow};
use crate::tui::widgets::{Canvas, Piece, first_shown, row};
use crate::words::{Text, common, number, tui as say};

/// Room for a day, its three counts and a short verdict.
const DAYS_WIDTH: u16 = 62;

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (lines, causes) = (explorer.check_lines(), explorer.analysis.causes().len());
    let height = if causes == 0 { 2 } else { (causes as u16).min((area.height / 5).max(2)) } + 2;
    let [top, below] =
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
    draw_causes(canvas, top, explorer);
    let (below, rows) = draw_evidence(canvas, below, explorer);
    let keys_width =
        if causes == 0 { 0 } else { below.width.saturating_sub(DAYS_WIDTH).clamp(16, 50) };
    let [left, right] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(keys_width)]).areas(below);
    draw_days(canvas, left, explorer, &lines, causes);
    draw_keys(canvas, right, explorer);
    if let Some(&key) =
        explorer.check_keys().get(explorer.state.check.1).filter(|_| rows.height >= 5)
    {
        versions::draw(canvas, rows, explorer, key, &Pair::of(explorer, key));
    }
    canvas.layout.page = usize::from(left.height).saturating_sub(3);
}

/// Draws what there is to say of the chosen cause. Returns the room that is left for the days, and
/// for the chosen key's rows.
fn draw_evidence(canvas: &mut Canvas, area: Rect, explorer: &Explorer) -> (Rect, Rect) {
    let Some(cause) = explorer.analysis.causes().get(explorer.state.check.0) else {
        return (area, Rect::default());
    };
    let is_wide = area.width >= 150;
    let [days, own] = Layout::horizontal([Constraint::Length(84), Constraint::Fill(1)]).areas(area);
    let own = if is_wide { own } else { area };
    let lines = evidence::lines(explorer, cause, canvas.theme, own.width);
    let height = (lines.len() as u16 + 2).min(own.height / 2);
    let [top, rest] =
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(own);
    evidence::draw(canvas, top, cause, &lines);
    match is_wide {
        true => (days, rest),
        false if rest.height >= 16 => Layout::vertical([Constraint::Fill(1); 2]).areas(rest).into(),
        false => (rest, Rect::default()),
    }
}

fn draw_causes(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, data, causes, cursor) =
        (canvas.theme, &explorer.scene.data, explorer.analysis.causes(), explorer.state.check.0);
    let title = if causes.is_empty() { say::causes_title() } else { common::causes(causes.len()) };
    let inner = canvas.panel(area, &theme.say(title), &[]);
    let Some(audit) =
        explorer.analysis.audit.as_ref().filter(|_| explorer.analysis.causes.is_some())
    else {
        return canvas.centred(
            inner,
            if explorer.is_blindfolded { say::not_in_the_drill() } else { say::checking() },
        );
    };
    if causes.is_empty() {
        let verdict = match audit.faulty.len() {
            0 if explorer.scene.is_repair() => (
                format!(" {} {}", theme.glyphs.pin, theme.say(say::preview_banner())),
                theme.imagined(),
            ),
            0 if !data.is_verified().unwrap_or(false) => {
                (format!(" ? {}", theme.say(say::not_verified())), theme.changed())
            }
            0 => (format!(" {} {}", theme.glyphs.good, theme.say(say::no_faults())), theme.open()),
            faulty => (
                format!(" {} {}", theme.glyphs.bad, theme.say(common::keys(faulty))),
                theme.fault(),
            ),
        };
        canvas.write_all(row(inner, 0), [&verdict]);
        canvas.write(
            row(inner, 1),
            &format!("   {}", theme.say(Text::join(data.coverage(), " "))),
            theme.faint(),
        );
    }
    let room = usize::from(inner.height).max(1);
    let first = first_shown(cursor.min(causes.len()), causes.len(), room);
    for (index, cause) in causes.iter().enumerate().skip(first).take(room) {
        let (line, is_chosen) = (index - first, index == cursor);
        let mark =
            (format!("{} ", if is_chosen { theme.glyphs.cursor } else { " " }), theme.accent());
        canvas.write_all(
            row(inner, line),
            &[
                mark,
                (
                    theme.say(data.statement(cause)),
                    if is_chosen { theme.fault().bold() } else { theme.fault() },
                ),
            ],
        );
        canvas.target(row(inner, line), Target::CheckLine(index));
    }
    canvas.more(area, first, causes.len().saturating_sub(first + room));
}

fn draw_days(
    canvas: &mut Canvas,
    area: Rect,
    explorer: &Explorer,
    lines: &[CheckLine],
    causes: usize,
) {
    let (theme, cursor) = (canvas.theme, explorer.state.check.0);
    let inner = canvas.panel(
        area,
        &theme.say((if explorer.calendar().is_hourly() { common::runs } else { common::days })(
            lines.len() - causes,
        )),
        &[canvas.faint(say::found_of_expected())],
    );
    let heads =
        [say::day(), say::input(), say::opened(), say::closed()].map(|head| canvas.plain(head));
    let mut grid = Grid {
        header: GridRow {
            left: heads.into(),
            middle: vec![canvas.plain(say::verdict())],
            ..GridRow::default()
        },
        ..Grid::default()
    };
    // While a cause is chosen, the days keep its own in view.
    let cause_day = explorer.analysis.causes().get(cursor).and_then(|cause| cause.date);
    let focus = lines
        .iter()
        .position(|line| Some(*line) == cause_day.map(CheckLine::Run))
        .unwrap_or(cursor)
        .saturating_sub(causes);
    let room = usize::from(inner.height).saturating_sub(1);
    for (index, line) in lines
        .iter()
        .enumerate()
        .skip(causes + first_shown(focus, lines.len() - causes, room))
        .take(room)
    {
        let calendar = explorer.calendar();
        let (run, name) = match *line {
            CheckLine::Run(run) => (run, calendar.name(run)),
            CheckLine::Missing(date) => (RunId::LAST, calendar.name_of(date)),
            CheckLine::Cause(_) => continue,
        };
        let (has_partition, is_chosen) =
            (explorer.scene.zipper().calendar.has_partition(run), index == cursor);
        let expected = explorer
            .analysis
            .expected
            .as_ref()
            .filter(|_| has_partition)
            .map(|totals| totals.runs.cloned(run));
        let found = explorer
            .activity(run)
            .filter(|_| calendar.step(run).is_some() && !is_pending(explorer, run));
        let counts =
            found.zip(expected.map(|totals| (u64::from(totals.opened), u64::from(totals.closed))));
        let count =
            |found: Option<u64>, expected: Option<u32>| match (found, expected.map(u64::from)) {
                (Some(found), Some(expected)) => (
                    format!("{}/{}", number(found), number(expected)),
                    if found == expected { Style::new() } else { theme.changed() },
                ),
                (Some(found), None) => (number(found), theme.faint()),
                (None, expected) => {
                    (format!("-/{}", expected.map(number).unwrap_or_default()), theme.faint())
                }
            };
        let left = vec![
            (name, if is_chosen { theme.selected() } else { Style::new() }),
            (expected.map_or("-".into(), |totals| number(totals.rows)), Style::new()),
            count(found.map(|found| found.0), expected.map(|totals| totals.opened)),
            count(found.map(|found| found.1), expected.map(|totals| totals.closed)),
        ];
        let mark = (if is_chosen { theme.glyphs.cursor } else { "" }.into(), theme.accent());
        let verdict = match why_counts_differ(explorer, run, counts) {
            Some(why) => (format!("{} {}", theme.glyphs.good, theme.say(why)), theme.faint()),
            None => verdict(explorer, run, theme),
        };
        grid.rows.push(GridRow {
            mark,
            left,
            middle: vec![verdict],
            target: Some(Target::CheckLine(index)),
            ..GridRow::default()
        });
    }
    grid.draw(canvas, inner);
}

type Counts = (u64, u64);

/// For a run that is not at fault, why the rows that were found are not as many as expected.
fn why_counts_differ(
    explorer: &Explorer,
    run: RunId,
    counts: Option<(Counts, Counts)>,
) -> Option<Text> {
    let (found, expected) = counts
        .filter(|(found, expected)| found != expected && !explorer.analysis.is_faulty(run))?;
    let dates = explorer.analysis.causes.as_ref()?.iter().filter_map(|cause| cause.date);
    Some(match dates.min_by_key(|date| (*date > run, (run.0 - date.0).abs())) {
        Some(date) => say::knock_on(explorer.calendar().name(date)),
        None if found > expected => say::only_repeats(),
        None => say::same_story(),
    })
}

fn is_pending(explorer: &Explorer, run: RunId) -> bool {
    explorer.scene.is_stored() && Some(run) > explorer.scene.zipper().calendar.last_merged()
}

fn verdict(explorer: &Explorer, run: RunId, theme: Theme) -> Piece {
    let (calendar, analysis) = (&explorer.scene.zipper().calendar, &explorer.analysis);
    let cause = analysis.causes().iter().find(|cause| cause.date == Some(run));
    let (text, style) = match (cause, &analysis.audit) {
        (Some(cause), _) => {
            return (
                format!("{} {}", theme.glyphs.bad, theme.say(words::short_name(cause.kind))),
                theme.fault(),
            );
        }
        (_, Some(audit)) if analysis.is_faulty(run) => {
            return (
                format!(
                    "{} {}",
                    theme.glyphs.bad,
                    theme.say(common::keys(audit.by_run.cloned(run)))
                ),
                theme.fault(),
            );
        }
        _ if !calendar.has_partition(run)
            && calendar.has_partitions()
            && run >= calendar.first_replayed() =>
        {
            (say::no_partition(), theme.changed())
        }
        _ if !calendar.has_partition(run) => (say::not_verified(), theme.faint()),
        _ if is_pending(explorer, run) => (say::pending(), theme.faint()),
        _ if analysis.causes.is_none() => return (theme.glyphs.ellipsis.into(), theme.faint()),
        _ => return (theme.glyphs.good.into(), theme.open()),
    };
    (theme.say(text), style)
}

fn draw_keys(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, keys, cursor) = (canvas.theme, explorer.check_keys(), explorer.state.check.1);
    let inner = canvas.panel(area, &theme.say(common::keys(keys.len())), &[]);
    let (cells, first) =
        (Cells::new(explorer, theme, None), first_shown(cursor, keys.len(), inner.height.into()));
    for (index, &key) in keys.iter().enumerate().skip(first).take(inner.height.into()) {
        let kinds =
            explorer.analysis.audit.as_ref().map(|audit| audit.get(key).0).unwrap_or_default();
        let finding = kinds
            .iter()
            .find(|kind| kind.is_error())
            .filter(|_| inner.width > 28)
            .map(words::meaning)
            .unwrap_or_default();
        let label = (
            cells.key_label(key, usize::from(inner.width).saturating_sub(2).min(28)),
            if index == cursor { theme.selected() } else { Style::new() },
        );
        canvas.button(
            row(inner, index - first),
            &[
                (" ".into(), Style::new()),
                label,
                (format!(" {}", theme.say(finding)), theme.faint()),
            ],
            Target::CheckKey(index),
        );
    }
}

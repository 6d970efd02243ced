//! On a table of a few keys, says in words what each step did.

use ratatui::layout::Rect;

use crate::merge::RunId;
use crate::query::{Fate, KeyMerge};
use crate::table::KeyId;
use crate::tui::explorer::Explorer;
use crate::tui::widgets::{Canvas, row, wrap};
use crate::words::{Text, check, common, tui as say};

/// Writes at the foot of `area`, the latest step last.
pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, step) = (canvas.theme, explorer.state.step);
    let next = explorer
        .steps()
        .get(step + 1)
        .map_or_else(say::all_merged, |next| say::merge_next(explorer.calendar().name(next.run)));
    let steps = (0..=step).map(|own| {
        (
            what_it_did(explorer, RunId::at(own)),
            if own == step { theme.strong() } else { theme.faint() },
        )
    });
    let wrapped = |(text, style)| {
        wrap(&theme.say(text), area.width.saturating_sub(3))
            .into_iter()
            .map(move |line| (format!("  {line}"), style))
    };
    let lines: Vec<_> = steps.chain([(next, theme.accent())]).flat_map(wrapped).collect();
    for (line, piece) in (0..usize::from(area.height)).rev().zip(lines.iter().rev()) {
        canvas.write_all(row(area, line), [piece]);
    }
}

fn what_it_did(explorer: &Explorer, run: RunId) -> Text {
    let (scene, table) = (&explorer.scene, explorer.table());
    let fate = |key: KeyId| {
        KeyMerge::of(scene.zipper(), key, scene.lens_for(key), scene.plan(), run)
            .rows
            .last()
            .map(|(_, fate)| *fate)
    };
    let keys_with = |wanted: Fate, words: fn(Text) -> Text| {
        let keys = (0..table.key_count()).map(KeyId).filter(|key| fate(*key) == Some(wanted));
        let labels: Vec<Text> = keys.map(|key| Text::plain(table.key(key).label())).collect();
        (!labels.is_empty()).then(|| words(Text::join(labels, common::comma())))
    };
    let parts = [
        keys_with(Fate::Changed, say::told_changed),
        keys_with(Fate::New, say::told_new),
        keys_with(Fate::NotRun, say::told_not_run),
    ];
    Text::join(
        [
            Text::plain(explorer.calendar().name(run)),
            Text::join(parts.into_iter().flatten(), check::semicolon()),
        ],
        "  ",
    )
}

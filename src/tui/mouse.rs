//! The mouse, which acts on where things were last drawn.

use crossterm::event::{KeyCode, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::app::App;
use super::draw::Target;
use super::explorer::Page;
use super::keys::{Action, Way};
use super::overlay::Overlay;

impl App {
    pub fn point(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        let under = self
            .layout
            .targets
            .iter()
            .rfind(|(area, _)| area.contains(position))
            .map(|(_, target)| *target);
        let wheel = |way| {
            if matches!(under, Some(Target::Slider(_))) {
                Action::Slide(way)
            } else {
                Action::Line(way)
            }
        };
        let target = match (mouse.kind, &mut self.overlay) {
            (MouseEventKind::ScrollDown, Some(_)) => return self.press(KeyCode::Down.into()),
            (MouseEventKind::ScrollUp, Some(_)) => return self.press(KeyCode::Up.into()),
            (MouseEventKind::Down(MouseButton::Left), Some(overlay)) => {
                let (Overlay::Menu { cursor, .. }, Some(Target::Item(index))) = (overlay, under)
                else {
                    return self.overlay = None;
                };
                *cursor = index;
                return self.press(KeyCode::Enter.into());
            }
            (_, Some(_)) => return,
            (MouseEventKind::ScrollDown, _) => return self.act(wheel(Way::On)),
            (MouseEventKind::ScrollUp, _) => return self.act(wheel(Way::Back)),
            (MouseEventKind::ScrollRight, _) => return self.act(Action::Columns(Way::On)),
            (MouseEventKind::ScrollLeft, _) => return self.act(Action::Columns(Way::Back)),
            (MouseEventKind::Down(MouseButton::Left), _) => {
                self.layout.held =
                    under.filter(|target| matches!(target, Target::Slider(_) | Target::Steps(_)));
                under
            }
            // A drag keeps its slider, wherever the pointer strays.
            (MouseEventKind::Drag(MouseButton::Left), _) => self.layout.held,
            _ => return,
        };
        if let Some(Target::Action(action)) = target {
            return self.act(action);
        }
        let (Some(target), Some(explorer)) = (target, &mut self.explorer) else { return };
        (self.notice, explorer.is_playing) = (None, false);
        match target {
            Target::Key(key) => explorer.state.selected = key,
            Target::Slider(axis) => explorer.slide_to(axis.instant(mouse.column)),
            Target::Steps(axis) => {
                explorer.step_to_run(explorer.calendar().run_at(axis.instant(mouse.column)))
            }
            Target::CheckLine(line) => explorer.state.check = (line, 0),
            Target::CheckKey(key) => explorer.state.check.1 = key,
            Target::Entry(entry) => explorer.choose_entry(entry),
            Target::JobLine(line) => explorer.state.page = Some(Page::Job(line)),
            Target::Kind(kind) => explorer.state.kind = kind,
            Target::Action(_) | Target::Item(_) => {}
        }
    }
}

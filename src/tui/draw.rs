//! Draws a frame from the state, and records where things are for the mouse.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout as Split, Rect};

use super::app::App;
use super::explorer::{Page, View};
use super::keys::Action;
use super::views;
use super::widgets::axis::Axis;
use super::widgets::{Canvas, footer, header, lesson, overlays, slider};
use crate::table::KeyId;
use crate::words::tui as say;

const SMALLEST: (u16, u16) = (40, 10);

/// What a click lands on.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    Action(Action),
    Key(KeyId),
    Slider(Axis),
    Steps(Axis),
    CheckLine(usize),
    CheckKey(usize),
    Kind(usize),
    Entry(usize),
    JobLine(usize),
    Item(usize),
}

#[derive(Debug, Default)]
pub struct Layout {
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Target)>,
    /// The slider that is being dragged.
    pub held: Option<Target>,
    /// How many keys were on screen, and the first of them.
    pub page: usize,
    pub top: Option<KeyId>,
    /// The timeline's axis, if one is on screen, with which the slider lines up.
    pub axis: Option<Axis>,
    /// How far the help, or a key's record, can scroll.
    pub most_scroll: usize,
}

impl App {
    pub fn draw(&mut self, frame: &mut Frame) {
        let area = frame.area();
        let mut canvas = Canvas {
            buffer: frame.buffer_mut(),
            theme: self.theme,
            layout: Layout { held: self.layout.held, ..Layout::default() },
        };
        let cursor = self.paint(&mut canvas, area);
        self.layout = canvas.layout;
        cursor.into_iter().for_each(|position| frame.set_cursor_position(position));
        if let Some((explorer, top)) = self.explorer.as_mut().zip(self.layout.top) {
            explorer.state.top = top;
        }
        if let Some(super::overlay::Overlay::Help { scroll }) = &mut self.overlay {
            *scroll = self.layout.most_scroll.min(*scroll);
        }
    }

    /// Returns where the cursor belongs, if a line is being typed.
    fn paint(&self, canvas: &mut Canvas, area: Rect) -> Option<(u16, u16)> {
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            canvas.centred(area, say::too_small(SMALLEST.0, SMALLEST.1));
            return None;
        }
        let caption = self
            .course
            .as_ref()
            .map(|course| lesson::Caption::of(course, canvas.theme, area.width));
        let heights =
            [2, caption.as_ref().map_or(0, lesson::Caption::height)].map(Constraint::Length);
        let [top, lesson_area, body, clocks, bottom] = Split::vertical([
            heights[0],
            heights[1],
            Constraint::Fill(1),
            Constraint::Length(2),
            Constraint::Length(1),
        ])
        .areas(area);
        header::draw(canvas, top, self.explorer.as_ref());
        let answer_cursor = caption.and_then(|caption| caption.draw(canvas, lesson_area));
        match (&self.explorer, &self.task) {
            (Some(explorer), _) => {
                match explorer.state.view {
                    _ if let Some(Page::Job(line)) = explorer.state.page => {
                        views::job::draw(canvas, body, explorer, line)
                    }
                    _ if let Some(page) = &explorer.key_page => {
                        views::key::draw(canvas, body, explorer, page)
                    }
                    View::Timeline => views::timeline::draw(canvas, body, explorer),
                    View::Merge if explorer.state.walk.is_some() => {
                        views::walk::draw(canvas, body, explorer)
                    }
                    View::Merge => views::merge::draw(canvas, body, explorer),
                    View::Snapshot => views::snapshot::draw(canvas, body, explorer),
                    View::Check => views::check::draw(canvas, body, explorer),
                    View::Tables => views::tables::draw(canvas, body, explorer),
                }
                slider::draw(canvas, clocks, explorer);
            }
            (None, Some((label, task))) => {
                overlays::progress(canvas, body, label, task.progress.fraction())
            }
            (None, None) => {}
        }
        let cursor =
            footer::draw(canvas, bottom, self).or(answer_cursor.filter(|_| self.overlay.is_none()));
        self.overlay.iter().for_each(|overlay| overlays::draw(canvas, area, overlay));
        cursor
    }
}

//! The two clocks, the step and the slider, and the part of the timeline that is on screen.

use std::time::Duration;

use super::explorer::{Explorer, View};
use super::keys::Way;
use crate::merge::{Calendar, Cursor, RunId, Step};
use crate::query;
use crate::table::{Day, Instant, Zone};

const HOUR: i64 = Instant::HOUR;
/// The distances by which the slider moves on a timeline of times.
const NOTCHES: [i64; 6] =
    [Instant::DAY, HOUR, HOUR / 6, HOUR / 60, 10 * Instant::SECOND, Instant::SECOND];

impl Explorer {
    pub fn calendar(&self) -> &Calendar {
        &self.scene.zipper().calendar
    }

    pub fn steps(&self) -> &[Step] {
        &self.calendar().steps
    }

    pub fn zone(&self) -> Zone {
        self.table().convention.zone
    }

    /// The last run that has been merged.
    pub fn run(&self) -> RunId {
        RunId::at(self.state.step)
    }

    pub fn run_name(&self) -> String {
        self.calendar().name(self.run())
    }

    /// The last instant that shows the table as that run left it.
    pub fn merged_until(&self) -> Instant {
        self.calendar().last_instant(self.run())
    }

    /// The day on which a run's versions start.
    pub fn day_of(&self, run: RunId) -> Day {
        self.zone().day(self.calendar().last_instant(run))
    }

    /// How many of the history's rows open and close in a run, once that has been counted.
    pub fn activity(&self, run: RunId) -> Option<(u64, u64)> {
        let storage = self.analysis.storage.as_ref()?;
        Some(if self.calendar().is_hourly() {
            storage.activity_of_run(run)
        } else {
            storage.activity(self.day_of(run))
        })
    }

    pub fn slider(&self) -> Instant {
        self.state.slider.unwrap_or(self.merged_until())
    }

    /// Whether an instant is later than all that the merged runs speak for.
    pub fn is_unmerged(&self, instant: Instant) -> bool {
        instant > self.merged_until()
    }

    /// From the start of the first day to the end of the last.
    pub fn span(&self) -> (Instant, Instant) {
        let last = RunId::at(self.steps().len().saturating_sub(1));
        (self.zone().start_of(self.day_of(RunId(0))), self.zone().start_of(self.day_of(last) + 1))
    }

    /// The whole timeline. Times that all fall within a day or two are given the room, not the
    /// days.
    fn fit(&self) -> (Instant, Instant) {
        let (span, census) = (self.span(), &self.scene.zipper().calendar.census);
        let times = |step: Option<&Step>| census.cloned(self.day_of(step?.run)).times;
        match times(self.steps().first()).zip(times(self.steps().last())) {
            Some(((first, _), (_, last)))
                if span.1 - span.0 <= 2 * Instant::DAY && first < last =>
            {
                (first, last + (last - first) / 3)
            }
            _ => span,
        }
    }

    pub fn window(&self) -> (Instant, Instant) {
        self.state.window.unwrap_or_else(|| self.fit())
    }

    /// Where the slider is drawn: a whole day's is in the middle of the day.
    pub fn needle(&self) -> Instant {
        let slider = self.slider();
        if slider == self.zone().end_of_its_day(slider) && !self.table().convention.timed {
            slider - Instant::DAY / 2
        } else {
            slider
        }
    }

    pub fn step_to(&mut self, step: usize) {
        self.state.step = step.min(self.steps().len().saturating_sub(1));
        self.keep_slider_in_view();
    }

    pub fn step_to_run(&mut self, run: RunId) {
        self.step_to(run.0.max(0) as usize);
    }

    pub fn slide_to(&mut self, instant: Instant) {
        let (first, end) = self.span();
        // The day before the first shows a first load's "before", or what has always been.
        let instant = instant.clamp(first - 1, end - 1);
        self.state.slider = Some(if self.table().convention.timed {
            instant
        } else {
            self.zone().end_of_its_day(instant)
        });
        self.keep_slider_in_view();
    }

    pub fn slide(&mut self, way: Way, is_far: bool) {
        let (from, to) = self.window();
        let fine =
            NOTCHES.into_iter().find(|notch| notch * 3 <= to - from).unwrap_or(Instant::SECOND);
        let notch = if self.table().convention.timed { fine } else { Instant::DAY };
        let distance = if is_far { ((to - from) / 10 / notch).max(2) * notch } else { notch };
        let start = if notch < Instant::DAY {
            Instant(self.slider().min(to).0 / notch * notch)
        } else {
            self.slider()
        };
        self.slide_to(start + way.sign() * distance);
    }

    /// Moves the slider to the selected key's next or previous change, merging as far as that
    /// needs.
    pub fn slide_to_change(&mut self, way: Way) -> bool {
        let Some(key) = self.current() else { return false };
        let is_timed = self.table().convention.timed;
        let mut cursor = Cursor::default();
        let chain = self.scene.chain(key, RunId::LAST, &mut cursor);
        let chain = self
            .state
            .chosen
            .map_or(chain.to_vec(), |column| query::of_column(self.table(), chain, column));
        let edges = chain.iter().flat_map(|version| [version.start, version.end]);
        let edges = edges
            .filter(|edge| *edge != Instant::OPEN && !edge.is_backdated())
            .map(|edge| if is_timed { edge } else { self.zone().end_of_its_day(edge) });
        let slider = self.slider();
        let Some(edge) = (if way == Way::On {
            edges.filter(|edge| *edge > slider).min()
        } else {
            edges.filter(|edge| *edge < slider).max()
        }) else {
            return false;
        };
        self.state.selected = key;
        self.go_to(edge);
        true
    }

    /// Shows an instant. In the Merge view that takes the step; elsewhere the slider, and the step
    /// if it is behind.
    pub fn go_to(&mut self, instant: Instant) {
        if self.state.view == View::Merge || self.is_unmerged(instant) {
            self.step_to_run(self.calendar().run_at(instant));
        }
        self.slide_to(instant);
        if self.state.view == View::Merge || self.state.slider == Some(self.merged_until()) {
            self.state.slider = None;
        }
    }

    pub fn zoom(&mut self, way: Way) {
        let ((from, to), (first, end)) = (self.window(), self.span());
        let narrowest =
            if self.table().convention.timed { 4 * Instant::SECOND } else { 2 * Instant::DAY };
        let length = if way == Way::On {
            ((to - from) / 2).max(narrowest.min(to - from))
        } else {
            (to - from) * 2
        };
        let centre = self.needle().clamp(from, to);
        let start = centre - (length as f64 * (centre - from) as f64 / (to - from) as f64) as i64;
        if length >= end - first {
            self.state.window = Some((first, end)).filter(|span| *span != self.fit());
        } else {
            self.show_from(start, length);
        }
    }

    pub fn pan(&mut self, way: Way) {
        let (from, to) = self.window();
        self.show_from(from + way.sign() * ((to - from) / 4), to - from);
    }

    fn show_from(&mut self, start: Instant, length: i64) {
        let (first, end) = self.span();
        let start = start.min(end - length).max(first);
        self.state.window = Some((start, start + length)).filter(|window| *window != self.fit());
    }

    fn keep_slider_in_view(&mut self) {
        if let Some((from, to)) =
            self.state.window.filter(|(from, to)| !(*from..*to).contains(&self.needle()))
        {
            self.show_from(self.needle() - (to - from) / 2, to - from);
        }
    }

    pub fn toggle_play(&mut self) {
        self.is_playing = !self.is_playing;
        if self.is_playing {
            self.state.slider = None;
            self.step_to(if self.state.step + 1 >= self.steps().len() {
                0
            } else {
                self.state.step + 1
            });
        }
    }

    /// How long until something on screen moves by itself.
    pub fn next_tick(&self) -> Option<Duration> {
        // A long table plays in about a quarter of a minute.
        let beat = (15_000 / self.steps().len().max(1) as u64).clamp(40, 900);
        let is_moving = self.state.walk.is_some_and(|walk| walk.moving > 0);
        (is_moving || self.is_playing)
            .then(|| Duration::from_millis(if is_moving { 70 } else { beat }))
    }

    pub fn tick(&mut self) {
        match &mut self.state.walk {
            Some(walk) if walk.moving > 0 => walk.moving -= 1,
            _ if self.is_playing => {
                self.step_to(self.state.step + 1);
                self.is_playing = self.state.step + 1 < self.steps().len();
            }
            _ => {}
        }
    }
}

//! Takes a learner through a lesson, and checks each answer with the engine.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};

use super::invent::{self, HIDDEN};
use super::script::{LESSONS, Lesson, Pose, Probe, Step, Subject};
use crate::check::causes::what_if::Moment;
use crate::check::{self, Audit, CauseKind};
use crate::commands::{causes, report};
use crate::merge::{Cursor, Lens, RunId};
use crate::query::When;
use crate::sql::Phase;
use crate::table::{Instant, KeyId, Version};
use crate::tui::app::App;
use crate::tui::explorer::{Explorer, ViewState, Walk};
use crate::tui::overlay::{Choice, Overlay};
use crate::tui::views;
use crate::words::{Text, tui as say};

const PHASES: [Option<Phase>; 4] =
    [None, Some(Phase::Join), Some(Phase::Close), Some(Phase::Append)];

pub struct Course {
    pub lesson: usize,
    pub position: usize,
    /// Whether the last try was right, and what was said of it.
    pub verdict: Option<(bool, Text)>,
    /// Whether the step's task is over, rightly or not.
    is_settled: bool,
    /// The answer so far, and whether digits go to it.
    pub answer: String,
    pub is_answering: bool,
}

impl Course {
    pub fn lesson(&self) -> &'static Lesson {
        &LESSONS[self.lesson]
    }

    pub fn step(&self) -> &'static Step {
        &self.lesson().steps[self.position]
    }

    pub fn awaits_answer(&self) -> bool {
        !self.is_settled
            && self.step().ask.as_ref().is_some_and(|probe| !matches!(probe, Probe::HiddenKind))
    }

    /// What Enter does now.
    pub fn next_move(&self) -> Text {
        match (self.is_settled, self.position + 1 == self.lesson().steps.len()) {
            _ if self.awaits_answer() && self.is_answering => say::type_answer(),
            _ if self.awaits_answer() => say::back_to_answer(),
            (false, _) if self.step().ask.is_some() => say::enter_to_answer(),
            (false, _) if self.verdict.is_some() => say::enter_to_be_shown(),
            (false, _) => say::enter_when_done(),
            (true, false) => say::enter_to_go_on(),
            (true, true) if self.lesson + 1 < LESSONS.len() => say::enter_for_next_lesson(),
            (true, true) => say::enter_for_lessons(),
        }
    }
}

impl App {
    pub fn lessons_menu(&self) -> Overlay {
        let item = |(index, lesson): (usize, &Lesson)| {
            let tick = if self.finished.contains(&index) { self.theme.glyphs.good } else { " " };
            (Text::join([Text::plain(tick), lesson.title.clone()], " "), Choice::Lesson(index))
        };
        let items = LESSONS.iter().enumerate().map(item).collect();
        Overlay::Menu {
            title: say::lessons_title(),
            above: Vec::new(),
            items,
            cursor: self.course.as_ref().map_or(0, |course| course.lesson),
        }
    }

    pub fn begin_lesson(&mut self, lesson: usize) {
        let subject = LESSONS
            .get(lesson)
            .map(|lesson| lesson.table)
            .ok_or_else(|| say::no_such_lesson(lesson + 1, LESSONS.len()));
        match subject.and_then(|subject| Ok((subject, invent::table(subject, fastrand::u64(..))?)))
        {
            Ok((subject, table)) => {
                let mut explorer = Explorer::new(Arc::new(table), false, &self.worker);
                explorer.blindfold(subject == Subject::Drill);
                (self.explorer, self.task) = (Some(explorer), None);
                self.begin_step(lesson, 0);
            }
            Err(error) => self.requests.push(crate::tui::app::Request::Quit(Some(error))),
        }
    }

    fn begin_step(&mut self, lesson: usize, position: usize) {
        let step = &LESSONS[lesson].steps[position];
        self.explorer.iter_mut().for_each(|explorer| explorer.strike(&step.show));
        self.course = Some(Course {
            lesson,
            position,
            verdict: None,
            answer: String::new(),
            is_answering: true,
            is_settled: step.ask.is_none() && step.reach.is_none(),
        });
    }

    /// Takes a key for the lesson's answer, if it is one. Answers are numbers and dates, so the
    /// explorer keeps its other keys.
    pub fn type_answer(&mut self, key: KeyEvent) -> bool {
        let Some(course) = self.course.as_mut().filter(|course| course.awaits_answer()) else {
            return false;
        };
        match key.code {
            KeyCode::Tab => course.is_answering ^= true,
            KeyCode::Char(c @ ('0'..='9' | '-' | '/' | ',' | '.' | '年' | '月' | '日'))
                if course.is_answering =>
            {
                course.answer.extend(Some(c).filter(|_| course.answer.len() < 24))
            }
            KeyCode::Backspace => drop(course.answer.pop()),
            _ => return false,
        }
        true
    }

    /// Enter: answers, checks the task, or goes on.
    pub fn continue_lesson(&mut self) {
        let (Some(course), Some(explorer)) = (&mut self.course, &mut self.explorer) else { return };
        let (step, lesson, next) = (course.step(), course.lesson, course.position + 1);
        match (course.is_settled, &step.ask, &step.reach) {
            (false, Some(Probe::HiddenKind), _) => {
                let items = HIDDEN
                    .map(|kind| (causes::short_name(kind), Choice::Answer(report::name(kind))));
                self.overlay = Some(Overlay::menu(say::which_mistake(), items.into()));
            }
            (false, Some(_), _) => {
                let answer = std::mem::take(&mut course.answer);
                course.is_answering = true;
                self.judge(&answer);
            }
            (false, _, Some(goal)) => {
                let (is_reached, has_tried) = (explorer.is_in(goal), course.verdict.is_some());
                course.is_settled = is_reached || has_tried;
                course.verdict = Some(match (is_reached, has_tried) {
                    (true, _) => (true, say::done(&step.why)),
                    (false, true) => (true, say::shown(&step.why)),
                    (false, false) => (false, step.how.clone()),
                });
                if has_tried && !is_reached {
                    explorer.strike(goal);
                }
            }
            _ if next < course.lesson().steps.len() => self.begin_step(lesson, next),
            _ => {
                self.finished.insert(lesson);
                if lesson + 1 < LESSONS.len() {
                    self.begin_lesson(lesson + 1)
                } else {
                    self.overlay = Some(self.lessons_menu())
                }
            }
        }
    }

    pub fn judge(&mut self, given: &str) {
        let (Some(course), Some(explorer)) = (&mut self.course, &mut self.explorer) else { return };
        let (step, given) = (course.step(), given.trim());
        let Some(probe) = step.ask.as_ref().filter(|_| !given.is_empty()) else { return };
        // The learner may have wandered; the question is about the table as the step set it up.
        explorer.strike(&step.show);
        explorer.strike(&step.then);
        let answer = explorer.measure(probe);
        let as_date = || {
            explorer
                .read_date(given)
                .ok()
                .filter(|_| matches!(probe, Probe::FirstEnd | Probe::HiddenDay))
                .map(|date| date.day().to_string())
        };
        let is_right = given.replace(',', "") == answer || as_date().as_ref() == Some(&answer);
        let named = |text: &str| {
            HIDDEN
                .into_iter()
                .find(|kind| report::name(kind) == text)
                .map_or(Text::plain(text), causes::short_name)
        };
        if !is_right && course.verdict.is_none() {
            let hint = Some(step.how.clone())
                .filter(|how| *how != Text::default())
                .unwrap_or_else(|| direction(as_date().as_deref(), given, &answer));
            course.verdict = Some((false, say::try_again(named(given), hint)));
            // What the question asks to foresee must not be on screen for the second try.
            return explorer.strike(&step.show);
        }
        course.verdict = Some((
            is_right,
            if is_right {
                say::right(&step.why)
            } else {
                say::wrong(named(given), named(&answer), &step.why)
            },
        ));
        course.is_settled = true;
        if matches!(probe, Probe::HiddenKind) {
            explorer.blindfold(false);
        }
    }
}

/// Which way a wrong number or date is off.
fn direction(as_date: Option<&str>, given: &str, answer: &str) -> Text {
    let numbers = given.replace(',', "").parse::<u32>().ok().zip(answer.parse::<u32>().ok());
    match (as_date, numbers) {
        (Some(date), _) if date < answer => say::is_later(),
        (Some(_), _) => say::is_earlier(),
        (_, Some((given, answer))) if given < answer => say::is_more(),
        (_, Some(_)) => say::is_fewer(),
        _ => say::look_again(),
    }
}

impl Explorer {
    fn end_of_day_named(&self, text: &str) -> Instant {
        self.read_date(text).unwrap_or(self.merged_until())
    }

    fn run_named(&self, text: &str) -> RunId {
        self.calendar().run_at(self.end_of_day_named(text))
    }

    fn key_named(&self, text: &str) -> KeyId {
        self.scene.data.find_key(text).unwrap_or_default()
    }

    fn strike(&mut self, pose: &Pose) {
        self.state = ViewState {
            view: pose.view.unwrap_or(self.state.view),
            filter: None,
            pin: None,
            window: None,
            scrolled: Default::default(),
            chosen: None,
            page: None,
            ..self.state.clone()
        };
        self.state.selected =
            pose.key.as_ref().map_or(self.state.selected, |key| self.key_named(key));
        self.state.kind = pose.kind.unwrap_or(self.state.kind);
        self.state.walk = pose.phases.map(|done| Walk { phase: PHASES[done], moving: 0 });
        self.is_playing = false;
        if let Some(mistakes) = &pose.mistakes {
            let mistake = |(kind, day): &(CauseKind, String)| {
                let moment = Moment {
                    zipper: self.scene.zipper(),
                    run: self.run_named(day),
                    key: self.state.selected,
                    column: None,
                };
                Some((kind.entry().what_if)(&moment)?.1)
            };
            self.imagine(mistakes.iter().filter_map(mistake).collect());
        }
        if let Some(step) = &pose.step {
            self.step_to_run(self.run_named(step));
            self.state.slider = None;
        }
        pose.slider.iter().for_each(|date| self.slide_to(self.end_of_day_named(date)));
        self.catch_up();
    }

    fn is_in(&self, pose: &Pose) -> bool {
        let made = || {
            self.scene.mistakes().iter().map(|mistake| (CauseKind::of(mistake.slip), mistake.run))
        };
        pose.view.is_none_or(|view| view == self.state.view)
            && pose.step.as_ref().is_none_or(|step| self.run_named(step) == self.run())
            && pose.slider.as_ref().is_none_or(|date| self.end_of_day_named(date) == self.slider())
            && pose.key.as_ref().is_none_or(|key| Some(self.key_named(key)) == self.current())
            && pose.kind.is_none_or(|kind| kind == self.state.kind)
            && pose
                .phases
                .is_none_or(|done| self.state.walk.is_some_and(|walk| walk.phase == PHASES[done]))
            && pose.mistakes.as_ref().is_none_or(|wanted| {
                made().eq(wanted.iter().map(|(kind, day)| (*kind, self.run_named(day))))
            })
    }

    /// The right answer, as it would be typed.
    pub fn measure(&self, probe: &Probe) -> String {
        let (table, zipper, run, slider) =
            (self.table(), self.scene.zipper(), self.run(), self.slider());
        let chain = |key| self.scene.chain(key, run, &mut Cursor::default()).to_vec();
        let count = |test: &dyn Fn(&Version) -> bool| {
            (0..table.key_count())
                .flat_map(|key| chain(KeyId(key)))
                .filter(test)
                .count()
                .to_string()
        };
        let is_valid = |version: &Version| When::at(slider).selects(table, version);
        let (own, audit) = (chain(self.state.selected), Audit::of(zipper, self.scene.lens()));
        let hidden =
            || check::diagnose(zipper, &Audit::of(zipper, Lens::Stored)).into_iter().next();
        let answer = match probe {
            Probe::Rows => Some(count(&|_| true)),
            Probe::OpenRows => Some(count(&Version::is_open)),
            Probe::ValidRows => Some(count(&is_valid)),
            Probe::ValidIfExclusive => Some(count(&|version| {
                version.start <= slider && slider < table.convention.written(version.end)
            })),
            Probe::Closed => Some(count(&|version| {
                !version.is_open() && zipper.calendar.run_at(version.end) == run
            })),
            Probe::KeyRows => Some(own.len().to_string()),
            Probe::FirstEnd => own.first().and_then(|first| table.convention.end_text(first.end)),
            Probe::Value(name) => own.iter().rfind(|version| is_valid(version)).and_then(|valid| {
                Some(table.rows.field(valid.row, table.schema.find(name)?).value()?.into_owned())
            }),
            Probe::Stored => {
                views::tables::size(self, self.kind()).map(|size| size.rows.to_string())
            }
            Probe::FaultyKeys => Some(audit.faulty.len().to_string()),
            Probe::BrokenKeys => Some(
                audit.keys.iter().filter(|(_, kinds, _)| kinds.is_broken()).count().to_string(),
            ),
            Probe::HiddenDay => {
                hidden().and_then(|cause| cause.date).map(|run| zipper.calendar.name(run))
            }
            Probe::HiddenKind => hidden().map(|cause| report::name(cause.kind)),
        };
        answer.unwrap_or_default()
    }
}

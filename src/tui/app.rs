//! The whole program's state, and how input and finished work change it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::asking::question_menu;
use super::draw::Layout;
use super::explorer::Explorer;
use super::keys::{self, Action};
use super::learn::Course;
use super::overlay::{Overlay, Reply};
use super::scene::Account;
use super::tasks::{Task, Wake, Worker};
use super::theme::Theme;
use crate::commands::questions::{Opening, Question};
use crate::commands::{Dataset, built_in};
use crate::job::Settings;
use crate::source::{Location, Progress};
use crate::words::{Error, Result, Text, commands, tui as say};

/// What to open first.
pub enum Start {
    /// A path, if one was given, and the flags.
    Table(Option<PathBuf>, Box<Settings>),
    /// A lesson, or the list of them.
    Learn(Option<usize>),
}

/// What only the terminal can do.
#[derive(Debug)]
pub enum Request {
    Copy(String),
    Suspend,
    Quit(Option<Error>),
}

/// What a task that the user asked for comes back with.
pub enum Done {
    Loaded(Box<Dataset>, Box<Opening>, Option<Question>),
    /// The first keys of a table that is still loading.
    FirstKeys(Box<Dataset>),
    /// The table would not open, and an answer may help.
    Stuck(Error, Question, Box<Opening>),
    Repair(Account),
    Saved(PathBuf),
}

pub struct App {
    pub theme: Theme,
    pub explorer: Option<Explorer>,
    pub course: Option<Course>,
    pub overlay: Option<Overlay>,
    /// A line for the footer, until the next key.
    pub notice: Option<Text>,
    pub task: Option<(Text, Task<Result<Done>>)>,
    pub requests: Vec<Request>,
    /// Where things were last drawn.
    pub layout: Layout,
    pub worker: Worker,
    pub opening: Opening,
    /// What stands in the way while a question is on screen and no table is open.
    stuck: Option<Error>,
    /// The filters that have been typed, the latest last.
    pub filters: Vec<String>,
    /// The lessons that have been taken to their end.
    pub finished: BTreeSet<usize>,
}

impl App {
    /// Without `wake`, all work is done at once.
    pub fn new(start: Start, theme: Theme, wake: Option<Wake>) -> App {
        let (path, flags) = if let Start::Table(path, flags) = &start {
            (path.clone(), *flags.clone())
        } else {
            Default::default()
        };
        let mut app = App {
            theme,
            explorer: None,
            course: None,
            overlay: None,
            notice: None,
            task: None,
            requests: Vec::new(),
            layout: Layout::default(),
            worker: Worker::new(wake),
            opening: Opening { path, flags },
            stuck: None,
            filters: Vec::new(),
            finished: BTreeSet::new(),
        };
        match start {
            Start::Table(..) => app.load(app.opening.clone()),
            Start::Learn(lesson) => {
                app.begin_lesson(lesson.unwrap_or(0));
                if lesson.is_none() {
                    app.act(Action::Lessons);
                }
            }
        }
        app.catch_up();
        app
    }

    pub fn start_task(
        &mut self,
        label: Text,
        work: impl FnOnce(&Progress) -> Result<Done> + Send + 'static,
    ) {
        self.task =
            Some((label, self.worker.start(move |progress, deliver| deliver(work(progress)))));
    }

    /// Loads a table, whose path and flags become the current ones if it opens.
    pub fn load(&mut self, opening: Opening) {
        let is_first = self.explorer.is_none();
        let open = move |progress: &Progress, deliver: &dyn Fn(Result<Done>)| {
            let sample = || {
                let sample = built_in::userhis();
                Location { settings: opening.flags.or(&sample.settings), ..sample }
            };
            let location =
                Location::find(opening.path.as_deref(), &opening.flags)?.unwrap_or_else(sample);
            let meanwhile = |first: Dataset| {
                if is_first {
                    deliver(Ok(Done::FirstKeys(first.into())))
                }
            };
            match Dataset::browse(location, progress, meanwhile) {
                Ok(dataset) => {
                    let doubt = is_first.then(|| opening.doubt(&dataset)).flatten();
                    Ok(Done::Loaded(dataset.into(), opening.into(), doubt))
                }
                Err(error) => match is_first.then(|| opening.question(&error)).flatten() {
                    Some(question) => Ok(Done::Stuck(error, question, opening.into())),
                    None => Err(error),
                },
            }
        };
        let task = self.worker.start(move |progress, deliver| deliver(open(progress, deliver)));
        self.task = Some((say::loading(), task));
    }

    fn finish(&mut self, done: Result<Done>) {
        if !matches!(done, Ok(Done::Loaded(..))) {
            self.explorer.take_if(|explorer| explorer.scene.data.is_partial);
        }
        match (done, &mut self.explorer) {
            (Ok(Done::FirstKeys(dataset)), _) => {
                self.explorer = Some(Explorer::new(Arc::from(dataset), false, &self.worker));
            }
            (Ok(Done::Loaded(dataset, opening, doubt)), old) => {
                let is_sample = !dataset.location().held.is_empty();
                let note = dataset.notes.first().cloned().filter(|_| !is_sample);
                let mut explorer = Explorer::new(Arc::from(dataset), is_sample, &self.worker);
                let old = old.take().filter(|_| self.course.take().is_none());
                old.iter().for_each(|old| explorer.take_view_of(old));
                self.notice = if old.as_ref().is_some_and(|old| !old.scene.data.is_partial) {
                    Some(say::reloaded())
                } else {
                    note.or(is_sample.then(say::sample_welcome))
                };
                (self.explorer, self.opening, self.stuck) = (Some(explorer), *opening, None);
                self.overlay = doubt.map(question_menu).or(self.overlay.take());
                // Freeing millions of rows would hold up the next frame.
                self.worker.another(false).start::<()>(move |_, _| drop(old));
            }
            (Ok(Done::Repair(account)), Some(explorer)) => {
                self.notice = Some(explorer.preview(account))
            }
            (Ok(Done::Saved(path)), Some(explorer)) => {
                self.notice = Some(commands::created(path.display()));
                explorer.saved_as = Some(path).filter(|_| explorer.is_saving_repair);
            }
            (Ok(Done::Stuck(error, question, opening)), _) => {
                (self.stuck, self.opening, self.overlay) =
                    (Some(error), *opening, Some(question_menu(question)));
            }
            (Err(error), Some(_)) => self.overlay = Some(Overlay::Error(error)),
            (done, None) => self
                .requests
                .push(Request::Quit(Some(done.err().unwrap_or_else(commands::nothing_here)))),
        }
    }

    /// Takes whatever background work has finished.
    pub fn catch_up(&mut self) {
        while let Some(done) = self.task.as_ref().and_then(|(_, task)| task.take()) {
            self.task.take_if(|_| !matches!(done, Ok(Done::FirstKeys(_))));
            self.finish(done);
        }
        if let Some(explorer) = &mut self.explorer {
            self.notice = explorer.collect_search().or(self.notice.take());
            explorer.catch_up();
        }
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            // Windows also reports releases.
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Mouse(mouse) => self.point(mouse),
            // Pasted text is for the line being typed, and never a run of commands.
            Event::Paste(text) if matches!(self.overlay, Some(Overlay::Prompt(_))) => {
                text.chars()
                    .filter(|c| !c.is_control())
                    .take(500)
                    .for_each(|c| self.press(KeyCode::Char(c).into()));
            }
            _ => {}
        }
        self.catch_up();
        // A question that is left unanswered leaves its error.
        if self.explorer.is_none() && self.overlay.is_none() && self.task.is_none() {
            self.requests.push(Request::Quit(self.stuck.take()));
        }
    }

    pub fn press(&mut self, key: KeyEvent) {
        self.notice = None;
        // Over a slow link, Esc and the next key arrive together and read as Alt.
        if key.modifiers.contains(KeyModifiers::ALT)
            && !key.modifiers.contains(KeyModifiers::CONTROL)
        {
            self.press(KeyCode::Esc.into());
            return self.press(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
        }
        let action = keys::action(key);
        let is_urgent = key.modifiers.contains(KeyModifiers::CONTROL)
            && matches!(action, Some(Action::Quit | Action::Suspend));
        match self.overlay.as_mut().filter(|_| !is_urgent).map(|overlay| overlay.press(key)) {
            None if !is_urgent && self.type_answer(key) => {}
            None => action.into_iter().for_each(|action| self.act(action)),
            Some(Reply::Stays) => {}
            Some(reply) => {
                self.overlay = None;
                self.answer(reply);
            }
        }
    }

    /// How long until the screen must be drawn again though nothing has happened.
    pub fn next_tick(&self) -> Option<Duration> {
        let is_waiting = self.task.is_some()
            || self.explorer.as_ref().is_some_and(|explorer| {
                explorer.search.as_ref().is_some_and(|search| search.task.is_some())
            });
        self.explorer
            .as_ref()
            .and_then(Explorer::next_tick)
            .or(is_waiting.then_some(Duration::from_millis(100)))
    }

    pub fn tick(&mut self) {
        self.explorer.iter_mut().for_each(Explorer::tick);
        self.catch_up();
    }
}

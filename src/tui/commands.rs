//! Carries out actions, menu choices and typed lines.

use std::path::PathBuf;
use std::sync::Arc;

use super::app::{App, Done, Request};
use super::explorer::{Explorer, Page, View, Walk};
use super::keys::{Action, Way};
use super::listing::Filter;
use super::overlay::{Choice, Overlay, Purpose, Reply, Saving};
use super::scene::{Account, Scene};
use crate::commands::Goal;
use crate::commands::questions::Opening;
use crate::commands::saving::Shown;
use crate::job::typed;
use crate::merge::{Cursor, RunId};
use crate::query::When;
use crate::sink::atomic;
use crate::sql::Phase;
use crate::table::{Instant, record};
use crate::words::{Result, Text, commands, common, job_form, tui as say};

/// The frames over which a row moves in the slow merge.
pub const MOVE_FRAMES: u8 = 6;

impl App {
    pub fn act(&mut self, action: Action) {
        let page = self.layout.page.max(2);
        let partial = self.explorer.as_mut().filter(|explorer| explorer.scene.data.is_partial);
        match action {
            Action::Quit => return self.requests.push(Request::Quit(None)),
            Action::Suspend => return self.requests.push(Request::Suspend),
            Action::Help => return self.overlay = Some(Overlay::Help { scroll: 0 }),
            Action::Cancel if let Some(explorer) = partial => {
                if explorer.state.page.take().is_none() {
                    self.requests.push(Request::Quit(None));
                }
                return;
            }
            _ if partial.is_some() && !action.only_looks() => {
                return self.notice = Some(say::still_loading());
            }
            Action::Cancel if self.explorer.is_none() => {
                return self.requests.push(Request::Quit(None));
            }
            Action::Cancel if self.task.take().is_some() => {
                return self.notice = Some(say::cancelled());
            }
            Action::Enter if self.course.is_some() => return self.continue_lesson(),
            _ => {}
        }
        let Some(explorer) = &mut self.explorer else { return };
        let (step, steps) = (explorer.state.step, explorer.steps().len());
        explorer.is_playing &= matches!(
            action,
            Action::Play
                | Action::Show(_)
                | Action::NextView(_)
                | Action::Line(_)
                | Action::Zoom(_)
        );
        match action {
            Action::Step(way) => explorer.step_to(way.apply(step, 1, steps)),
            Action::StepToEnd(way) => explorer.step_to(way.apply(step, usize::MAX, steps)),
            Action::Play => explorer.toggle_play(),
            Action::Slide(way) => explorer.slide(way, false),
            Action::SlideFar(way) => explorer.slide(way, true),
            Action::KeysChange(way) => {
                self.notice = (!explorer.slide_to_change(way)).then(say::no_more_changes)
            }
            Action::TypeDate => {
                self.overlay = Some(Overlay::prompt(say::ask_date(), Purpose::Date, ""))
            }
            Action::FollowStep => explorer.state.slider = None,
            Action::Pin => {
                explorer.state.pin = explorer.state.pin.is_none().then(|| explorer.slider());
                explorer.state.switch_to(View::Snapshot);
            }
            Action::Zoom(way) => explorer.zoom(way),
            Action::ZoomToFit => explorer.state.window = None,
            Action::Pan(way) => explorer.pan(way),
            Action::Line(way) => explorer.move_by(way, 1),
            Action::HalfPage(way) => explorer.move_by(way, page / 2),
            Action::Page(way) => explorer.move_by(way, page),
            Action::End(way) => explorer.move_by(way, usize::MAX),
            Action::Columns(way) => explorer.move_across(way),
            Action::Show(view) => explorer.state.switch_to(view),
            Action::NextView(way) => {
                let next = explorer.state.view as usize + if way == Way::On { 1 } else { 4 };
                explorer.state.switch_to(View::ALL[next % View::ALL.len()])
            }
            Action::Enter => match explorer.state.page {
                Some(Page::Job(line)) => self.overlay = explorer.job_menu(line, &self.opening),
                _ => explorer.enter(),
            },
            Action::ChooseColumn => self.overlay = Some(explorer.column_menu()),
            Action::Sort => self.overlay = Some(explorer.sort_menu()),
            Action::ScrollRecord(way) => {
                explorer.state.record_scroll =
                    way.apply(explorer.state.record_scroll, 3, self.layout.most_scroll + 1)
            }
            Action::Find => {
                self.overlay = Some(Overlay::prompt(say::ask_find(), Purpose::Find, ""))
            }
            Action::FindAgain(way) => self.notice = explorer.find_again(way),
            Action::Filter => self.overlay = Some(explorer.filter_prompt(&self.filters)),
            Action::OnlyChanged => explorer.toggle_filter(Filter::Changed),
            Action::OnlyFaulty => match explorer.analysis.audit.clone() {
                Some(audit) => explorer
                    .toggle_filter(Filter::Among(Arc::new(audit.faulty.clone()), say::faulty())),
                None => self.notice = Some(say::still_checking()),
            },
            Action::Fault(way) => self.notice = explorer.next_fault(way),
            Action::SwitchAccount => self.notice = explorer.switch_account(),
            Action::Walk => explorer.walk_on(),
            Action::WhatIf => {
                let items: Vec<_> = explorer
                    .what_ifs()
                    .into_iter()
                    .map(|(label, mistake)| (say::of_that_day(label), Choice::Try(mistake)))
                    .collect();
                self.notice = items.is_empty().then(say::nothing_to_replay);
                self.overlay = (!items.is_empty())
                    .then(|| Overlay::menu(say::what_if_title(explorer.run_name()), items));
            }
            Action::Undo => explorer.undo(),
            Action::PreviewRepair => {
                let data = explorer.scene.data.clone();
                self.start_task(say::repairing(), move |_| {
                    data.revise(Goal::Repair, Default::default())
                        .map(|revision| Done::Repair(Account::Repair(revision)))
                });
            }
            Action::Save if matches!(explorer.state.page, Some(Page::Job(_))) => {
                self.overlay = explorer.save_job_menu();
                self.notice = self.overlay.is_none().then(job_form::no_home);
            }
            Action::Save => self.overlay = Some(explorer.save_menu()),
            Action::Copy => {
                let (text, rows) = explorer.rows_to_copy();
                self.notice = Some(say::copied(common::rows(rows)));
                self.requests.push(Request::Copy(text));
            }
            Action::Job => {
                explorer.state.page =
                    (!matches!(explorer.state.page, Some(Page::Job(_)))).then_some(Page::Job(0))
            }
            Action::Reload => self.load(self.opening.clone()),
            Action::Lessons => self.overlay = Some(self.lessons_menu()),
            Action::Cancel => explorer.clear(),
            Action::Quit | Action::Suspend | Action::Help => {}
        }
    }

    pub fn answer(&mut self, reply: Reply) {
        if let Reply::Typed(Purpose::Filter, text) = &reply
            && !text.is_empty()
        {
            self.filters.retain(|earlier| earlier != text);
            self.filters.push(text.clone());
        }
        let done = match reply {
            Reply::Chose(Choice::Lesson(lesson)) => return self.begin_lesson(lesson),
            Reply::Chose(Choice::Answer(answer)) => return self.judge(&answer),
            Reply::Chose(Choice::Open(opening)) => return self.load(*opening),
            Reply::Chose(Choice::SaveJob) => self.save_job(),
            Reply::Chose(Choice::Edit(subject, value)) => {
                let label = Text::plain(format!("{} =", subject.name()));
                return self.overlay =
                    Some(Overlay::prompt(label, Purpose::Setting(subject), value));
            }
            Reply::Typed(Purpose::Setting(subject), value) => {
                let given = self
                    .explorer
                    .as_ref()
                    .map_or(&self.opening.flags, |explorer| explorer.scene.data.settings());
                let flags = subject.stating(&value, &self.opening.flags, given);
                flags.map(|flags| self.load(Opening { flags, ..self.opening.clone() }))
            }
            Reply::Typed(Purpose::Save(saving), path) if !path.trim().is_empty() => {
                return self.save(saving, path.trim().into());
            }
            reply => self
                .explorer
                .as_mut()
                .map_or(Ok(None), |explorer| explorer.answer(reply))
                .map(|overlay| self.overlay = overlay),
        };
        if let Err(error) = done {
            self.overlay = Some(Overlay::Error(error));
        }
    }

    fn save_job(&mut self) -> Result<()> {
        let Some(explorer) = &self.explorer else { return Ok(()) };
        let (path, _) = explorer.scene.data.write_settings(true)?;
        self.notice = Some(commands::created(path.display()));
        Ok(())
    }

    fn save(&mut self, saving: Saving, path: PathBuf) {
        let Some(explorer) = &mut self.explorer else { return };
        explorer.is_saving_repair = saving == Saving::Repair;
        let lang = self.theme.lang;
        let (scene, run, slider) = (explorer.scene.clone(), explorer.run(), explorer.slider());
        self.start_task(say::saving(), move |_| {
            save(&scene, saving, &path, run, slider, lang).map(|()| Done::Saved(path))
        });
    }
}

fn save(
    scene: &Scene,
    saving: Saving,
    path: &std::path::Path,
    run: RunId,
    slider: Instant,
    lang: crate::words::Lang,
) -> Result<()> {
    let data = &*scene.data;
    data.confirm_not_input(path)?;

    if path.symlink_metadata().is_ok() {
        return Err(say::file_exists(path.display()));
    }

    if let (Account::Repair(revision), Saving::Repair) = (&scene.account, saving) {
        return revision.history(data).save_as(path, None);
    }
    if let (Account::Repair(revision), Saving::Patch(dialect)) = (&scene.account, saving) {
        let script = data.patch_script(revision, dialect, None, lang)?;
        return atomic::file(path, data.model_path(), |file| {
            std::io::Write::write_all(file, script.as_bytes()).map_err(atomic::failure)
        });
    }
    let shown = match scene.account {
        Account::Stored => Shown::Stored,
        Account::Replay => Shown::Replayed,
        Account::WhatIf(..) | Account::Repair(_) => Shown::Imagined,
    };
    let as_of = (saving == Saving::Snapshot).then_some(slider);
    data.save_shown(path, (shown, run), as_of, |key, cursor, out| {
        out.extend_from_slice(scene.chain(key, run, cursor))
    })
}

impl Explorer {
    /// Returns the overlay that follows, if one does.
    fn answer(&mut self, reply: Reply) -> Result<Option<Overlay>> {
        match reply {
            Reply::Chose(Choice::Try(mistake)) => self.try_mistake(mistake),
            Reply::Chose(Choice::Column(column)) => self.state.chosen = column,
            Reply::Chose(Choice::Sort(by)) => self.sort_from_top(by),
            Reply::Chose(Choice::Save(saving)) => {
                let name = match saving {
                    Saving::Repair => "repaired".into(),
                    Saving::Patch(_) => "patch".into(),
                    Saving::Snapshot => format!("as-of-{}", self.zone().day(self.slider())),
                    Saving::Step => format!("through-{}", self.run_name().replace([' ', ':'], "-")),
                };
                let extension = if let Saving::Patch(_) = saving { "sql" } else { "csv" };
                let name = format!("{}-{name}.{extension}", self.scene.data.location().title);
                return Ok(Some(Overlay::prompt(say::ask_file(), Purpose::Save(saving), name)));
            }
            Reply::Typed(Purpose::Filter, text) => {
                self.state.filter =
                    (!text.is_empty()).then(|| self.parse_filter(&text)).transpose()?
            }
            Reply::Typed(_, text) if text.is_empty() => {}
            Reply::Typed(Purpose::Find, text) => self.find(&text),
            Reply::Typed(Purpose::Date, text) => self.go_to(self.read_date(&text)?),
            _ => {}
        }
        Ok(None)
    }

    /// A typed date. Without a year, it has the slider's.
    pub fn read_date(&self, text: &str) -> Result<Instant> {
        let read = |text: &str| {
            typed::period(text, self.scene.data.settings().date_order, self.table().convention.zone)
                .map(|(_, last)| last)
        };
        let year = chrono::Datelike::year(&self.slider().day().date());
        let in_this_year = ["-", "/", "年"]
            .iter()
            .find_map(|separator| read(&format!("{year}{separator}{}", text.trim())).ok());
        in_this_year.map_or_else(|| read(text), Ok)
    }

    /// Clears one thing: a search, a page, the slow merge, the filter, the column, the pin, the
    /// zoom, or a slider of its own.
    fn clear(&mut self) {
        let state = &mut self.state;
        let _ = self.search.take_if(|search| search.task.is_some()).is_some()
            || state.page.take().is_some()
            || state.walk.take().is_some()
            || state.filter.take().is_some()
            || state.chosen.take().is_some()
            || state.pin.take().is_some()
            || state.window.take().is_some()
            || state.slider.take().is_some();
    }

    fn walk_on(&mut self) {
        let next = |walk: Walk| match walk.phase {
            None => Some(Phase::Join),
            Some(Phase::Join) => Some(Phase::Close),
            Some(Phase::Close) => Some(Phase::Append),
            Some(Phase::Append) => None,
        };
        self.state.walk = match self.state.walk.filter(|_| self.state.view == View::Merge) {
            None => Some(Walk { phase: None, moving: 0 }),
            Some(walk) => next(walk).map(|phase| Walk { phase: Some(phase), moving: MOVE_FRAMES }),
        };
        self.state.switch_to(View::Merge);
    }

    fn switch_account(&mut self) -> Option<Text> {
        let data = &self.scene.data;
        if !data.has_history() || !data.zipper.calendar.has_partitions() {
            return Some(say::only_one_account());
        }
        self.show(if matches!(self.scene.account, Account::Stored) {
            Account::Replay
        } else {
            Account::Stored
        });
        None
    }

    /// Shows the keys that a repair would change, and says what it comes to.
    pub fn preview(&mut self, account: Account) -> Text {
        let Account::Repair(revision) = &account else { return Text::default() };
        let keys = revision.keys();
        let left = (!revision.obstacles.is_empty())
            .then(|| say::left_unmended(common::keys(revision.obstacles.len())));
        let next = (!keys.is_empty()).then(say::save_or_undo);
        let notice = Text::join(
            [say::would_mend(common::keys(keys.len()))].into_iter().chain(left).chain(next),
            crate::words::check::semicolon(),
        );
        if !keys.is_empty() {
            let mended = Filter::Among(Arc::new(keys), say::mended());
            self.show(account);
            self.step_to(self.scene.zipper().calendar.merged.saturating_sub(1));
            (self.state.view, self.state.filter) = (View::Timeline, Some(mended));
        }
        notice
    }

    fn save_menu(&self) -> Overlay {
        let repair = matches!(self.scene.account, Account::Repair(_))
            .then(|| (say::save_repair(), Saving::Repair));
        let patches = crate::sql::Dialect::ALL
            .into_iter()
            .filter(|_| repair.is_some())
            .map(|dialect| (say::save_patch(dialect.title()), Saving::Patch(dialect)))
            .collect::<Vec<_>>();
        let others = [
            (
                say::save_snapshot(super::widgets::moment(self.slider(), self.zone())),
                Saving::Snapshot,
            ),
            (say::save_step(self.scene.name(), self.run_name()), Saving::Step),
        ];
        Overlay::menu(
            say::save_title(),
            repair
                .into_iter()
                .chain(others)
                .chain(patches)
                .map(|(label, saving)| (label, Choice::Save(saving)))
                .collect(),
        )
    }

    /// The current key's rows as CSV: those on screen in the Snapshot view, else its whole chain.
    fn rows_to_copy(&self) -> (String, usize) {
        let (data, mut text) = (&self.scene.data, Vec::new());
        let mut chain = self
            .current()
            .map(|key| self.scene.chain(key, self.run(), &mut Cursor::default()).to_vec())
            .unwrap_or_default();
        chain.retain(|version| {
            self.state.view != View::Snapshot
                || When::at(self.slider()).selects(self.table(), version)
        });
        chain.truncate(1000);
        record::push_record(&mut text, data.columns().into_iter().map(Some));
        data.records(&chain).into_iter().for_each(|row| record::push_record(&mut text, row.values));
        (String::from_utf8_lossy(&text).into_owned(), chain.len())
    }
}

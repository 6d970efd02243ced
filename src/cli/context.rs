//! What every command has to hand: the flags, the language, and a way to open and to speak.

use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;

use super::args::{Cli, TablePath};
use super::meter::Meter;
use crate::commands::{Dataset, InPlace};
use crate::job::Settings;
use crate::sink::atomic;
use crate::source::{Location, Need};
use crate::tui::{self, Start, Theme};
use crate::words::{Error, Lang, Result, Text, cli as say, commands, common, visible};

pub struct Context<'a> {
    pub flags: &'a Settings,
    pub lang: Lang,
    pub ascii: bool,
    pub meter: Meter,
}

/// Prints a line on standard error, which may be closed.
pub fn tell(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", visible::text(line));
}

impl<'a> Context<'a> {
    pub fn new(cli: &'a Cli, lang: Lang) -> Self {
        Context { flags: &cli.settings, lang, ascii: cli.ascii, meter: Meter::default() }
    }

    pub fn theme(&self) -> Theme {
        Theme::new(
            self.lang,
            self.ascii,
            std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
        )
    }

    pub fn explore(&self, start: Start) -> Result<()> {
        tui::run(start, self.theme())
    }

    pub fn locate(&self, table: &TablePath) -> Result<Location> {
        self.busy();
        Location::find(table.path.as_deref(), self.flags)?.ok_or_else(commands::nothing_here)
    }

    pub fn open(&self, table: &TablePath, need: Need) -> Result<ManuallyDrop<Dataset>> {
        let dataset = self.load(self.locate(table)?, need)?;
        self.introduce(&dataset);
        Ok(dataset)
    }

    /// The table is never freed: the process is about to end, which does it faster.
    pub fn load(&self, location: Location, need: Need) -> Result<ManuallyDrop<Dataset>> {
        Dataset::load(location, need, &self.meter.progress).map(ManuallyDrop::new)
    }

    /// Makes sure that a table's stored rows can be read, or its replay where it has none.
    pub fn confirm_readable(&self, dataset: &Dataset) -> Result<()> {
        dataset.confirm_readable()?.into_iter().for_each(|note| self.say(common::note(note)));
        Ok(())
    }

    pub fn read(&self, table: &TablePath, need: Need) -> Result<ManuallyDrop<Dataset>> {
        let dataset = self.open(table, need)?;
        self.confirm_readable(&dataset).map(|()| dataset)
    }

    pub fn lock(&self, location: &mut Location) -> Result<InPlace> {
        let home = location.settings.history.clone().unwrap_or(location.home.clone());
        InPlace::begin(location, || self.say(say::waiting(home.display())))
    }

    pub fn dot(&self) -> &'static str {
        if self.ascii { " | " } else { " · " }
    }

    /// Says what was learned to a person at a terminal, and what was passed over to anyone.
    pub fn introduce(&self, dataset: &Dataset) {
        if std::io::stderr().is_terminal() {
            self.say(Text::join(dataset.job_in_brief(), self.dot()));
        }
        self.tell_notes(dataset);
    }

    /// A write says which job it used wherever its messages go, so that a log has it too.
    pub fn introduce_write(&self, dataset: &Dataset) {
        self.say(Text::join(dataset.job_in_brief(), self.dot()));
        self.tell_notes(dataset);
        dataset.dropped_columns().into_iter().for_each(|note| self.say(common::note(note)));
    }

    pub fn tell_notes(&self, dataset: &Dataset) {
        dataset.notes.iter().for_each(|note| self.say(common::note(note)));
    }

    fn busy(&self) {
        if std::io::stderr().is_terminal() {
            self.meter.start(self.lang);
        }
    }

    pub fn say(&self, text: Text) {
        self.meter.stop();
        tell(text.get(self.lang));
        self.busy();
    }

    pub fn report(&self, error: &Error) {
        self.meter.stop();
        error.lines(self.lang).iter().for_each(|line| tell(line));
    }

    pub fn print(&self, text: &str) -> Result<()> {
        self.meter.stop();
        std::io::stdout().write_all(text.as_bytes()).map_err(atomic::failure)
    }
}

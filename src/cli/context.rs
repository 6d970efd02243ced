//! What every command has to hand: the flags, the language, and a way to open and to speak.

use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;

use super::args::{Cli, TablePath};
use super::meter::Meter;
use crate::dataset::{Dataset, InPlace, Location, Need, Settings};
use crate::tui::{self, Start, Theme};
use crate::words::{Error, Lang, Result, Text, cli as say, common, dataset, visible};
use crate::write::atomic;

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
        Theme::new(self.lang, self.ascii, std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()))
    }

    pub fn explore(&self, start: Start) -> Result<()> {
        tui::run(start, self.theme())
    }

    pub fn locate(&self, table: &TablePath) -> Result<Location> {
        self.busy();
        Location::find(table.path.as_deref(), self.flags)?.ok_or_else(dataset::nothing_here)
    }

    pub fn open(&self, table: &TablePath, need: Need) -> Result<ManuallyDrop<Dataset>> {
        self.load(self.locate(table)?, need)
    }

    /// The table is never freed: the process is about to end, which does it faster.
    pub fn load(&self, location: Location, need: Need) -> Result<ManuallyDrop<Dataset>> {
        let dataset = Dataset::load(location, need, &self.meter.progress)?;
        self.introduce(&dataset);
        Ok(ManuallyDrop::new(dataset))
    }

    /// Opens a table to read its stored rows, or its replay where it has none.
    pub fn read(&self, table: &TablePath, need: Need) -> Result<ManuallyDrop<Dataset>> {
        let dataset = self.open(table, need)?;
        dataset.confirm_dates()?;
        if !dataset.home.has_history {
            dataset
                .confirm_replay(crate::table::Day::LAST, Default::default())?
                .into_iter()
                .for_each(|note| self.say(common::note(note)));
        }
        Ok(dataset)
    }

    pub fn lock(&self, location: &mut Location) -> Result<InPlace> {
        let home = location.settings.history.clone().unwrap_or(location.home.clone());
        InPlace::begin(location, || self.say(say::waiting(home.display())))
    }

    /// Says what was inferred to a person at a terminal, and what was passed over to anyone.
    pub fn introduce(&self, dataset: &Dataset) {
        if std::io::stderr().is_terminal() {
            self.say(Text::join(dataset.assumptions(), if self.ascii { " | " } else { " · " }));
        }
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

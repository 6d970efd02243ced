//! What to ask where a table cannot be opened, or not for certain, without an answer.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::Dataset;
use crate::job::{Decision, Settings};
use crate::source::Location;
use crate::table::stamp::DateOrder;
use crate::words::{Ask, Error, Text, questions as say};

const RAW_LINES: usize = 4;
const ENCODINGS: [&str; 6] = ["gbk", "big5", "shift_jis", "euc-kr", "windows-1252", "utf-16le"];
const ZONES: [&str; 6] =
    ["Asia/Shanghai", "UTC", "Asia/Tokyo", "Asia/Kolkata", "Europe/London", "America/New_York"];

/// A path and flags to open.
#[derive(Clone, Debug, PartialEq)]
pub struct Opening {
    pub path: Option<PathBuf>,
    pub flags: Settings,
}

pub struct Question {
    pub title: Text,
    /// Some of the file's lines, as they stand.
    pub lines: Vec<String>,
    pub answers: Vec<(Text, Opening)>,
    /// A setting whose value may be typed instead.
    pub typed: Option<&'static str>,
}

impl Opening {
    fn with(&self, change: impl FnOnce(&mut Settings)) -> Opening {
        let mut other = self.clone();
        change(&mut other.flags);
        other
    }

    /// The question that an error comes to, if an answer would get past it.
    pub fn question(&self, error: &Error) -> Option<Question> {
        let location = Location::find(self.path.as_deref(), &self.flags).ok()??;
        if let Some(question) = self.which_table() {
            return Some(question);
        }
        let (ask, (file, line)) = (error.ask()?, error.place()?);
        let raw = raw_lines(&location.home.join(file), line);
        let lines = raw.iter().map(|line| String::from_utf8_lossy(line).into_owned()).collect();
        let (title, answers, typed) = match ask {
            Ask::DateOrder => {
                let orders = [
                    (say::day_first(), DateOrder::DayFirst),
                    (say::month_first(), DateOrder::MonthFirst),
                ];
                let answers = orders.map(|(label, order)| {
                    (label, self.with(|flags| flags.date_order = Some(order)))
                });
                (say::which_order(), answers.into(), None)
            }
            Ask::Encoding => (say::which_encoding(), self.encodings(raw.last()?), Some("encoding")),
            Ask::Interval(names) if location.settings.start.is_none() => {
                let answer = |name: &String| {
                    (Text::plain(name), self.with(|flags| flags.start = Some(name.clone())))
                };
                (say::which_start(), names.iter().map(answer).collect(), None)
            }
            Ask::Interval(names) => {
                let answer = |name: &String| {
                    (Text::plain(name), self.with(|flags| flags.end = Some(name.clone())))
                };
                let others =
                    names.iter().filter(|name| Some(*name) != location.settings.start.as_ref());
                (say::which_end(), others.map(answer).collect(), None)
            }
        };
        Some(Question { title, lines, answers, typed })
    }

    /// The encodings that can read a line, each with what it makes of it.
    fn encodings(&self, line: &[u8]) -> Vec<(Text, Opening)> {
        let answer = |name: &str| {
            let text = encoding_rs::Encoding::for_label(name.as_bytes())?
                .decode_without_bom_handling_and_without_replacement(line)?;
            let sample: String = text.chars().take(48).collect();
            Some((
                Text::plain(format!("{name:13}{sample}")),
                self.with(|flags| flags.encoding = Some(name.into())),
            ))
        };
        ENCODINGS.into_iter().filter_map(answer).collect()
    }

    /// The path may be a folder of tables.
    fn which_table(&self) -> Option<Question> {
        let entries = self.path.as_deref().unwrap_or(Path::new(".")).read_dir().ok()?;
        let mut folders: Vec<PathBuf> = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.is_dir())
            .take(200)
            .collect();
        folders.sort();
        let is_table = |path: &PathBuf| {
            Location::find(Some(path), &self.flags)
                .is_ok_and(|found| found.is_some_and(|found| !found.is_guess))
        };
        let answer = |path: PathBuf| {
            (Text::plain(path.display()), Opening { path: Some(path), ..self.clone() })
        };
        let answers: Vec<_> = folders.into_iter().filter(is_table).map(answer).collect();
        (!answers.is_empty()).then(|| Question {
            title: say::which_table(),
            lines: Vec::new(),
            answers,
            typed: None,
        })
    }

    /// What is still worth asking about a table that has opened.
    pub fn doubt(&self, dataset: &Dataset) -> Option<Question> {
        let (location, history) = (dataset.location(), dataset.files().history.first()?);
        let raw = if history.source.as_text().is_some() {
            raw_lines(&history.file.path, 0)
        } else {
            Vec::new()
        };
        let lines = raw.iter().map(|line| String::from_utf8_lossy(line).into_owned()).collect();
        // A copy in another format, beside its twin, is the same table.
        let rival = location
            .rival
            .as_ref()
            .filter(|rival| rival.file_stem() != history.file.path.file_stem());
        if let Some((rival, used)) = rival.zip(location.settings.history.as_ref()) {
            let answer = |path: &PathBuf| {
                (Text::plain(path.display()), self.with(|flags| flags.history = Some(path.clone())))
            };
            return Some(Question {
                title: say::which_table(),
                lines,
                answers: [used, rival].map(answer).into(),
                typed: None,
            });
        }
        let own = dataset.zone().to_string();
        let zones = [own.as_str()].into_iter().chain(ZONES.into_iter().filter(|zone| *zone != own));
        let answers = zones
            .map(|zone| (Text::plain(zone), self.with(|flags| flags.timezone = Some(zone.into()))))
            .collect();
        let is_assumed = dataset.opened.learned.assumes(Decision::Zone);
        is_assumed.then(|| Question {
            title: say::which_zone(),
            lines,
            answers,
            typed: Some("timezone"),
        })
    }
}

/// A file's first line, and those that lead up to `line`.
fn raw_lines(path: &Path, line: u64) -> Vec<Vec<u8>> {
    let Ok(file) = std::fs::File::open(path).and_then(|file| {
        if file.metadata()?.is_file() { Ok(file) } else { Err(std::io::ErrorKind::Other.into()) }
    }) else {
        return Vec::new();
    };
    let last = if line == 0 { RAW_LINES } else { line as usize };
    let lines = BufReader::new(file.take(1 << 28))
        .split(b'\n')
        .map_while(Result::ok)
        .take(last)
        .enumerate();
    let shown = lines.filter(|(index, _)| *index == 0 || index + RAW_LINES > last);
    shown.map(|(_, line)| line.trim_ascii_end().iter().copied().take(2000).collect()).collect()
}

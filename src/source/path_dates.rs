//! Finds a partition's day in its path.

use chrono::Datelike;

use super::layout::{DataFile, split_extension};
use crate::table::stamp::{self, Form};
use crate::table::{Day, Instant, Schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathDate {
    Full(Instant),
    /// A month and a day, as in `userinfo0621.dat`.
    NoYear(u32, u32),
}

const HOURS: [&str; 4] = ["hour", "hr", "h", "hh"];

/// Whether a folder of this name holds a part of a date, as `month=6` does.
pub fn is_date_part(name: &str) -> bool {
    let name = Schema::fold(name);
    HOURS.contains(&name.as_str())
        || ["year", "y", "month", "m", "day", "d", "minute", "min"].contains(&name.as_str())
}

/// The dates of a table's partitions. Where folders tell them apart by date, a date in a file's
/// own name is only that of the query which wrote it.
pub fn of_all(files: &[DataFile]) -> Vec<Option<PathDate>> {
    let by_folder = |file: &DataFile| {
        let mut trail = file.trail.clone();
        trail.last_mut()?.clear();
        of(&DataFile { trail, ..file.clone() })
    };
    let by_folders: Vec<Option<PathDate>> = files.iter().map(by_folder).collect();
    let are_told_apart = by_folders.iter().all(Option::is_some)
        && by_folders.iter().any(|date| *date != by_folders[0]);
    if are_told_apart { by_folders } else { files.iter().map(of).collect() }
}

/// The date in the path: that of a `dt=` folder, else of the folders' names, else of the file's.
pub fn of(file: &DataFile) -> Option<PathDate> {
    let column = |names: &[&str]| {
        file.path_columns()
            .find(|(name, _)| names.contains(&&*Schema::fold(name)))?
            .1?
            .parse::<u32>()
            .ok()
    };
    let split = || {
        let day = Day::from_ymd(
            column(&["year", "y"])? as i32,
            column(&["month", "m"])?,
            column(&["day", "d"]).unwrap_or(1),
        )?;
        Some(day.start())
    };
    let folder_value = || file.path_columns().filter_map(|(_, value)| folder_date(value?)).last();
    let (name, folders) = file.trail.split_last()?;
    let stem = split_extension(name).0;
    // The ids in Hadoop's own file names hold runs of digits that pass for dates.
    let stem = if stem.starts_with("part-") && stem.len() > 24
        || is_hive_name(name)
        || is_trino_name(name)
    {
        ""
    } else {
        stem
    };
    let nested = || folders.windows(3).find_map(|three| plausible(&three.join("-")));
    let named =
        || std::iter::once(stem).chain(folders.iter().rev().map(String::as_str)).find_map(within);
    let full = split().or_else(folder_value).or_else(nested).or_else(named);
    let hour = column(&HOURS).filter(|hour| *hour < 24).unwrap_or(0);
    let minute = column(&["minute", "min"]).filter(|minute| *minute < 60).unwrap_or(0);
    let with_time = |date: Instant| {
        if date.is_midnight() {
            date + i64::from(hour * 60 + minute) * 60 * Instant::SECOND
        } else {
            date
        }
    };
    full.map(with_time).map(PathDate::Full).or_else(|| without_year(stem))
}

/// Whether a name begins with the id of a query, as in `20200621_031500_00012_abcde`.
fn is_trino_name(name: &str) -> bool {
    let digits =
        |part: &str| if part.bytes().all(|byte| byte.is_ascii_digit()) { part.len() } else { 0 };
    name.split('_').take(3).map(digits).eq([8, 6, 5])
}

/// Whether Hive itself named this file, as `000000_0` or `part-00000` with no format's extension.
pub fn is_hive_name(name: &str) -> bool {
    let numbered =
        name.get(..7).is_some_and(|start| start.starts_with("00") && start.ends_with('_'));
    (numbered || name.starts_with("part-")) && split_extension(name).1.is_none()
}

/// The date that is the whole value of a `name=value` folder.
pub fn folder_date(value: &str) -> Option<Instant> {
    match value.len() {
        4 => plausible(value).filter(|year| (1990..2100).contains(&year.day().date().year())),
        10 if value.is_ascii() && !value.contains(['-', '/', '.']) => {
            plausible(&format!("{value}0000"))
        }
        _ => plausible(value),
    }
}

fn plausible(text: &str) -> Option<Instant> {
    let stamp = stamp::parse(text.as_bytes(), Default::default())?;
    let is_epoch = stamp.form == Form::Number && stamp.offset.is_some();
    let in_range = (1900..2099).contains(&stamp.wall.day().date().year());
    (in_range && !is_epoch && stamp.form != Form::Either).then_some(stamp.wall)
}

/// The longest date that begins at a run of digits in `name`.
fn within(name: &str) -> Option<Instant> {
    let name = name.replace('_', "-");
    let is_digit = |at: usize| name.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut starts = (0..name.len()).filter(|&at| is_digit(at) && !is_digit(at.wrapping_sub(1)));
    starts.find_map(|start| {
        let ends = (start + 6..=name.len().min(start + 19)).rev().filter(|&end| !is_digit(end));
        ends.filter_map(|end| name.get(start..end)).find_map(plausible)
    })
}

fn without_year(stem: &str) -> Option<PathDate> {
    let digits = stem
        .rsplit(|c: char| !c.is_ascii_digit())
        .find(|run| !run.is_empty())
        .filter(|run| run.len() == 4)?;
    let (month, day) = (digits[..2].parse().ok()?, digits[2..].parse().ok()?);
    Day::from_ymd(2020, month, day).map(|_| PathDate::NoYear(month, day))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn date(path: &str) -> String {
        match of(&DataFile::held(path, Default::default())) {
            Some(PathDate::Full(instant)) => instant.day().to_string(),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn days_in_paths() {
        let paths = [
            "dt=2020-06-21/userinfo0620.dat",
            "p/dt=20200621/hr=03/000000_0",
            "p/dt=2020062103/000000_0",
            "user_info_20200621/part-00000-20200101-a726-4031-ae28-c000",
            "export_20240101/2020-06-21.csv.gz",
            "users_2020_06_21.csv",
            "用户2020年6月21日.csv",
            "p/year=2020/month=6/day=21/a.csv",
            "p/2020/06/21/a.csv",
        ];
        for path in paths {
            assert_eq!(date(path), "2020-06-21", "{path}");
        }
        assert_eq!(date("userinfo0621.dat"), "Some(NoYear(6, 21))");
        assert_eq!(date("p/part-00001.csv"), "None");
    }
}

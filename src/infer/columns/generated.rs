//! Recognises the columns that a job makes up, and reads off the pattern that each follows.

use foldhash::HashSet;

use crate::infer::history_sample::{HistorySample, SampleChain, SampleRow};
use crate::infer::sampling::Extent;
use crate::infer::{Evidence, commonest};
use crate::job::{GeneratedKind, Job};
use crate::merge::SEVERAL;
use crate::table::stamp::is_open_marker;
use crate::table::{Column, Generated, Instant, Schema, Spelling, names, value};
use crate::words::{Result, job as say};

pub struct Look<'a> {
    pub job: &'a Job,
    pub history: &'a HistorySample<'a>,
    pub chains: &'a [SampleChain],
    pub evidence: &'a Evidence,
}

/// A pattern holds although a fault has broken it in some rows.
fn is_most(count: usize, of: usize) -> bool {
    count > 0 && count * 4 >= of * 3
}

impl Look<'_> {
    fn name(&self, column: Column) -> &str {
        self.job.schema.name(column)
    }

    fn rows(&self) -> impl Iterator<Item = &SampleRow> + Clone {
        self.history.rows.iter().step_by(self.history.rows.len() / 1024 + 1)
    }

    fn instant(&self, row: &SampleRow, column: Column) -> Option<Instant> {
        self.job.dates().instant(self.history.get(row, column)?)
    }

    fn of_kind(&self, kind: GeneratedKind, column: Column) -> Option<Generated> {
        self.describe(kind, column).ok()
    }

    /// With no partitions to rule them out, business columns look like generated ones too, so a
    /// name must say so first.
    pub fn by_name(&self, column: Column) -> Option<Generated> {
        let name = self.name(column);
        let stands_after_dates = name
            == names::numbered(self.job.schema.file_order.iter().position(|own| *own == column)?)
            && name != names::numbered(column.0);
        let may_be_flag =
            names::is_current_flag(name) || names::may_be_current_flag(name) || stands_after_dates;
        let is_truth = || {
            self.history.values(column).take(64).all(|word| value::truth(word.as_bytes()).is_some())
        };
        if may_be_flag
            && is_truth()
            && let Some(flag) = self.current_flag(column)
        {
            return Some(flag);
        }
        if names::is_bookkeeping(name) || names::is_version_number(name) {
            return self.by_dates(column).or_else(|| self.by_pattern(column));
        }
        self.by_tool(column).or_else(|| {
            self.is_surrogate_key(column)
                .then_some(Generated::SurrogateKey)
                .filter(|_| column.0 == 0 && !self.job.schema.key.contains(&column))
        })
    }

    fn by_tool(&self, column: Column) -> Option<Generated> {
        let kind = match Schema::fold(self.name(column)).as_str() {
            "dbtscdid" => GeneratedKind::DbtScdId,
            "dbtisdeleted" => GeneratedKind::DeleteMarker,
            "dltid" => GeneratedKind::DltId,
            "dltloadid" => GeneratedKind::DltLoadId,
            _ => return None,
        };
        self.of_kind(kind, column)
    }

    /// A column that only repeats what the start or the end says.
    pub fn by_dates(&self, column: Column) -> Option<Generated> {
        let (zone, total) = (self.job.convention.zone, self.rows().count());
        let is_copy = |row: &SampleRow, of: Instant| {
            self.instant(row, column)
                .is_some_and(|own| own == of || own == zone.start_of(zone.day(of)))
        };
        let copies_end = |row: &&SampleRow| {
            if row.is_open() {
                self.history.get(row, column).is_none_or(is_open_marker)
            } else {
                is_copy(row, row.end)
            }
        };
        let closed = || self.rows().filter(|row| !row.is_open());
        let has_values = self.history.values(column).next().is_some();
        if has_values
            && is_most(self.rows().filter(copies_end).count(), total)
            && closed().filter(copies_end).count() * 2 >= closed().count()
        {
            return self.of_kind(GeneratedKind::CopyOfEnd, column);
        }
        // The day of a start is also that of the row's update time, which is for the partitions to
        // supply.
        let is_exact = |row: &&SampleRow| self.instant(row, column) == Some(row.start);
        if is_most(self.rows().filter(is_exact).count(), total)
            && (names::is_bookkeeping(self.name(column)) || !self.job.convention.timed)
            && total >= SEVERAL.min(self.history.rows.len())
            && self.is_the_jobs_copy(column)
        {
            return self.of_kind(GeneratedKind::CopyOfStart, column);
        }
        self.by_tool(column).or_else(|| self.current_flag(column))
    }

    /// Whether a column that equals the start is the job's own, and not a renamed date of the
    /// source.
    fn is_the_jobs_copy(&self, column: Column) -> bool {
        names::is_bookkeeping(self.name(column))
            || self.rows().all(|row| self.instant(row, column) == Some(row.start))
    }

    fn current_flag(&self, column: Column) -> Option<Generated> {
        let flag = self.of_kind(GeneratedKind::CurrentFlag, column)?;
        let Generated::CurrentFlag(words) = &flag else { return None };
        let agrees = |is_open: bool| {
            let rows = self.rows().filter(move |row| row.is_open() == is_open);
            is_most(
                rows.clone()
                    .filter(|row| {
                        self.history.get(row, column) == Some(&words[usize::from(!is_open)])
                    })
                    .count(),
                rows.count(),
            )
        };
        let is_named = names::is_current_flag(self.name(column));
        let has_two_words = || {
            self.history
                .values(column)
                .take(1024)
                .all(|word| words.iter().any(|known| known == word))
        };
        let may_be_unseen = names::may_be_current_flag(self.name(column))
            && self.evidence.has_partitions()
            && self.rows().all(SampleRow::is_open);
        (is_named || (agrees(true) && (agrees(false) || may_be_unseen) && has_two_words()))
            .then_some(flag)
    }

    /// A column that counts rows or versions, or says when its row was written.
    pub fn by_pattern(&self, column: Column) -> Option<Generated> {
        let kind = if self.is_version_number(column) {
            GeneratedKind::VersionNumber
        } else if self.is_surrogate_key(column) {
            GeneratedKind::SurrogateKey
        } else if self.is_load_time(column) {
            GeneratedKind::LoadTime
        } else if self.is_row_id(column) {
            GeneratedKind::RowId
        } else if self.is_delete_marker(column) {
            GeneratedKind::DeleteMarker
        } else {
            return None;
        };
        self.of_kind(kind, column)
    }

    fn number(&self, row: &SampleRow, column: Column) -> Option<u64> {
        self.history
            .get(row, column)
            .filter(|text| !text.starts_with('0') || text.len() == 1)?
            .parse()
            .ok()
    }

    fn is_version_number(&self, column: Column) -> bool {
        let steps = || {
            self.chains.iter().flat_map(|chain| chain.array_windows()).map(|[a, b]| {
                self.number(a, column).map(|number| number + 1) == self.number(b, column)
            })
        };
        let firsts = self.chains.iter().map(|chain| self.number(&chain[0], column));
        let starts_alike = commonest(firsts).is_some_and(|(first, count)| {
            first.is_some_and(|first| first <= 1) && count * 2 > self.chains.len()
        });
        let is_shown = steps().count() >= SEVERAL || names::is_version_number(self.name(column));
        starts_alike
            && is_shown
            && steps().filter(|is_next| *is_next).count() * 4 >= steps().count() * 3
    }

    /// Numbers that no two rows share, and that grow from run to run.
    fn is_surrogate_key(&self, column: Column) -> bool {
        let Some(numbers) =
            self.rows().map(|row| self.number(row, column)).collect::<Option<HashSet<u64>>>()
        else {
            return false;
        };
        let grows = |[a, b]: &[SampleRow; 2]| self.number(a, column) < self.number(b, column);
        let steps = || self.chains.iter().flat_map(|chain| chain.array_windows());
        let span = numbers.iter().max().zip(numbers.iter().min()).map_or(0, |(max, min)| max - min);
        let is_dense = self.evidence.extent == Extent::Whole
            && numbers.len() >= SEVERAL
            && span < 2 * self.history.rows.len() as u64;
        let is_shown = names::is_surrogate(self.name(column))
            || is_dense
            || (steps().count() >= 4 * SEVERAL && steps().all(grows));
        is_most(numbers.len(), self.rows().count())
            && is_shown
            && steps().filter(|step| grows(step)).count() * 4 >= steps().count() * 3
    }

    fn is_row_id(&self, column: Column) -> bool {
        let is_id = |text: &str| {
            text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        };
        let values: HashSet<&str> =
            self.rows().filter_map(|row| self.history.get(row, column)).collect();
        let is_uuid = values.iter().all(|text| text.len() == 36);
        let is_named = names::is_surrogate(self.name(column)) || names::is_id(self.name(column));
        let changes = self.chains.iter().flat_map(|chain| chain.array_windows()).all(|[a, b]| {
            a.start == b.start || self.history.get(a, column) != self.history.get(b, column)
        });
        let is_shown = self.chains.iter().any(|chain| chain.len() > 1)
            || names::is_surrogate(self.name(column));
        is_most(values.len(), self.rows().count())
            && values.iter().all(|text| is_id(text))
            && (is_uuid || is_named)
            && changes
            && is_shown
    }

    /// How long after its start, or its close, each row has the column's time.
    fn lags(&self, column: Column, from_close: bool) -> impl Iterator<Item = Option<i64>> {
        let change = move |row: &SampleRow| {
            if from_close && !row.is_open() {
                self.job.convention.half_open(row.end)
            } else {
                row.start
            }
        };
        let first_load = self.evidence.known.dates.first().copied().unwrap_or(Instant::UNKNOWN);
        // A first load may be backdated by any length of time.
        let is_telling = move |row: &&SampleRow| {
            !row.start.is_backdated()
                && (row.start >= first_load || self.rows().all(|row| row.start < first_load))
        };
        let rows: Vec<&SampleRow> = self.rows().filter(is_telling).collect();
        rows.into_iter().map(move |row| Some(self.instant(row, column)? - change(row)))
    }

    fn timely_count(&self, column: Column, from_close: bool) -> usize {
        // A job may run a weekend after its data's day.
        self.lags(column, from_close)
            .flatten()
            .filter(|lag| (-Instant::DAY..=4 * Instant::DAY).contains(lag))
            .count()
    }

    /// Times that follow the starts closely. Unlike a source's update times, a run's are all alike.
    fn is_load_time(&self, column: Column) -> bool {
        let is_named =
            names::is_bookkeeping(self.name(column)) || names::is_load_time(self.name(column));
        if is_named || !self.history.is_dated(column) {
            return is_named && self.history.is_dated(column);
        }
        let hours: HashSet<i64> = self
            .rows()
            .filter_map(|row| Some(self.instant(row, column)?.0 / Instant::HOUR))
            .collect();
        let days: HashSet<i64> = hours.iter().map(|hour| hour / 24).collect();
        let timely = self.timely_count(column, false).max(self.timely_count(column, true));
        is_most(timely, self.lags(column, false).count())
            && timely >= SEVERAL
            && hours.len() <= 2 * days.len()
    }

    /// A yes or no whose yes is on rows that only repeat the version before them.
    fn is_delete_marker(&self, column: Column) -> bool {
        let truth = |row: &SampleRow| value::truth(self.history.get(row, column)?.as_bytes());
        let repeats = |a: &SampleRow, b: &SampleRow| {
            let supplied = self.job.schema.columns().filter(|other| {
                Schema::position(&self.job.partition_columns, self.name(*other)).is_some()
            });
            supplied.take(64).all(|other| {
                self.history
                    .get(b, other)
                    .is_none_or(|value| Some(value) == self.history.get(a, other))
            })
        };
        let marked = || {
            self.chains
                .iter()
                .flat_map(|chain| chain.array_windows())
                .filter(|[_, b]| truth(b) == Some(true))
        };
        let is_shown = marked().count() >= SEVERAL
            && marked().all(|[a, b]| repeats(a, b))
            && self.chains.iter().all(|chain| truth(&chain[0]) == Some(false));
        self.evidence.has_partitions()
            && self.rows().all(|row| truth(row).is_some())
            && (is_shown
                || (names::is_deleted_flag(self.name(column)) && marked().next().is_some()))
    }

    /// The details of a column of a known kind. Fails if its values do not show them.
    pub fn describe(&self, kind: GeneratedKind, column: Column) -> Result<Generated> {
        let usual = |is_wanted: fn(&SampleRow) -> bool| {
            commonest(
                self.rows().filter(|row| is_wanted(row)).map(|row| self.history.get(row, column)),
            )
            .map(|(value, _)| value)
        };
        let times: Vec<&str> =
            self.history.values(column).filter(|text| !is_open_marker(text)).take(64).collect();
        let spelling = |or: Spelling| {
            Spelling::learn(&times, self.job.date_order.unwrap_or_default()).unwrap_or(or)
        };
        let first_word = self.history.values(column).next();
        let unshown = || say::pattern_unshown(self.name(column));
        Ok(match kind {
            GeneratedKind::SurrogateKey => Generated::SurrogateKey,
            GeneratedKind::DbtScdId => Generated::DbtScdId,
            GeneratedKind::DltId => Generated::DltId,
            GeneratedKind::DltLoadId => Generated::DltLoadId,
            GeneratedKind::RowId => Generated::RowId {
                like: first_word
                    .unwrap_or(&"0".repeat(32))
                    .replace(|c: char| c.is_ascii_digit(), "0"),
            },
            GeneratedKind::VersionNumber => Generated::VersionNumber {
                first: self
                    .rows()
                    .filter_map(|row| self.number(row, column))
                    .min()
                    .map_or(1, |first| first.min(1) as u32),
            },
            GeneratedKind::DeleteMarker => Generated::DeleteMarker(
                value::truth_words(first_word.unwrap_or("true")).ok_or_else(unshown)?,
            ),
            GeneratedKind::CurrentFlag => {
                let (yes, no) =
                    (usual(SampleRow::is_open).flatten(), usual(|row| !row.is_open()).flatten());
                let is_truth =
                    first_word.is_none_or(|word| value::truth(word.as_bytes()).is_some());
                Generated::CurrentFlag(
                    match yes.zip(no).filter(|(yes, no)| {
                        yes != no
                            && (!is_truth
                                || value::truth(yes.as_bytes()) != Some(false)
                                || !names::is_current_flag(self.name(column)))
                    }) {
                        Some((yes, no)) => [yes.into(), no.into()],
                        None => {
                            value::truth_words(first_word.unwrap_or("true")).ok_or_else(unshown)?
                        }
                    },
                )
            }
            GeneratedKind::CopyOfStart => {
                Generated::CopyOfStart(spelling(self.job.convention.start_spelling))
            }
            GeneratedKind::CopyOfEnd => {
                let open =
                    usual(SampleRow::is_open).unwrap_or(self.job.convention.open_end.as_deref());
                let like_open = open.and_then(|open| Spelling::learn(&[open], Default::default()));
                Generated::CopyOfEnd {
                    spelling: spelling(like_open.unwrap_or(self.job.convention.end_spelling)),
                    open: open.map(String::from),
                }
            }
            GeneratedKind::LoadTime => {
                let is_renewed_on_close =
                    self.timely_count(column, true) > self.timely_count(column, false);
                let lags = self.lags(column, is_renewed_on_close).count();
                let lag = commonest(self.lags(column, is_renewed_on_close).flatten())
                    .filter(|(_, count)| count * 2 > lags);
                Generated::LoadTime {
                    spelling: spelling(Spelling::TIMESTAMP),
                    lag: lag.map(|(lag, _)| lag),
                    is_renewed_on_close,
                }
            }
        })
    }
}

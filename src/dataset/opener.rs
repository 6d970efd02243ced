//! Opens a table: describes its files, loads them, and starts again when the rows teach better.

use super::evidence::{Evidence, KeyFilter};
use super::feed_columns::{Fed, Part};
use super::locate::Location;
use super::roles::{self, Hindsight, Roles};
use super::sources::Sources;
use super::stored_columns::{SAMPLE_ROWS, Stored};
use super::{Dataset, typed};
use crate::read::dated::PathDate;
use crate::read::{self, Clock, Dating, Focus, Habits, Input, Job, Keep, Progress, Reading, Stop, Tally};
use crate::table::stamp::{self, DateOrder};
use crate::table::{Day, Instant, Key, Origin, Rows};
use crate::words::{Result, dataset as say};

/// A history smaller than this is loaded whole, whatever the job.
const WORTH_FOCUSING: u64 = 512 << 10;

/// What a job needs of a table.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    Everything,
    /// Every row's key, dates and digest, and text only where those leave a doubt.
    Verdict,
    /// The stored rows; the partitions only if there is no history.
    History,
    /// The stored rows in focus; the partitions only if there is no history.
    Stored(Focus<'a>),
    /// The partitions of these days, and in `narrow` form only the chains of their keys.
    Days {
        days: &'a [Day],
        narrow: bool,
    },
}

pub struct Opener<'a> {
    pub(super) sources: Sources,
    pub(super) progress: &'a Progress,
    pub(super) habits: Habits,
    pub(super) hindsight: Hindsight,
    pub(super) date_order: Option<DateOrder>,
    pub(super) may_focus: bool,
    sample_rows: usize,
    is_nightly: bool,
}

/// The files as one attempt reads them.
pub(super) struct Description {
    pub stored: Option<Stored>,
    pub fed: Fed,
    pub roles: Roles,
    pub clock: Clock,
}

/// `None` says that something was learned, and the attempt must be made again.
type Attempt<T> = std::result::Result<Option<T>, Stop>;

impl<'a> Opener<'a> {
    /// For the nightly merge, the history need not exist yet.
    pub fn new(location: Location, is_nightly: bool, progress: &'a Progress) -> Result<Self> {
        let date_order = location.settings.date_order;
        let sources = Sources::open(location, is_nightly)?;
        let mut opener = Opener {
            sources,
            progress,
            habits: Habits::default(),
            hindsight: Hindsight::default(),
            date_order,
            sample_rows: SAMPLE_ROWS,
            may_focus: true,
            is_nightly,
        };
        opener.until_settled(Opener::sort_out)?;
        Ok(opener)
    }

    fn until_settled<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Attempt<T>) -> Result<T> {
        loop {
            match attempt(self) {
                Ok(Some(done)) => return Ok(done),
                Ok(None) => {}
                Err(Stop::Learned(kind, habit)) if self.habits.learn(kind, habit) => {}
                Err(Stop::Failed(error)) => return Err(error),
                Err(_) => return Err(say::mixed_dialects()),
            }
        }
    }

    fn describe_history(&mut self) -> std::result::Result<(Option<Stored>, Clock), Stop> {
        let settings = &self.sources.location.settings;
        let mut clock = Clock {
            order: self.date_order.unwrap_or_default(),
            zone: typed::zone(settings)?,
            open_end: settings.open_end.clone().filter(|end| !stamp::is_far_future(end.as_bytes())),
            days_as_timestamps: false,
        };
        self.sources.history.iter().for_each(|input| input.suggest(&mut self.habits));
        Ok((Stored::describe(&self.sources, &mut self.habits, &mut clock, self.sample_rows)?, clock))
    }

    /// Settles what the paths alone leave open: whether they are a history, copies of it, and of which year.
    fn sort_out(&mut self) -> Attempt<()> {
        let lacks_year = |sources: &Sources| {
            sources.partitions.iter().any(|partition| matches!(partition.date, Some(PathDate::NoYear(..))))
        };
        if !self.sources.location.is_guess && self.sources.copies.len() < 3 && !lacks_year(&self.sources) {
            return Ok(Some(()));
        }
        let (stored, clock) = self.describe_history()?;
        let (sources, habits) = (&mut self.sources, &self.habits);
        let day = |text: &str| {
            stamp::evident(text.as_bytes())
                .map(|stamp| stamp.wall)
                .filter(|wall| *wall < stamp::FAR_FUTURE)
                .map(Instant::day)
        };
        let mut anchor = stored.as_ref().and_then(|stored| stored.column(stored.start).filter_map(day).max());
        match (&stored, sources.copies.iter().nth_back(1)) {
            (None, _) if sources.location.is_guess => sources.take_as_partitions()?,
            // Two days running whose rows all start on that day are parts by start, not lost histories.
            (Some(stored), Some((&eve, copy)))
                if sources.copies.len() > 2
                    && stored.column(stored.start).all(|start| day(start) == sources.copy_day) =>
            {
                let inputs = sources.open_files(&copy.files)?;
                let sample = inputs
                    .first()
                    .map(|input| input.sample(SAMPLE_ROWS, habits, &sources.options, &clock))
                    .transpose()?
                    .unwrap_or_default();
                if sample.iter().all(|row| row.get(stored.start).and_then(|start| day(start.as_deref()?)) == Some(eve))
                {
                    sources.take_as_union()?;
                }
            }
            _ => {}
        }
        if anchor.is_none() && lacks_year(sources) {
            // A partition's own day is often among its values, as a new user's `regdate` is.
            let last = sources.partitions.iter().rev().take(3);
            for (partition, input) in last.clone().zip(Input::open_all(
                &last.map(|partition| partition.file.clone()).collect::<Vec<_>>(),
                &sources.options,
                &[],
                true,
            )?) {
                let is_own = |day: &Day| {
                    partition.date
                        == Some(PathDate::NoYear(
                            chrono::Datelike::month(&day.date()),
                            chrono::Datelike::day(&day.date()),
                        ))
                };
                let days = input
                    .sample(SAMPLE_ROWS, habits, &sources.options, &clock)?
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter_map(|value| day(&value));
                anchor = anchor.max(days.max().filter(is_own));
            }
        }
        sources.settle_years(anchor)?;
        Ok(Some(()))
    }

    pub fn open(&mut self, need: Need) -> Result<Dataset> {
        let parts = self.open_partitions(need)?;
        let base = self.base_copy(need, &parts)?;
        self.until_settled(|opener| {
            let Some(description) = opener.describe(&parts)? else { return Ok(None) };
            let (rows, tallies, evidence) = opener.load(&description, &parts, &base, need)?;
            Ok(opener.interpret(description, &parts, rows, tallies, evidence)?)
        })
    }

    fn open_partitions(&mut self, need: Need) -> Result<Vec<Part>> {
        let sources = &self.sources;
        let is_wanted = |day: Option<Day>| match need {
            Need::History | Need::Stored(_) => sources.history.is_empty(),
            Need::Days { days, .. } => day.is_none_or(|day| days.binary_search(&day).is_ok()),
            _ => true,
        };
        let wanted: Vec<_> = sources
            .partitions
            .iter()
            .filter(|partition| !partition.file.copying && is_wanted(sources.day(partition)))
            .collect();
        let header = sources.history.iter().find_map(Input::header);
        let files: Vec<_> = wanted.iter().map(|partition| partition.file.clone()).collect();
        let inputs = Input::open_all(
            &files,
            &sources.options,
            header.unwrap_or(&sources.location.settings.columns),
            header.is_none() && !sources.history.is_empty(),
        )?;
        inputs.iter().for_each(|input| input.suggest(&mut self.habits));
        Ok(inputs.into_iter().zip(wanted).map(|(input, partition)| (input, partition.instant())).collect())
    }

    /// An earlier whole copy to start the replay from, where the partitions do not reach back to the first load.
    fn base_copy(&self, need: Need, parts: &[Part]) -> Result<Vec<Input>> {
        let sources = &self.sources;
        let first = parts
            .first()
            .and_then(|(_, date)| *date)
            .map(Instant::day)
            .filter(|_| matches!(need, Need::Everything | Need::Verdict));
        let copy = first
            .and_then(|first| sources.copies.range(first - 1..).next())
            .filter(|(day, _)| Some(**day) < sources.copy_day);
        copy.map_or(Ok(Vec::new()), |(_, copy)| sources.open_files(&copy.files))
    }

    fn describe(&mut self, parts: &[Part]) -> Attempt<Description> {
        let (stored, mut clock) = self.describe_history()?;
        let (sources, settings) = (&self.sources, &self.sources.location.settings);
        if let (None, Some(first)) = (&stored, sources.history.first()) {
            return Err(say::no_interval(first.header().unwrap_or_default().join(", "))
                .in_file(&first.file.name)
                .into());
        }
        let rows = if stored.is_some() { 16 } else { self.sample_rows / 2 };
        let sampled = parts.iter().scan(0, |filled, (input, _)| {
            *filled += usize::from(!input.is_empty());
            (*filled <= 3).then(|| input.sample(rows, &self.habits, &sources.options, &clock))
        });
        let samples = sampled.collect::<std::result::Result<Vec<_>, _>>()?;
        let fed =
            Fed::describe(parts, &samples, stored.as_ref().map(Stored::schema).as_ref(), settings, self.is_nightly)?;
        if let Some((input, _)) =
            parts.iter().find(|(input, date)| date.is_none() && fed.day_column.is_none() && !input.is_empty())
        {
            let is_alone = sources.history.is_empty() && parts.len() == 1;
            return Err(if is_alone { say::neither_kind(fed.names.join(", ")) } else { say::undated() }
                .in_file(&input.file.name)
                .into());
        }
        if stored.is_none() && fed.names.is_empty() {
            return Err(say::empty(settings.partitions.first().unwrap_or(&sources.location.home).display()).into());
        }
        let dated = fed.day_column.iter().flat_map(|name| fed.column(name));
        clock.zone = clock.zone.or_else(|| {
            dated.filter_map(|(text, _)| stamp::evident(text.as_bytes())?.offset).map(crate::table::Zone::Fixed).next()
        });
        let roles = roles::assign(stored.as_ref(), &fed, settings, &self.hindsight)?;
        if roles.wants_more_rows && self.sample_rows == SAMPLE_ROWS {
            self.sample_rows = 20_000;
            return Ok(None);
        }
        Ok(Some(Description { stored, fed, roles, clock }))
    }

    fn load(
        &self,
        description: &Description,
        parts: &[Part],
        base: &[Input],
        need: Need,
    ) -> std::result::Result<(Rows, [Tally; 2], Evidence), Stop> {
        let (Description { stored, fed, roles, clock }, sources) = (description, &self.sources);
        let mut jobs = Vec::new();
        for (inputs, origin) in [(&sources.history[..], Origin::History), (base, Origin::Copy)] {
            for (stored, input) in stored.iter().flat_map(|stored| inputs.iter().map(move |input| (stored, input))) {
                jobs.push(Job { input, shape: stored.shape(input)?, origin, dating: Dating::Path(Instant::UNKNOWN) });
            }
        }
        let stored_jobs = jobs.len();
        for (input, date) in parts.iter().filter(|(input, _)| !input.is_empty()) {
            let dating = roles.day_column.map_or(Dating::Path(date.unwrap_or(Instant::UNKNOWN)), Dating::Column);
            jobs.push(Job {
                input,
                shape: fed.shape(input, &roles.schema, date.map(Instant::day))?,
                origin: Origin::Partition,
                dating,
            });
        }
        let reading = Reading {
            schema: &roles.schema,
            clock,
            deletes: roles.deletes.as_ref(),
            created: roles.created,
            own_time: roles.order_by.filter(|_| !fed.is_journal),
            day_offset: sources.location.settings.day_offset.unwrap_or(0).into(),
            focus: None,
            keep: if matches!(need, Need::Verdict) { Keep::OnDemand } else { Keep::All },
        };
        let load = |jobs: &[Job], reading| read::load(jobs, reading, &self.habits, &sources.options, self.progress);
        let size = |jobs: &[Job]| jobs.iter().map(|job| job.input.size()).sum::<u64>();
        let (history_jobs, partition_jobs) = jobs.split_at(stored_jobs);
        let may_focus = self.may_focus && size(history_jobs) >= WORTH_FOCUSING.max(4 * size(partition_jobs));
        let ((rows, tallies), is_partial) = match need {
            Need::Stored(wanted) if may_focus => {
                (load(&jobs, Reading { focus: Some(wanted), keep: Keep::Focused, ..reading })?, true)
            }
            Need::Days { narrow: true, .. } if may_focus => {
                let (arrivals, [_, partitions]) = load(partition_jobs, reading)?;
                let keys = KeyFilter::of(&arrivals);
                let focus = |key: Key, _, _| keys.may_hold(key).into();
                let (mut rows, [history, _]) =
                    load(history_jobs, Reading { focus: Some(&focus), keep: Keep::Rewritable, ..reading })?;
                rows.chunks.extend(arrivals.chunks);
                ((rows, [history, partitions]), true)
            }
            _ => (load(&jobs, reading)?, false),
        };
        Ok((rows, tallies, Evidence { is_partial }))
    }
}

//! Opens a table: samples its files, learns its job once, and loads what a command needs of it.

use std::sync::Arc;

use super::glimpse::{self, Glimpse, estimated_rows};
use super::{Dataset, proof};
use crate::infer::sampling::{self, Extent, Miss};
use crate::infer::{self, Dating, Evidence, Layout, Learned, Paths};
use crate::job::{Job, Sample, typed};
use crate::merge::{Known, Zipper};
use crate::source::{
    self, Loaded, Location, Need, Partition, PartitionColumns, Pick, Progress, TableFiles,
};
use crate::table::{Instant, Zone};
use crate::words::{Ask, Result, Text, commands as say, job};

/// The first rows of a partition that are looked at, whichever keys they have.
const HEAD_ROWS: u64 = 256;

/// A table's files and its job, before any row is loaded.
pub struct OpenTable {
    pub files: TableFiles,
    pub learned: Learned,
    /// Whether the job was learned from every row.
    pub is_sampled_whole: bool,
    /// Whether the partitions explain nothing in the history, so that the two cannot be compared.
    pub is_unaligned: bool,
}

impl OpenTable {
    pub fn new(location: Location) -> Result<Arc<OpenTable>> {
        OpenTable::open(location, None)
    }

    /// With `tonight`, the history need not exist yet, and a lone file with no day has that one.
    pub(super) fn open(location: Location, tonight: Option<Instant>) -> Result<Arc<OpenTable>> {
        let mut files = TableFiles::open_history(location, tonight.is_some())?;
        let mut glimpse = Glimpse::of(&mut files)?;
        files.open_partitions(glimpse.as_ref().and_then(Glimpse::last_start))?;
        glimpse.iter_mut().for_each(|glimpse| glimpse.name_columns(&mut files));
        let stored_layout = glimpse.as_ref().map(|glimpse| glimpse.layout(&files)).transpose()?;
        let schema = stored_layout.as_ref().map(|layout| &layout.schema);
        files.partition_columns =
            PartitionColumns::of(&files.partitions, schema, &files.location.settings)?;

        let zone = stored_layout
            .as_ref()
            .map(|layout| layout.convention.zone)
            .or(typed::zone(&files.location.settings)?);
        let heads = heads(&files, HEAD_ROWS, zone)?;
        let dating = Dating::of(&heads, schema, paths(&files, tonight), &files.location.settings)?;
        if dating.day_column.is_none() {
            confirm_dated(&mut files, tonight)?;
        }
        let layout = match stored_layout {
            Some(layout) => layout,
            None if heads.names.is_empty() => return Err(nothing_to_read(&files)),
            None => Layout::of_partitions(&heads, &dating, &files.location.settings)?,
        };
        if layout.schema.values.is_empty() {
            return Err(job::no_key_column());
        }

        let history = glimpse.map(|glimpse| glimpse.sample).unwrap_or_default();
        let known = known(&files, &layout)?;
        let first_look = Evidence {
            history,
            partitions: heads.clone(),
            heads,
            extent: Extent::Scattered,
            dating,
            known,
            unjoined: Vec::new(),
            as_table: source::load_sample,
        };
        let evidence = evidence(&files, &layout, first_look)?;
        let is_sampled_whole = evidence.extent == Extent::Whole;
        let learned = infer::learn(&layout, evidence, &files.location.settings)?;
        let is_unaligned = learned.trial.as_ref().is_some_and(proof::is_unaligned);
        Ok(Arc::new(OpenTable { files, learned, is_sampled_whole, is_unaligned }))
    }

    pub fn load(self: &Arc<Self>, need: Need, progress: &Progress) -> Result<Dataset> {
        self.load_as(&self.learned.job, need, progress)
    }

    /// Loads the table under its own job, or under a rival of it.
    pub(super) fn load_as(
        self: &Arc<Self>,
        job: &Job,
        need: Need,
        progress: &Progress,
    ) -> Result<Dataset> {
        let (files, mut known) = (&self.files, self.learned.known.clone());
        let is_stored_alone = known.has_history
            && matches!(
                need,
                Need::History | Need::Stored(_) | Need::Attributes(_) | Need::FirstKeys(_)
            );
        let has_no_runs =
            known.has_history && matches!(need, Need::Stored(_) | Need::Attributes(_));
        if is_stored_alone || self.is_unaligned {
            known = Known {
                dates: Vec::new(),
                shown_through: None,
                times: Vec::new(),
                reaches_first_load: false,
                ..known
            };
        }
        if let Need::Partitions(dates) | Need::Beside(dates, _) = &need {
            known.reaches_first_load &= job.rules.day_column.is_some()
                || known.dates.first().is_none_or(|first| dates.contains(first));
            known.dates.retain(|date| dates.contains(date));
        }
        let need = if self.is_unaligned && !is_stored_alone { Need::History } else { need };
        let Loaded { table, mut tally, partition_tally, spans } =
            source::load(files, job, need, progress)?;
        if let Some(date) = tally.either_order.as_ref().or(partition_tally.either_order.as_ref()) {
            return Err(say::either_order(&date.text)
                .asking(Ask::DateOrder)
                .in_file(&date.place.file)
                .on_line(date.place.line));
        }
        let dropped = tally.dropped_fields.take().or(partition_tally.dropped_fields);
        let mut notes: Vec<Text> = files.notes.clone();
        notes.extend(dropped.map(|dropped| say::fields_dropped(dropped.place.file)));
        let zipper = if has_no_runs {
            Zipper::without_runs(table, job)
        } else {
            Zipper::new(table, job, &known)
        };
        Ok(Dataset {
            opened: self.clone(),
            zipper,
            notes,
            tally,
            spans,
            is_partial: false,
            readable: Default::default(),
        })
    }
}

/// The first rows of the first two partitions and of the last.
fn heads(files: &TableFiles, rows: u64, zone: Option<Zone>) -> Result<Sample> {
    let mut ends: Vec<Partition> =
        files.partitions.iter().filter(|partition| !partition.input.is_empty()).cloned().collect();
    if ends.len() > 3 {
        ends.drain(2..ends.len() - 1);
    }
    files.partition_columns.sample(&ends, |_| Pick::First(rows), zone)
}

fn paths(files: &TableFiles, tonight: Option<Instant>) -> Paths {
    let is_loose = |partition: &Partition| partition.input.file.path_columns().next().is_none();
    let mut filled = files.partitions.iter().filter(|partition| !partition.input.is_empty());
    Paths {
        has_undated: filled.any(|partition| partition.date.is_none()),
        is_one_export: matches!(&files.partitions[..], [only] if is_loose(only)),
        is_positional: files.partition_columns.is_positional(),
        may_be_tonights: tonight.is_some() && files.partitions.len() == 1,
    }
}

/// Where no column dates the rows, every path must.
fn confirm_dated(files: &mut TableFiles, tonight: Option<Instant>) -> Result<()> {
    if let [only] = &mut files.partitions[..] {
        only.date = only.date.or(tonight);
    }
    let undated = files
        .partitions
        .iter()
        .find(|partition| partition.date.is_none() && !partition.input.is_empty());
    let Some(undated) = undated else { return Ok(()) };
    let is_alone = files.history.is_empty() && files.partitions.len() == 1;
    let error = if is_alone {
        let names = &files.partition_columns.names;
        say::neither_kind(names.join(", ")).asking(Ask::Interval(names.clone()))
    } else {
        say::undated()
    };
    Err(error.in_file(&undated.input.file.name))
}

fn nothing_to_read(files: &TableFiles) -> crate::words::Error {
    let location = &files.location;
    let path = location.settings.partitions.first().or(location.settings.history.as_ref());
    say::empty(path.unwrap_or(&location.home).display())
}

fn known(files: &TableFiles, layout: &Layout) -> Result<Known> {
    let settings = &files.location.settings;
    let through =
        settings.through.as_deref().map(|text| typed::partitions(text, settings)).transpose()?;
    let offset = i32::from(settings.day_offset.unwrap_or(0));
    Ok(Known {
        has_history: !files.history.is_empty(),
        dates: files.partition_dates(),
        merged_through: through
            .map(|(_, last)| last)
            .or(files.copy_day.map(|day| (day - offset).end())),
        shown_through: None,
        times: Vec::new(),
        reaches_first_load: false,
        now: layout.convention.now(),
    })
}

/// Takes the sample that the first look shows to be needed.
fn evidence(files: &TableFiles, layout: &Layout, mut first_look: Evidence) -> Result<Evidence> {
    let zone = Some(layout.convention.zone);
    let stored_rows = estimated_rows(&files.history);
    let rows =
        stored_rows + estimated_rows(files.partitions.iter().map(|partition| &partition.input));
    // The glimpse was taken before the zone was known in which stored instants are to be written.
    if files.history.iter().any(|input| input.source.has_instants()) {
        first_look.history = glimpse::sample(files, &files.history, zone)?;
    }
    if files.history.is_empty() && rows > sampling::WHOLE_TABLE_ROWS {
        first_look.partitions = heads(files, 8 * HEAD_ROWS, zone)?;
    }
    let of_each = files.partitions.iter().map(|partition| partition.input.source.estimated_rows());
    let largest = of_each.filter(|_| first_look.known.dates.len() > 1).max().unwrap_or(0);
    let average = rows / (first_look.known.dates.len() as u64 + 1);
    let keys = stored_rows.max(largest).max(average) / 2;
    let settings = &files.location.settings;
    loop {
        let extent = sampling::extent(layout, &first_look, rows, keys, settings)?;
        if extent == Extent::Scattered {
            return Ok(first_look);
        }
        let taken = sample(files, layout, &first_look, extent)?;
        match sampling::miss(layout, &taken, settings)? {
            // The sample is a better look than the first, and one more is taken by what it shows.
            Some(Miss::Aside) if first_look.extent == Extent::Scattered => first_look = taken,
            None | Some(Miss::Aside) => return Ok(taken),
            Some(Miss::Computed) => return sample(files, layout, &first_look, Extent::Whole),
            Some(Miss::NoKey(column)) => first_look.unjoined.push(column),
        }
    }
}

fn sample(
    files: &TableFiles,
    layout: &Layout,
    first_look: &Evidence,
    extent: Extent,
) -> Result<Evidence> {
    let (zone, stored_rows) = (Some(layout.convention.zone), estimated_rows(&files.history));
    let (pick, of_partitions) = match &extent {
        Extent::Scattered | Extent::Whole => (Pick::All, Pick::All),
        Extent::KeysEnding { column, ending, source } => {
            let place = layout.schema.file_order.iter().position(|own| own == column);
            (Pick::Ending { ending, column: place }, Pick::Ending { ending, column: *source })
        }
    };
    let is_glimpsed_whole = extent == Extent::Whole && stored_rows <= sampling::WHOLE_TABLE_ROWS;
    let stored = files.history_columns.as_ref().filter(|_| !is_glimpsed_whole);
    let (history, partitions) = rayon::join(
        || stored.map(|columns| columns.sample(&files.history, |_| pick, zone)).transpose(),
        || files.partition_columns.sample(&files.partitions, |_| of_partitions, zone),
    );
    Ok(Evidence {
        history: history?.unwrap_or_else(|| first_look.history.clone()),
        partitions: partitions?,
        extent,
        heads: first_look.heads.clone(),
        dating: first_look.dating.clone(),
        known: first_look.known.clone(),
        unjoined: first_look.unjoined.clone(),
        as_table: first_look.as_table,
    })
}

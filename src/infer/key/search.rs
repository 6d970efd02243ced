//! Tries columns and sets of columns as the key, and weighs them against one another.

use rayon::prelude::*;

use super::fit::{Fit, Sighting};
use super::{Choice, Key};
use crate::infer::Evidence;
use crate::infer::history_sample::{HistorySample, key_hash};
use crate::infer::interval_columns::Profile;
use crate::infer::rules::is_kind_of_change;
use crate::infer::sampling::Extent;
use crate::job::{Expression, Job, Settings};
use crate::merge::SEVERAL;
use crate::table::{Column, Instant, names};

/// The most columns that a key is given without being told.
pub const WIDEST: usize = 5;

/// A column that may be part of the key, with the hash of its value in each sampled row.
pub struct Candidate {
    column: Column,
    joined_by: Option<Expression>,
    is_named_as_id: bool,
    is_nameless: bool,
    /// Whether it says what kind of change its row is.
    pub is_operation: bool,
    /// Whether it has a time near its partition's, be it only as a count of seconds.
    pub is_event_time: bool,
    pub is_dated: bool,
    has_nulls: bool,
    pub hashes: Vec<u64>,
}

pub struct Search {
    pub candidates: Vec<Candidate>,
    sightings: Vec<Sighting>,
    /// For each that is a partition's, its row in the sample.
    sample_rows: Vec<usize>,
    /// Whether a key may have only one row in a partition, as it must where nothing else shows it.
    counts_repeats: bool,
}

/// Some candidates, by their places, and their fit.
pub type Tried = (Vec<usize>, Fit);

impl Search {
    pub fn new(
        job: &Job,
        history: &HistorySample,
        evidence: &Evidence,
        mut joins: Vec<(Column, Option<Expression>)>,
        is_open: bool,
        settings: &Settings,
    ) -> Search {
        // A column that the partitions do not have cannot be what joins them.
        if is_open && joins.iter().any(|(_, join)| join.is_some()) {
            joins.retain(|(_, join)| join.is_some());
        }
        let (partitions, is_joined) =
            (&evidence.partitions, joins.iter().all(|(_, join)| join.is_some()));
        let dated_rows = partitions
            .rows()
            .filter(|_| is_joined)
            .filter_map(|row| Some((row, evidence.date(row, job)?)));
        let arrivals: Vec<(usize, Instant)> = dated_rows.collect();
        let candidate = |(column, joined_by): (Column, Option<Expression>)| {
            let stored =
                history.rows.iter().map(|row| key_hash([history.get(row, column)].into_iter()));
            let value = |row: usize| partitions.evaluate(joined_by.as_ref()?, row, job.dates());
            let arriving = arrivals.iter().map(|(row, _)| key_hash([value(*row)].into_iter()));
            let source = joined_by
                .as_ref()
                .and_then(Expression::as_column)
                .filter(|_| history.rows.is_empty());
            let is_dated = source.map_or_else(
                || history.is_dated(column),
                |source| Profile::of(partitions, source).is_dated(),
            );
            let last = arrivals.last().and_then(|(row, date)| Some((value(*row)?, date.day())));
            let is_event_time = last.as_ref().is_some_and(|(text, day)| {
                job.dates().instant(text).is_some_and(|time| (time.day() - *day).abs() <= 1)
            });
            let is_operation = names::is_operation(job.schema.name(column))
                && last.is_some_and(|(text, _)| is_kind_of_change(&text));
            Candidate {
                column,
                is_event_time,
                is_operation,
                hashes: stored.chain(arriving).collect(),
                is_named_as_id: names::is_id(job.schema.name(column)),
                is_nameless: job.schema.name(column) == names::numbered(column.0),

                is_dated,
                has_nulls: history.values(column).count() < history.rows.len(),
                joined_by,
            }
        };
        let mut candidates: Vec<Candidate> = joins.into_par_iter().map(candidate).collect();
        let stored = history.rows.iter().map(|row| (row.start, Some(row.end)));
        let times = stored
            .chain(arrivals.iter().map(|(_, date)| (job.convention.zone.instant(*date), None)));
        let content =
            |index: usize| mix(candidates.iter().map(|candidate| candidate.hashes[index]));
        let sighting =
            |(index, (start, end))| (Sighting { start, end, content: content(index) }, index);
        let mut sightings: Vec<(Sighting, usize)> = times.enumerate().map(sighting).collect();
        // Sorted once, they are in order within any key.
        sightings.sort_unstable();
        for candidate in &mut candidates {
            candidate.hashes =
                sightings.iter().map(|(_, index)| candidate.hashes[*index]).collect();
        }
        let arrival = |(_, index): &(Sighting, usize)| index.checked_sub(history.rows.len());
        let sample_rows = sightings.iter().filter_map(arrival).map(|at| arrivals[at].0).collect();
        let sightings = sightings.into_iter().map(|(sighting, _)| sighting).collect();
        let counts_repeats = history.rows.is_empty() && !evidence.has_ordered_events(settings);
        Search { candidates, sightings, sample_rows, counts_repeats }
    }

    /// The only candidate, if no two of its rows overlap and scattered ones show it to return.
    pub fn beyond_doubt(&self, evidence: &Evidence) -> Option<Choice> {
        let (only, fit) = (&self.candidates[0], self.fit(&[0]));
        let is_shown =
            evidence.extent != Extent::Scattered || (fit.returns >= SEVERAL && !only.is_dated);
        let joins = only.joined_by.is_some() || !evidence.has_partitions();
        (fit.overlaps + fit.copies == 0 && is_shown && joins).then(|| Choice {
            best: self.key(&[0]),
            rivals: Vec::new(),
            links: fit.links,
        })
    }

    /// Each row of the partitions: its place in their sample, and its time.
    pub fn arrivals(&self) -> impl Iterator<Item = (usize, Instant)> {
        let times = self.sightings.iter().filter(|row| row.end.is_none()).map(|row| row.start);
        self.sample_rows.iter().copied().zip(times)
    }

    pub fn are_all_ids(&self, key: &[usize]) -> bool {
        key.iter().all(|&place| self.candidates[place].is_named_as_id)
    }

    fn has_arrivals(&self) -> bool {
        self.sightings.iter().any(|row| row.end.is_none())
    }

    pub fn key(&self, places: &[usize]) -> Key {
        Key(places
            .iter()
            .map(|&place| (self.candidates[place].column, self.candidates[place].joined_by.clone()))
            .collect())
    }

    /// Each column alone, and then wider keys for as long as rows overlap under the likeliest.
    pub fn tried(&self) -> Vec<Tried> {
        let all = 0..self.candidates.len();
        let has_undated = self.candidates.iter().any(|candidate| !candidate.is_dated);
        let singles = all
            .clone()
            .filter(|&place| !has_undated || !self.candidates[place].is_dated)
            .map(|place| vec![place]);
        let fit_each = |keys: Vec<Vec<usize>>| {
            keys.into_par_iter().map(|key| (key.clone(), self.fit(&key))).collect::<Vec<Tried>>()
        };
        let mut tried = fit_each(singles.collect());
        let mut newest = 0;
        for width in 2..=WIDEST.min(self.candidates.len()) {
            let mut narrow: Vec<&Tried> =
                tried[newest..].iter().filter(|(_, fit)| fit.overlaps > 0).collect();
            let likeliest = tried[newest..].iter().min_by_key(|(key, _)| self.likeliness(key));
            let best_score = tried.iter().map(|(_, fit)| fit.score()).max();
            let is_clean = |(_, fit): &Tried| fit.overlaps == 0 && Some(fit.score()) == best_score;
            // An amount also links versions, where something else changed. A part of the key
            // returns more often.
            let most_returns = tried.iter().map(|(_, fit)| fit.returns).max();
            let links_most =
                |(_, fit): &Tried| fit.links >= SEVERAL && Some(fit.returns) == most_returns;
            if likeliest.is_some_and(is_clean)
                || tried.iter().any(|tried| is_clean(tried) && links_most(tried))
            {
                break;
            }
            narrow.sort_by_key(|(key, fit)| {
                (Some(key) != likeliest.map(|(key, _)| key), fit.overlaps)
            });
            let mut keys = vec![(0..width).collect::<Vec<usize>>()];
            for (key, _) in narrow.iter().take(3) {
                for other in all.clone().filter(|other| !key.contains(other)) {
                    let mut wider = [&key[..], &[other]].concat();
                    wider.sort_unstable();
                    keys.push(wider);
                }
            }
            keys.sort_unstable();
            keys.dedup();
            newest = tried.len();
            tried.extend(fit_each(keys));
        }
        tried
    }

    /// Lower is likelier, by names and places alone: keys have an id in them, and come first.
    pub fn likeliness(&self, key: &[usize]) -> (bool, Option<usize>, usize, Vec<usize>) {
        (
            !key.iter().any(|&place| self.candidates[place].is_named_as_id),
            key.last().copied(),
            key.len(),
            key.to_vec(),
        )
    }

    /// Scattered rows hold few pairs of one key and many of different keys, so a column of numbers
    /// returns by chance more often than the key does. `tried` is in order of likeliness.
    pub fn drop_chance_fits(&self, tried: &mut Vec<Tried>) {
        // With partitions, a value that stays with its key returns as often, and only its few
        // collisions tell.
        let has_arrivals = self.has_arrivals();
        let is_apart =
            |fit: &Fit| if has_arrivals { fit.overlaps == 0 } else { fit.hardly_overlaps() };
        let is_clean = |fit: &Fit| is_apart(fit) && fit.returns >= SEVERAL;
        let (likeliest, own) = tried[0].clone();
        let is_vouched = likeliest.iter().any(|&place| self.candidates[place].is_named_as_id);
        if is_vouched && is_clean(&own) {
            return tried.truncate(1);
        }
        let has_clean = tried.iter().any(|(_, fit)| is_clean(fit));
        // A surrogate never overlaps either, but the partitions do not have it.
        let is_joining_id = is_vouched && own.overlaps == 0 && has_arrivals;
        // An id stays whatever its fit, as its table may be broken.
        tried.retain(|(key, fit)| match *key == likeliest {
            true => is_vouched || !has_clean || !fit.is_by_chance(),
            false if has_clean || is_joining_id => is_apart(fit),
            false => !fit.is_by_chance(),
        });
    }

    /// The likeliest key, unless another fits better by several rows. `tried` is in order of
    /// likeliness.
    pub fn best<'t>(&self, tried: &'t [Tried]) -> &'t Tried {
        let mut best = &tried[0];
        for other in tried {
            let is_wider = best.0.iter().all(|place| other.0.contains(place));
            let gain = other.1.score() - best.1.score();
            let is_better = if is_wider {
                self.resolves_overlaps(other, best)
                    && (self.are_all_ids(&other.0)
                        || gain >= SEVERAL as i64
                        || (other.1.links > 0 && best.1.overlaps >= SEVERAL))
            } else {
                // Without a return to its name, a column only shows that its values differ from row
                // to row.
                gain >= SEVERAL as i64
                    && (other.1.returns >= SEVERAL || best.1.overlaps * 2 > self.sightings.len())
            };
            if is_better {
                best = other;
            }
        }
        // A column that takes no overlap away is no part of the key.
        let is_enough = |(key, fit): &&Tried| {
            // One that never varies costs nothing, and may vary tomorrow.
            let varies = |place: &usize| {
                self.candidates[*place].hashes.windows(2).any(|pair| pair[0] != pair[1])
            };
            key.iter().all(|place| best.0.contains(place))
                && best.0.iter().all(varies)
                && fit.overlaps <= best.1.overlaps
                && fit.score() >= best.1.score()
        };
        tried.iter().filter(is_enough).min_by_key(|(key, _)| key.len()).unwrap_or(best)
    }

    /// A key twice in one partition overlaps too. What tells a wider key from that fault is that
    /// it takes nearly every overlap away, and breaks no chain.
    fn resolves_overlaps(&self, (_, wide): &Tried, (_, narrow): &Tried) -> bool {
        narrow.overlaps > 0
            && wide.overlaps * 10 <= narrow.overlaps
            && wide.score() >= narrow.score()
            && wide.links >= narrow.links
    }

    pub fn is_rival(&self, other: &Tried, best: &Tried) -> bool {
        if best.0.iter().all(|place| other.0.contains(place)) {
            return other.0.len() > best.0.len()
                && self.resolves_overlaps(other, best)
                && other.1.returns > 0
                && best.1.returns == other.1.returns;
        }
        let is_narrower = other.0.iter().all(|place| best.0.contains(place));
        let any = |key: &[usize], test: fn(&Candidate) -> bool| {
            key.iter().any(|&place| test(&self.candidates[place]))
        };
        // Where the rows tie, an id that also stands first settles it.
        let is_outranked = other.1.score() == best.1.score()
            && best.0.last() < other.0.last()
            && any(&best.0, |column| column.is_named_as_id)
            && !any(&other.0, |column| column.is_named_as_id);
        // A name that says nothing needs several rows behind it. Without a header, its place
        // speaks.
        let is_unvouched = !any(&best.0, |column| column.is_named_as_id || column.is_nameless);
        // Values that come back and never close a version may as well be those of different keys.
        // Where there are partitions, replay shows whether overlaps are faults or such collisions.
        let is_replayable = other.1.overlaps == 0 && self.has_arrivals();
        let only_collides =
            other.1.overlaps < best.1.overlaps && (best.1.links == 0 || is_replayable);
        // A few values may come back by chance, so they do not rule out an id.
        let is_passed_over =
            best.1.links < SEVERAL && any(&other.0, |column| column.is_named_as_id);
        let fits_as_well = match is_unvouched {
            true => {
                other.1.score() + SEVERAL as i64 > best.1.score() || only_collides || is_passed_over
            }
            false => other.1.returns > 0 && other.1.score() >= best.1.score(),
        };
        !is_narrower
            && !is_outranked
            && !any(&other.0, |column| column.has_nulls)
            && other.0.len() <= best.0.len()
            && fits_as_well
            && other.1.overlaps <= best.1.overlaps
    }

    pub fn place_of(&self, column: Column) -> Option<usize> {
        self.candidates.iter().position(|candidate| candidate.column == column)
    }

    pub fn fit(&self, key: &[usize]) -> Fit {
        Fit::of(&self.sightings, |row| self.hash(key, row), self.counts_repeats)
    }

    /// Stands for a row's key.
    pub fn hash(&self, key: &[usize], row: usize) -> u64 {
        mix(key.iter().map(|&place| self.candidates[place].hashes[row]))
    }
}

fn mix(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, |mixed, hash| mixed.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ hash)
}

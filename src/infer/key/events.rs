//! Finds the key of events that have no history, by how alike the rows are that each key joins.
//!
//! A key may have any number of events in a day, so counting its repeats says nothing. But a change
//! leaves most of a row as it was: under the true key a row resembles the one before it, and rows
//! that only share a status or a name do not.

use rayon::prelude::*;

use super::search::{Search, WIDEST};
use crate::infer::Evidence;
use crate::infer::sampling::Extent;
use crate::job::{Job, Settings};
use crate::merge::SEVERAL;
use crate::table::{Day, Schema, value};

/// A lead of so many standard deviations is not chance.
const BEYOND_CHANCE: usize = 3;

/// Some candidates, by their places, and what they make of the rows.
pub struct Grouping {
    pub key: Vec<usize>,
    /// For each row, the last of its key from an earlier day. Rows of one day may be alike just for
    /// having been written together.
    before: Vec<Option<usize>>,
    /// The rows that have one, and are their key's first of the day.
    returning: Vec<usize>,
    keys: usize,
}

pub struct Events<'a> {
    search: &'a Search,
    /// The search's rows in the order in which they happened, each with its day.
    rows: Vec<(usize, Day)>,
    /// The rows in classes that mean nothing, which show how alike they are by chance.
    keyless: Grouping,
    /// The keys under which rows return, likeliest first.
    groupings: Vec<Grouping>,
    /// The others, in the same order.
    unreturning: Vec<Grouping>,
    is_whole_table: bool,
}

impl<'a> Events<'a> {
    pub fn of(search: &'a Search, job: &Job, evidence: &Evidence, settings: &Settings) -> Self {
        let sample = &evidence.partitions;
        let order_by = settings.order_by.as_ref();
        let order_by = order_by.and_then(|name| Schema::position(&sample.names, name));
        let rank = |row: usize| order_by.and_then(|column| sample.get(row, column)).unwrap_or("");
        let mut rows: Vec<_> = search.arrivals().enumerate().collect();
        rows.sort_by(|(_, (a, a_time)), (_, (b, b_time))| {
            let by_rank = || {
                value::compare_text(rank(*a).as_bytes(), rank(*b).as_bytes(), job.convention.zone)
            };
            a_time.cmp(b_time).then_with(by_rank).then(a.cmp(b))
        });
        let rows: Vec<_> = rows.into_iter().map(|(row, (_, time))| (row, time.day())).collect();
        let group = |key: Vec<usize>| Grouping::by(&key, search, &rows);
        let keyless = Grouping::of(&[], &rows, |row| (row % rows.len().isqrt()) as u64);
        let mut groupings: Vec<Grouping> =
            worth_trying(search).into_par_iter().map(group).collect();
        groupings.sort_by_key(|grouping| search.likeliness(&grouping.key));
        let (groupings, unreturning) =
            groupings.into_iter().partition(|grouping| grouping.returning.len() >= SEVERAL);
        let is_whole_table = evidence.extent == Extent::Whole;
        Events { search, keyless, rows, groupings, unreturning, is_whole_table }
    }

    pub fn grouping(&self, key: &[usize]) -> Grouping {
        Grouping::by(key, self.search, &self.rows)
    }

    /// The likeliest key that no other beats, without the columns that it can do without.
    pub fn best(&self) -> Option<&Grouping> {
        let likeliest = self.groupings.iter().find(|grouping| self.is_unbeaten(grouping))?;
        let is_part = |part: &&Grouping| part.key.iter().all(|own| likeliest.key.contains(own));
        let parts = self.groupings.iter().filter(is_part).filter(|part| self.is_unbeaten(part));
        let best = parts.min_by_key(|part| part.key.len())?;
        if self.search.are_all_ids(&best.key) {
            return Some(best);
        }
        // An attribute joins rows as rightly as the key does, but fewer, since it changes.
        let is_better = |other: &&Grouping| {
            other.returning.len() > best.returning.len()
                && other.keys <= best.keys
                && self.is_borne_out(other)
                && self.is_unbeaten(other)
        };
        let better = self.groupings.iter().filter(is_better).rev();
        Some(better.max_by_key(|other| other.returning.len()).unwrap_or(best))
    }

    /// Whether the rows that a key joins are more alike than any would be.
    pub fn is_borne_out(&self, grouping: &Grouping) -> bool {
        self.beats(grouping, &self.keyless)
    }

    /// The key, and another that the events may as well have.
    pub fn key_and_rival(&self) -> Option<(&Grouping, Option<&Grouping>)> {
        let unreturning = self.unreturning.first();
        let returning = self.best().or(self.groupings.first()).or(unreturning)?;
        let likeliness = |grouping: &Grouping| self.search.likeliness(&grouping.key);
        // It is the id of rows that are only ever added, or else of the events themselves.
        let likelier = unreturning.filter(|other| likeliness(other) < likeliness(returning));
        if self.is_borne_out(returning) {
            let leads = |other: &&Grouping| self.leads(other, returning, 0);
            return Some((returning, likelier.or_else(|| self.finer(returning).find(leads))));
        }
        let best = likelier.filter(|likelier| likelier.key.len() == 1).unwrap_or(returning);
        // Its name alone does not outweigh a column that stands before it.
        let stands_before = |other: &&Grouping| {
            other.key.len() == 1 && other.key < best.key && self.is_unbeaten(other)
        };
        let rival = self.all().find(stands_before).or_else(|| self.finer(best).next());
        Some((best, rival))
    }

    fn all(&self) -> impl Iterator<Item = &Grouping> {
        self.groupings.iter().chain(&self.unreturning)
    }

    /// The keys of which this one may be only a class, as a department is of its staff. They tell
    /// apart the first day's rows, among which it repeats: a few times if they are ids, else as a
    /// rule.
    fn finer(&self, grouping: &Grouping) -> impl Iterator<Item = &Grouping> {
        let first_day = self.rows.chunk_by(|a, b| a.1 == b.1).next().unwrap_or_default();
        let values = |grouping: &Grouping| {
            let hashes = first_day.iter().map(|(row, _)| self.search.hash(&grouping.key, *row));
            hashes.collect::<foldhash::HashSet<u64>>().len()
        };
        let own = values(grouping);
        let (repeats, is_crowded) = (first_day.len() - own, first_day.len() * 2 >= own * 5);
        // A sample that was taken by this column has only one or two of its values.
        let has_several = own >= SEVERAL || !self.is_whole_table;
        self.all().filter(move |other| {
            repeats >= SEVERAL
                && has_several
                && (is_crowded || self.search.are_all_ids(&other.key))
                && values(other) == first_day.len()
        })
    }

    fn is_unbeaten(&self, grouping: &Grouping) -> bool {
        !self.groupings.par_iter().any(|other| self.beats(other, grouping))
    }

    pub fn beats(&self, one: &Grouping, other: &Grouping) -> bool {
        self.leads(one, other, BEYOND_CHANCE)
    }

    /// Whether rows keep more of their other values under one key than under another, by so many
    /// standard deviations.
    fn leads(&self, one: &Grouping, other: &Grouping, deviations: usize) -> bool {
        let under_each = |row: usize| {
            Some((row, [one.before[row]?, other.before[row]?, self.keyless.before[row]?]))
        };
        let rows: Vec<_> = one.returning.iter().copied().filter_map(under_each).collect();
        let (mut for_one, mut for_other, mut telling) = (0, 0, 0);
        for (place, candidate) in self.search.candidates.iter().enumerate() {
            if one.key.contains(&place) || other.key.contains(&place) || candidate.is_operation {
                continue;
            }
            let mut kept = [0_usize; 3];
            for (row, before) in &rows {
                let is_kept =
                    before.map(|before| candidate.hashes[before] == candidate.hashes[*row]);
                kept = [0, 1, 2].map(|under| kept[under] + usize::from(is_kept[under]));
                telling += usize::from(is_kept[0] != is_kept[1]);
            }
            // A column that changes with every row of its key says nothing against that key.
            let [under_one, under_other, by_chance] = kept;
            for_one += under_one.saturating_sub(by_chance);
            for_other += under_other.saturating_sub(by_chance);
        }
        for_one > for_other + deviations * telling.isqrt()
    }
}

impl Grouping {
    fn by(key: &[usize], search: &Search, rows: &[(usize, Day)]) -> Grouping {
        Grouping::of(key, rows, |row| search.hash(key, row))
    }

    fn of(key: &[usize], rows: &[(usize, Day)], hash: impl Fn(usize) -> u64) -> Grouping {
        let mut last_rows = foldhash::HashMap::<u64, (usize, Day)>::default();
        let (mut before, mut returning) = (vec![None; rows.len()], Vec::new());
        for &(row, day) in rows {
            match last_rows.insert(hash(row), (row, day)) {
                Some((last, its_day)) if its_day == day => before[row] = before[last],
                Some((last, _)) => {
                    before[row] = Some(last);
                    returning.push(row);
                }
                None => {}
            }
        }
        Grouping { key: key.to_vec(), before, returning, keys: last_rows.len() }
    }
}

/// Each column alone, and the likeliest with each other one and with the next few.
fn worth_trying(search: &Search) -> Vec<Vec<usize>> {
    let may_be_key = |place: &usize| {
        let candidate = &search.candidates[*place];
        !(candidate.is_dated || candidate.is_operation || candidate.is_event_time)
    };
    let mut places: Vec<usize> = (0..search.candidates.len()).filter(may_be_key).collect();
    places.sort_by_key(|&place| search.likeliness(&[place]));
    let singles = places.iter().map(|&place| vec![place]);
    let pairs = places.iter().skip(1).map(|&place| vec![places[0], place]);
    let wider = (3..=places.len().min(WIDEST)).map(|width| places[..width].to_vec());
    let mut keys: Vec<Vec<usize>> = singles.chain(pairs).chain(wider).collect();
    keys.iter_mut().for_each(|key| key.sort_unstable());
    keys
}

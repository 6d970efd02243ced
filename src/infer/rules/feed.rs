//! Decides whether partitions hold changes or whole snapshots, and so what a key's absence means.

use super::Learner;
use crate::job::{Assumption, Decision, Feed, Job};
use crate::merge::SEVERAL;

/// What becomes, in the next partition, of the keys that a partition has or that were open before
/// the first.
#[derive(Clone, Copy, Debug, Default)]
struct Coverage {
    changed: usize,
    unchanged: usize,
    absent: usize,
    /// Of the absent, those that a later partition has again, and those that none of the later ones
    /// has.
    returned: usize,
    stayed_away: usize,
}

impl Coverage {
    fn plus(self, other: Coverage) -> Coverage {
        Coverage {
            changed: self.changed + other.changed,
            unchanged: self.unchanged + other.unchanged,
            absent: self.absent + other.absent,
            returned: self.returned + other.returned,
            stayed_away: self.stayed_away + other.stayed_away,
        }
    }

    /// The likelier feed, and whether the other is out of the question.
    fn verdict(&self) -> (Feed, bool) {
        let Coverage { changed, unchanged, absent, returned, stayed_away } = *self;
        let present = changed + unchanged;
        // A snapshot that closed over a fifth of the keys would be refused as cut short, and a
        // whole one repeats most of them.
        if absent * 4 > present && unchanged <= absent + changed && unchanged <= 2 * absent {
            return (Feed::Changes, true);
        }
        // A feed of changes may send rows again, but not six in seven of those that did not change.
        if unchanged >= 6 * absent && unchanged >= 2 * SEVERAL {
            return (Feed::Snapshots, true);
        }
        // With a balance among its columns, a snapshot repeats every key and no row. It differs
        // from a busy day of changes in that the keys which it lacks stay away.
        if absent * 4 <= present
            && returned.max(stayed_away) >= SEVERAL
            && returned.min(stayed_away) * 4 <= returned.max(stayed_away)
        {
            return (
                if stayed_away > returned { Feed::Snapshots } else { Feed::Changes },
                unchanged == 0,
            );
        }
        (if unchanged > absent { Feed::Snapshots } else { Feed::Changes }, false)
    }
}

impl Learner<'_> {
    fn is_feed_open(&self) -> bool {
        self.settings.feed.is_none()
            && self.job().rules.feed != Feed::Journal
            && !self.evidence.dating.is_converted
    }

    fn with_other_feed(&self) -> Job {
        self.with(|rules| {
            rules.feed = if rules.feed == Feed::Changes { Feed::Snapshots } else { Feed::Changes }
        })
    }

    /// Goes by what the partitions hold. Returns whether that alone settles it.
    pub(super) fn guess_feed(&mut self) -> bool {
        // Rows that say what happened to them are events.
        let has_events = self.job().rules.deletes.as_ref().is_some_and(|deletes| {
            crate::table::names::is_operation(&self.job().partition_columns[deletes.column])
        });
        if !self.is_feed_open() || has_events {
            return true;
        }
        if self.has_cut_snapshots() {
            self.change_to(self.with(|rules| rules.feed = Feed::Snapshots));
            return true;
        }
        // Tonight's snapshot may be cut short, so the merged runs speak first.
        let calendar = &self.best.zipper.calendar;
        let of_merged = Some(self.coverage(calendar.verified().count()).verdict())
            .filter(|(_, is_settled)| *is_settled);
        let (feed, is_settled) = of_merged.unwrap_or_else(|| self.coverage(usize::MAX).verdict());
        self.change_to(self.with(|rules| rules.feed = feed));
        is_settled
    }

    /// Whether most partitions are snapshots that lack no key, and the few others were cut short.
    /// Those few would speak for a feed of changes, and so turn off the guard against them.
    fn has_cut_snapshots(&self) -> bool {
        let each = self.coverage_of_each();
        let (cut, whole): (Vec<Coverage>, Vec<Coverage>) =
            each.iter().partition(|own| own.absent * 4 > own.changed + own.unchanged);
        let repeating = whole.iter().filter(|own| own.unchanged > 0).count();
        let whole = whole.into_iter().fold(Coverage::default(), Coverage::plus);
        (1..repeating).contains(&cut.len())
            && whole.absent == 0
            && whole.verdict() == (Feed::Snapshots, true)
    }

    /// Goes by what became of absent keys in the merged runs. Returns whether those show anything.
    pub(super) fn learn_feed(&mut self) -> bool {
        self.is_feed_open()
            && !self.has_cut_snapshots()
            && self.best.zipper.calendar.verified().next().is_some()
            && self.choose_between(self.with_other_feed())
    }

    pub(super) fn doubt_about_feed(&self) -> Option<Assumption> {
        self.is_feed_open()
            .then(|| Assumption { about: Decision::Feed, rival: Some(self.with_other_feed()) })
    }

    /// Over the first `most` partitions.
    fn coverage(&self, most: usize) -> Coverage {
        self.coverage_of_each().into_iter().take(most).fold(Coverage::default(), Coverage::plus)
    }

    fn coverage_of_each(&self) -> Vec<Coverage> {
        let zipper = &self.best.zipper;
        let runs: Vec<_> = zipper
            .calendar
            .steps
            .iter()
            .filter(|step| step.has_partition)
            .map(|step| step.run)
            .collect();
        let mut each = vec![Coverage::default(); runs.len()];
        for rows in self.stories.iter().map(|story| &story.rows) {
            let mut seen: Vec<(usize, Option<_>)> = Vec::new();
            seen.extend(
                rows.base
                    .last()
                    .filter(|version| version.is_open())
                    .map(|open| (0, Some(open.row))),
            );
            for of_run in rows.arrivals.chunk_by(|a, b| a.run == b.run) {
                let last = of_run[of_run.len() - 1];
                seen.push((
                    runs.partition_point(|run| *run <= last.run),
                    Some(last.row).filter(|_| !last.is_delete()),
                ));
            }
            for (index, &(count, row)) in
                seen.iter().enumerate().filter(|(_, (count, _))| *count < runs.len())
            {
                let (Some(row), coverage) = (row, &mut each[count]) else { continue };
                match seen.get(index + 1) {
                    Some(&(next, new)) if next == count + 1 => {
                        let is_same = new.is_some_and(|new| zipper.table.same_values(row, new));
                        *if is_same { &mut coverage.unchanged } else { &mut coverage.changed } += 1;
                    }
                    later => {
                        coverage.absent += 1;
                        coverage.returned += usize::from(later.is_some());
                        coverage.stayed_away +=
                            usize::from(later.is_none() && count + 1 < runs.len());
                    }
                }
            }
        }
        each
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(changed: usize, unchanged: usize, absent: usize) -> (Feed, bool) {
        Coverage { changed, unchanged, absent, ..Coverage::default() }.verdict()
    }

    #[test]
    fn a_first_night_settles_the_feed_only_where_the_other_is_absurd() {
        assert_eq!(verdict(2, 0, 2), (Feed::Changes, true));
        assert_eq!(verdict(6, 44, 50), (Feed::Changes, true));
        assert_eq!(verdict(2, 68, 30), (Feed::Snapshots, false));
        assert_eq!(verdict(20, 77, 3), (Feed::Snapshots, true));
        assert_eq!(verdict(37, 0, 3), (Feed::Changes, false));
        assert_eq!(verdict(0, 17, 3), (Feed::Snapshots, false));
    }
}

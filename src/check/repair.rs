//! What a key's chain should be, or why that cannot be said without a guess.

use super::{Kind, Kinds, faults};
use crate::merge::{KeyRows, Lens, Objection, Work, Zipper};
use crate::table::{Day, Origin, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Objection(Objection),
    NullKey,
    BadDate,
    /// The damage is on days that no partition speaks for.
    Unverified,
}

pub type Mend = Result<Vec<Version>, Obstacle>;

/// The chain that a key with errors of `kinds` should have once `through` is merged.
pub fn mend(zipper: &Zipper, rows: &KeyRows, kinds: Kinds, through: Day, work: &mut Work) -> Mend {
    let table = &zipper.table;
    if kinds.contains(Kind::NullKey) {
        return Err(Obstacle::NullKey);
    }
    if kinds.contains(Kind::BadDate) {
        return Err(Obstacle::BadDate);
    }
    if !kinds.is_broken() && !kinds.contains(Kind::Differs) {
        return Ok(zipper.chain(rows, Lens::Stored, through, work).to_vec());
    }
    let mut objection = None;
    let observe =
        |run: &_, arrivals: &_, outcome| objection = objection.or(Objection::to(rows, run, arrivals, &outcome));
    let mut chain = zipper.trace(rows, Lens::Replay(&zipper.sound), through, work, observe).to_vec();
    if let Some(objection) = objection {
        return Err(Obstacle::Objection(objection));
    }
    // What a day run twice left in the base is valid on no date, and its twin keeps its values.
    chain.dedup_by(|later, earlier| {
        let is_twin =
            earlier.start == earlier.end && earlier.start == later.start && table.same_values(earlier.row, later.row);
        if is_twin {
            *earlier = *later;
        }
        is_twin
    });
    // A stored row has the warehouse's own spelling, and columns that partitions lack.
    for version in chain.iter_mut().filter(|version| table.rows.origin(version.row) != Origin::History) {
        let alike = rows.stored[rows.stored.partition_point(|stored| stored.start < version.start)..].iter();
        let alike = alike
            .take_while(|stored| stored.start == version.start)
            .filter(|stored| table.same_values(stored.row, version.row));
        version.row = alike.max_by_key(|stored| stored.end == version.end).map_or(version.row, |stored| stored.row);
    }
    let mut is_sound = true;
    faults(table, &chain, |kind, _, _| is_sound &= !kind.is_error());
    if is_sound { Ok(chain) } else { Err(Obstacle::Unverified) }
}

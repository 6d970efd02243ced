//! What a key's chain should be, or why that cannot be said without a guess.

use super::{Kind, Kinds, faults};
use crate::merge::{KeyRows, Lens, Objection, RunId, Work, Zipper};
use crate::table::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Objection(Objection),
    NullKey,
    BadDate,
    /// The damage is on days that no partition speaks for.
    Unverified,
    /// No known mistake gives its rows, so they may be right by a rule that lalian does not know.
    Unexplained,
    /// Two rows that are both right have one id, and others may refer to it.
    RepeatedId,
    /// A row would need a value that lalian cannot work out.
    UnknownValue,
    /// A row would need the time of a run that left no trace.
    UnknownTime(RunId),
}

pub type Mend = Result<Vec<Version>, Obstacle>;

/// The chain that a key with errors of `kinds` should have once `through` is merged.
pub fn mend(
    zipper: &Zipper,
    rows: &KeyRows,
    kinds: Kinds,
    through: RunId,
    work: &mut Work,
) -> Mend {
    let table = &zipper.table;
    if kinds.contains(Kind::NullKey) {
        return Err(Obstacle::NullKey);
    }
    if kinds.contains(Kind::BadDate) {
        return Err(Obstacle::BadDate);
    }
    if !kinds.is_broken() && !kinds.contains(Kind::Differs) {
        if kinds.contains(Kind::RepeatedId) {
            return Err(Obstacle::RepeatedId);
        }
        if kinds.contains(Kind::Needless) || kinds.contains(Kind::ClockGap) {
            return Err(Obstacle::Unverified);
        }
        return Ok(zipper.chain(rows, Lens::Stored, through, work).to_vec());
    }
    let mut objection = None;
    let observe = |run: &_, arrivals: &_, outcome| {
        objection = objection.or(Objection::to(rows, run, arrivals, &outcome))
    };
    let mut chain =
        zipper.trace(rows, Lens::Replay(&zipper.sound), through, work, observe).to_vec();
    if let Some(objection) = objection {
        return Err(Obstacle::Objection(objection));
    }
    // What a day run twice left in the base is valid on no date, and its twin keeps its values.
    chain.dedup_by(|later, earlier| {
        let is_twin = earlier.start == earlier.end
            && earlier.start == later.start
            && table.same_values(earlier.row, later.row);
        if is_twin {
            *earlier = *later;
        }
        is_twin
    });

    let mut is_sound = true;
    faults(table, &chain, |kind, _, _| is_sound &= !kind.is_error());
    if is_sound { Ok(chain) } else { Err(Obstacle::Unverified) }
}

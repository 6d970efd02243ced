//! For each kind of cause, the mistakes that could have left what the unmatched keys show.

use super::clues::{Clue, Clues};
use crate::check::Sort;
use crate::job::{Feed, Unchanged};
use crate::merge::{Dating, Flaws, KeyRows, Mistake, RunId, SEVERAL, Slip};
use crate::table::record::{self, Field};
use crate::table::{Column, ColumnPair, Garble, OnChange, Role, RowId, Version, stamp};

pub fn nothing(_: &Clues) -> Vec<Mistake> {
    Vec::new()
}

pub fn flaw(clues: &Clues, flaws: Flaws) -> Vec<Mistake> {
    clues.on_suspect_runs([Slip::Flawed(flaws)])
}

fn only_if(is_so: bool, slips: impl IntoIterator<Item = Slip>) -> Vec<Slip> {
    slips.into_iter().filter(|_| is_so).collect()
}

fn compares(clues: &Clues) -> bool {
    clues.style.unchanged == Unchanged::Skip
}

pub fn run_twice(clues: &Clues) -> Vec<Mistake> {
    let mut found = clues.on_suspect_runs([Slip::RunTwice]);
    found.extend(clues.where_seen(|clue| {
        let lag = clue.copied_from_one_row().map(|(stored, right)| stored.start - right.start);
        lag.map(Slip::Overlapped).into_iter().collect()
    }));
    if clues.each().any(|clue| {
        clue.difference.sort == Sort::Missing
            && clue.difference.right.is_some_and(|right| !right.is_open())
    }) || clues.keys().any(|rows| rows.stored.iter().any(Version::is_empty))
    {
        found.extend(clues.on_suspect_runs([Slip::RerunOverwrote]));
    }
    found
}

pub fn late(clues: &Clues, slip: fn(RunId) -> Slip) -> Vec<Mistake> {
    let of_run = |&run: &RunId| {
        clues.later_runs(run).into_iter().map(move |later| Mistake::on(run, slip(later)))
    };
    clues.runs.iter().flat_map(of_run).collect()
}

fn repeats_in(clues: &Clues, run: RunId) -> bool {
    clues.keys().any(|rows| rows.arrivals_on(run).len() > 1)
}

pub fn duplicate_key(clues: &Clues) -> Vec<Mistake> {
    let runs = clues.runs.iter().filter(|run| repeats_in(clues, **run));
    runs.map(|&run| Mistake::on(run, Slip::Flawed(Flaws::KEEPS_REPEATS))).collect()
}

pub fn null_key(clues: &Clues) -> Vec<Mistake> {
    let has_null = clues.keys().any(|rows| clues.zipper.table.key(rows.key).has_null());
    clues.on_suspect_runs(only_if(has_null, [Slip::Flawed(Flaws::KEEPS_NULL_KEYS)]))
}

pub fn missed_delete(clues: &Clues) -> Vec<Mistake> {
    let has_events =
        clues.keys().any(|rows| rows.arrivals.iter().any(|arrival| arrival.is_delete()));
    let has_deletes = has_events || clues.zipper.rules.feed == Feed::Snapshots;
    let mut slips = only_if(has_deletes, [Slip::Flawed(Flaws::MISSES_DELETES)]);
    slips.extend(has_events.then_some(Slip::Flawed(Flaws::TAKES_DELETES_AS_ROWS)));
    clues.on_suspect_runs(slips)
}

pub fn never_closed(clues: &Clues) -> Vec<Mistake> {
    let blind = compares(clues).then_some(Flaws::NEVER_CLOSES | Flaws::SEES_NONE_OPEN);
    let but_deletes = has_deletes(clues).then_some(Flaws::NEVER_CLOSES | Flaws::CLOSES_DELETES);
    let mut forms = vec![Flaws::NEVER_CLOSES, Flaws::STRAY_MARKER];
    forms.extend(blind.into_iter().chain(but_deletes));
    let is_left_behind = |rows: &KeyRows| {
        rows.stored.iter().skip_while(|own| !own.is_open()).any(|later| !later.is_open())
    };
    if clues.keys().any(is_left_behind) {
        let plain = [Flaws::NEVER_CLOSES].into_iter().chain(but_deletes);
        forms.extend(plain.map(|flaws| flaws | Flaws::FORGETS_OPEN));
    }
    clues.on_suspect_runs(forms.into_iter().map(Slip::Flawed))
}

fn has_deletes(clues: &Clues) -> bool {
    let rules = &clues.zipper.rules;
    rules.deletes.is_some() || rules.feed == Feed::Snapshots
}

pub fn null_blind(clues: &Clues) -> Vec<Mistake> {
    let slip = Slip::Flawed(Flaws::NULL_BLIND);
    let mut found = clues.on_suspect_runs(only_if(compares(clues), [slip]));
    found.extend(
        clues.where_seen(|clue| only_if(compares(clues) && clue.is_lost_change_of_nulls(), [slip])),
    );
    found
}

pub fn rows_dropped(clues: &Clues) -> Vec<Mistake> {
    let has_repeats = clues.runs.iter().any(|&run| repeats_in(clues, run));
    let mut found =
        clues.on_suspect_runs(only_if(has_repeats, [Slip::Flawed(Flaws::DROPS_REPEATS)]));
    found.extend(clues.where_seen(guards));
    // A file that was read too soon lacks every row from some row on.
    for &run in clues.runs.iter().take(2) {
        let lost = clues
            .each()
            .filter(|clue| clue.difference.run == run && clue.difference.sort != Sort::Extra);
        let first = lost.filter_map(|clue| Some(clue.rows.arrivals_on(run).first()?.row)).min();
        found.extend(first.map(|row| Mistake::on(run, Slip::CutShort(row))));
    }
    found
}

/// The columns by which a guard on the day of creation would have refused a missing row.
fn guards(clue: Clue) -> Vec<Slip> {
    let Some(right) = clue
        .difference
        .right
        .filter(|_| matches!(clue.difference.sort, Sort::Missing | Sort::Start))
    else {
        return Vec::new();
    };
    let day = |field: Field| stamp::evident(&field.bytes()).map(|stamp| stamp.wall.day());
    let is_refused =
        |field: &Field| day(*field).map_or(field.is_null(), |day| day > right.start.day());
    let refusing = clue.fields(right.row).filter(|(_, field)| is_refused(field));
    refusing.take(8).map(|(column, _)| Slip::Guard(column)).collect()
}

pub fn wrong_partition(clues: &Clues) -> Vec<Mistake> {
    let mut found =
        clues.where_seen(|clue| clue.runs_with_stored_values().map(Slip::Reads).collect());
    // Rows that come again with no change differ from nothing, so the runs beside it are tried.
    for &run in clues.runs.iter().take(3) {
        let beside = [run - 1, run + 1]
            .into_iter()
            .filter(|other| clues.zipper.calendar.has_partition(*other));
        found.extend(beside.map(|other| Mistake::on(run, Slip::Reads(other))));
    }
    found
}

pub fn wrong_event(clues: &Clues) -> Vec<Mistake> {
    clues.where_seen(|clue| {
        only_if(
            clue.rows.arrivals_on(clue.difference.run).len() > 1,
            [Slip::Flawed(Flaws::FIRST_EVENT)],
        )
    })
}

pub fn never_reopened(clues: &Clues) -> Vec<Mistake> {
    let forms = [Flaws::NEVER_REOPENS, Flaws::NEVER_REOPENS_UNCHANGED, Flaws::SKIPS_KNOWN_ROWS];
    clues.where_seen(|clue| only_if(clue.is_lost_return(), forms.map(Slip::Flawed)))
}

pub fn partial_key(clues: &Clues) -> Vec<Mistake> {
    let parts = clues.zipper.table.schema.key.len();
    clues.where_seen(|clue| {
        only_if(parts > 1 && clue.ends_early(), (0..parts).map(Slip::PartialKey))
    })
}

pub fn two_clocks(clues: &Clues) -> Vec<Mistake> {
    clues.where_seen(|clue| clue.clock_lag().map(Slip::EndsLater).into_iter().collect())
}

pub fn wrong_date(clues: &Clues) -> Vec<Mistake> {
    clues.where_seen(|clue| {
        let Some((stored, by)) = clue
            .difference
            .stored
            .zip(clue.difference.lag())
            .filter(|_| clue.difference.sort == Sort::Start)
        else {
            return Vec::new();
        };
        let gives_start =
            |(_, field): &(Column, Field)| clue.zipper.time_in(field.0) == Some(stored.start);
        let columns: Vec<Column> =
            clue.fields(stored.row).filter(gives_start).map(|(column, _)| column).take(2).collect();
        let mut datings =
            Vec::from_iter(clue.zipper.rules.has_own_clock().then_some(Dating::ByRun));
        for closes_too in [true, false] {
            datings.push(Dating::Shifted { by, closes_too });
            datings.extend(columns.iter().map(|&column| Dating::ByColumn { column, closes_too }));
        }
        datings.into_iter().map(Slip::Dated).collect()
    })
}

pub fn join_fan_out(clues: &Clues) -> Vec<Mistake> {
    let doubled = |clue: Clue| Some((clue.difference.run, clue.copied_from_one_row()?.1.row));
    let doubled: Vec<(RunId, RowId)> = clues.each().filter_map(doubled).collect();
    // The first row with each value stands for it, so that rows with one value suggest one slip.
    let mut firsts = foldhash::HashMap::<(Column, &[u8]), RowId>::default();
    let table = &clues.zipper.table;
    let attributes = |row: RowId| {
        table
            .schema
            .columns()
            .zip(record::fields(table.rows.values(row)))
            .filter(|(column, _)| table.schema.is_supplied(*column))
    };
    for &(_, row) in &doubled {
        attributes(row)
            .for_each(|(column, field)| _ = firsts.entry((column, field.0)).or_insert(row));
    }
    clues.where_seen(|clue| {
        let rows =
            clue.copied_from_one_row().into_iter().flat_map(|(_, right)| attributes(right.row));
        rows.filter_map(|(column, field)| {
            Some(Slip::FansOut(column, *firsts.get(&(column, field.0))?))
        })
        .collect()
    })
}

pub fn past_rewritten(clues: &Clues) -> Vec<Mistake> {
    let mut found = Vec::new();
    // These show in a version that some earlier run opened, so the run at fault is looked for.
    if clues.each().any(|clue| clue.has_successors_values()) {
        found.extend(flaw(clues, Flaws::FILLS_NULLS).into_iter().take(1));
        let closing = clues
            .each()
            .filter(Clue::has_successors_values)
            .filter_map(|clue| clue.closing_run())
            .min();
        found.extend(closing.into_iter().flat_map(|run| {
            [Mistake::from, Mistake::on].map(|form| form(run, Slip::Flawed(Flaws::FILLS_NULLS)))
        }));
    }
    let returning = clues.each().filter_map(|clue| clue.run_of_later_twin()).min();
    found.extend(returning.into_iter().flat_map(|run| {
        [Mistake::from, Mistake::on].map(|form| form(run, Slip::Flawed(Flaws::REOPENS_ALIKE)))
    }));
    found
}

pub fn column_not_compared(clues: &Clues) -> Vec<Mistake> {
    clues.where_seen(|clue| match clue.lost_change()[..] {
        [column] if compares(clues) => vec![Slip::Ignores(column)],
        _ => Vec::new(),
    })
}

pub fn wrong_values(clues: &Clues) -> Vec<Mistake> {
    let mut found = clues.where_seen(|clue| {
        let is_overwritten = |column: &Column| {
            !matches!(
                clue.table.schema.role(*column),
                Role::Supplied(OnChange::Tracked | OnChange::Carried)
            )
        };
        let stale = [Flaws::OVERWRITES_OPEN_ONLY, Flaws::NEVER_OVERWRITES].map(Slip::Flawed);
        let is_stale = clue.difference.sort == Sort::Values
            && clue.difference.columns.iter().all(is_overwritten);
        let forms = |garble| {
            [false, true]
                .into_iter()
                .take(1 + usize::from(compares(clues)))
                .map(move |is_compared| Slip::Garbles { garble, is_compared })
        };
        only_if(is_stale, stale)
            .into_iter()
            .chain(clue.garble().into_iter().flat_map(forms))
            .collect()
    });
    // Columns that are wrong in most keys, in no way that can be replayed, must not hide the rest.
    let wrong: Vec<Option<ColumnPair>> = clues
        .each()
        .filter(|clue| clue.difference.sort == Sort::Values)
        .map(|clue| ColumnPair::of(&clue.difference.columns))
        .collect();
    let count = |pair: &ColumnPair| wrong.iter().filter(|own| **own == Some(*pair)).count();
    let commonest = wrong.iter().flatten().copied().take(16).max_by_key(count);
    let commonest =
        commonest.filter(|pair| count(pair) >= SEVERAL && count(pair) * 2 > clues.keys().count());
    let hide = |pair| Slip::Garbles { garble: Garble::Anything(pair), is_compared: false };
    found.extend(
        commonest.map(|pair| Mistake::from(clues.zipper.calendar.first_replayed(), hide(pair))),
    );
    found
}

//! The same data as each kind of warehouse table: its changes, and what each kind would store.

use crate::merge::{ByRun, Cursor, Lens, RunId, Zipper};
use crate::table::{ByDay, Day, Instant, RowId, Table, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    /// A partition a day, of the rows that changed
    Incremental,
    /// The latest rows alone
    Full,
    /// A partition a day, of every row
    Snapshot,
    Zipper,
    /// A row per insert, update and delete
    Journal,
    /// The rows that have one value
    Slice,
}

impl TableKind {
    pub const ALL: [TableKind; 6] = [
        TableKind::Incremental,
        TableKind::Full,
        TableKind::Snapshot,
        TableKind::Zipper,
        TableKind::Journal,
        TableKind::Slice,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Insert,
    Update,
    Delete,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Operation::Insert => "insert",
            Operation::Update => "update",
            Operation::Delete => "delete",
        }
    }
}

/// A change to a key. A delete carries the values that it ended.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub at: Instant,
    pub operation: Operation,
    pub row: RowId,
}

/// The changes that a sorted chain records, in order.
pub fn events<'a>(table: &'a Table, chain: &'a [Version]) -> impl Iterator<Item = Event> + 'a {
    let mut versions = chain
        .iter()
        .filter(|version| !version.is_empty() && !table.is_delete_marker(version))
        .peekable();
    let mut reached = Instant::UNKNOWN;
    let each = std::iter::from_fn(move || {
        let version = versions.next()?;
        let operation =
            if version.start <= reached { Operation::Update } else { Operation::Insert };
        reached = reached.max(version.end);
        let is_deleted =
            reached != Instant::OPEN && versions.peek().is_none_or(|next| next.start > reached);
        let delete = is_deleted.then_some(Event {
            at: reached,
            operation: Operation::Delete,
            row: version.row,
        });
        Some(
            std::iter::once(Event { at: version.start, operation, row: version.row }).chain(delete),
        )
    });
    each.flatten()
}

/// Rows, and the bytes that they take as CSV.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub rows: u64,
    pub bytes: u64,
}

impl Size {
    pub fn of_row(table: &Table, row: RowId) -> Size {
        let (chunk, position) = table.rows.locate(row);
        Size { rows: 1, bytes: chunk.value_bytes(position) as u64 + 1 }
    }

    pub fn add(&mut self, other: Size) {
        self.rows += other.rows;
        self.bytes += other.bytes;
    }

    fn widened(self, bytes_per_row: usize) -> Size {
        Size { bytes: self.bytes + self.rows * bytes_per_row as u64, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Flow {
    opened: Size,
    closed: Size,
    deleted: Size,
    updates: u64,
    /// Rows that start and end on the day as the history has them, sound or not.
    starts: u64,
    ends: u64,
}

/// What opens and closes on each day, from which any kind's size on any date is a short sum.
#[derive(Clone, Debug, Default)]
pub struct Storage {
    days: ByDay<Flow>,
    /// The bytes of a written date.
    date_bytes: usize,
    /// The rows that start and end in each run, where a day has several.
    by_run: ByRun<(u64, u64)>,
}

impl Storage {
    pub fn of(zipper: &Zipper, lens: Lens) -> Storage {
        let table = &zipper.table;
        let zone = table.convention.zone;
        let first = zipper.calendar.steps.first().map_or(Day(0), |step| zone.day(step.from));
        let parts = table.map_batches(|batch| {
            let (mut days, mut cursor) = (ByDay::<Flow>::default(), Cursor::default());
            let (calendar, mut runs) = (&zipper.calendar, ByRun::<(u64, u64)>::default());
            for key in table.keys(batch) {
                let chain = zipper.look(key, lens, RunId::LAST, &mut cursor);
                for version in chain.iter().filter(|version| {
                    !version.is_empty() && !version.is_open() && !table.is_delete_marker(version)
                }) {
                    // A version is gone from the first day's end that it does not see.
                    days.entry(zone.day(version.end).max(first))
                        .closed
                        .add(Size::of_row(table, version.row));
                }
                for version in chain {
                    days.entry(zone.day(version.start).max(first)).starts += 1;
                    if !version.is_open() {
                        days.entry(zone.day(version.end).max(first)).ends += 1;
                    }
                }
                for version in chain.iter().filter(|_| calendar.is_hourly()) {
                    runs.entry(calendar.run_at(version.start).max(RunId(0))).0 += 1;
                    if !version.is_open() {
                        runs.entry(calendar.run_at(version.end)).1 += 1;
                    }
                }
                for event in events(table, chain) {
                    let flow = days.entry(zone.day(event.at).max(first));
                    flow.updates += u64::from(event.operation == Operation::Update);
                    if event.operation == Operation::Delete {
                        &mut flow.deleted
                    } else {
                        &mut flow.opened
                    }
                    .add(Size::of_row(table, event.row));
                }
            }
            (days, runs)
        });
        let add = |all: &mut Flow, part: &Flow| {
            all.opened.add(part.opened);
            all.closed.add(part.closed);
            all.deleted.add(part.deleted);
            all.updates += part.updates;
            all.starts += part.starts;
            all.ends += part.ends;
        };
        Storage {
            days: parts.iter().fold(ByDay::default(), |all, (part, _)| all.absorb(part, add)),
            by_run: parts.iter().fold(ByRun::default(), |all, (_, part)| {
                all.absorb(part, |all, part| *all = (all.0 + part.0, all.1 + part.1))
            }),
            date_bytes: table.convention.start_text(zone.start_of(first)).len(),
        }
    }

    /// What a kind of table stores in all at the end of `date`. A slice depends on its value.
    pub fn size(&self, kind: TableKind, date: Day) -> Option<Size> {
        let (mut opened, mut deleted, mut valid, mut snapshots) =
            <(Size, Size, Size, Size)>::default();
        let first = self
            .days
            .iter()
            .find(|(_, flow)| flow.opened.rows > 0)
            .map_or(date + 1, |(day, _)| day);
        for flow in (0..=date - first).map(|offset| self.days.cloned(first + offset)) {
            opened.add(flow.opened);
            deleted.add(flow.deleted);
            valid.add(flow.opened);
            valid = Size {
                rows: valid.rows.saturating_sub(flow.closed.rows),
                bytes: valid.bytes.saturating_sub(flow.closed.bytes),
            };
            snapshots.add(valid);
        }
        let mut changes = opened;
        changes.add(deleted);
        let operation_bytes = 1 + Operation::Insert.name().len();
        match kind {
            TableKind::Incremental => {
                Some(changes.widened(if deleted.rows > 0 { operation_bytes } else { 0 }))
            }
            TableKind::Full => Some(valid),
            TableKind::Snapshot => Some(snapshots),
            TableKind::Zipper => Some(opened.widened(2 * (self.date_bytes + 1))),
            TableKind::Journal => Some(changes.widened(operation_bytes + self.date_bytes + 1)),
            TableKind::Slice => None,
        }
    }

    /// What it would store a year later, if the days after the first went on as they have.
    pub fn size_in_a_year(&self, kind: TableKind, date: Day) -> Option<Size> {
        let first = self.days.iter().find(|(_, flow)| flow.opened.rows > 0)?.0;
        let usual = Some(date - first).filter(|days| *days > 0)?;
        let mut longer = Storage { days: ByDay::default(), ..self.clone() };
        for offset in 0..=usual + 365 {
            let like = if offset == 0 { first } else { first + 1 + (offset - 1) % usual };
            *longer.days.entry(first + offset) = self.days.cloned(like);
        }
        longer.size(kind, date + 365)
    }

    /// How many of the history's rows open and close in an hourly run.
    pub fn activity_of_run(&self, run: RunId) -> (u64, u64) {
        self.by_run.cloned(run)
    }

    /// How many of the history's rows open and close on a day.
    pub fn activity(&self, day: Day) -> (u64, u64) {
        self.days.get(day).map_or((0, 0), |flow| (flow.starts, flow.ends))
    }

    /// How many of the history's rows have started by the end of a day.
    pub fn rows_through(&self, last: Day) -> u64 {
        self.days.iter().take_while(|(day, _)| *day <= last).map(|(_, flow)| flow.starts).sum()
    }

    /// Whether rows only ever arrive, as in a log table.
    pub fn only_appends(&self) -> bool {
        let mut flows = self.days.iter().map(|(_, flow)| flow);
        flows.all(|flow| flow.updates == 0 && flow.closed.rows == 0)
            && self.days.iter().filter(|(_, flow)| flow.opened.rows > 0).count() > 1
    }
}

//! Gives each column its part: key, tracked, flag, bookkeeping, or steering the merge.

use super::feed_columns::{Fed, given_interval};
use super::interval_columns::Profile;
use super::key_columns::{self, Guess, Witness};
use super::stored_columns::{Stored, arrange};
use super::{Settings, names, typed};
use crate::read::{Deletes, Take};
use crate::table::{Column, CurrentFlag, Instant, Schema, stamp, value};
use crate::words::{Result, dataset as say};

/// The columns, and those that the rules refer to.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub schema: Schema,
    pub deletes: Option<Deletes>,
    /// The same rule, as it would be typed.
    pub deleted_when: Option<String>,
    pub order_by: Option<Column>,
    pub created: Option<Column>,
    pub day_column: Option<Column>,
    /// The columns that the key was inferred from; none if it was given.
    pub key_candidates: Vec<Column>,
    pub wants_more_rows: bool,
}

/// What an earlier load of the same files showed.
#[derive(Clone, Debug, Default)]
pub struct Hindsight {
    pub key: Option<Vec<Column>>,
    pub ignored: Vec<Column>,
}

pub fn assign(stored: Option<&Stored>, fed: &Fed, settings: &Settings, hindsight: &Hindsight) -> Result<Roles> {
    let mut schema = stored.map_or_else(|| new_schema(fed, settings), Stored::schema);
    if schema.values.is_empty() {
        return Err(say::no_key_column());
    }
    if stored.is_some_and(|stored| !stored.is_named) && fed.names.iter().all(|name| schema.find(name).is_none()) {
        schema
            .values
            .iter_mut()
            .zip(fed.names.iter().filter(|name| !fed.steering.contains(name)))
            .for_each(|(own, fed)| own.clone_from(fed));
    }
    let all = || (0..schema.values.len()).map(Column);
    let name = |column: &Column| schema.values[column.0].as_str();
    let is_fed = |column: &Column| fed.names.is_empty() || fed.has(name(column));
    let listed = |list: &[String], flag| {
        list.iter().map(|name| typed::column(&schema.values, name, flag).map(Column)).collect::<Result<Vec<_>>>()
    };
    let witnesses = witnesses(stored, fed, &schema, settings);
    let flag = stored
        .and_then(|stored| current_flag(&schema, stored, &witnesses, |column| !fed.names.is_empty() && is_fed(column)));
    let is_the_jobs = |column: &Column| {
        names::is_bookkeeping(name(column)) || flag.as_ref().is_some_and(|flag| flag.column == *column)
    };

    let rows: Vec<_> = witnesses.iter().take(16).map(|row| row.values.clone()).collect();
    let tests: [&dyn Fn(&Column) -> bool; 3] = [
        &|column| is_fed(column) && !is_the_jobs(column) && !Profile::of(&rows, column.0).is_dated(),
        &|column| !is_the_jobs(column),
        &|_| true,
    ];
    let inferable = tests.iter().map(|test| all().filter(test).collect::<Vec<_>>()).find(|columns| !columns.is_empty());
    let key_candidates = inferable.filter(|_| settings.key.is_empty()).unwrap_or_default();
    let guess = match (&hindsight.key, key_candidates.is_empty()) {
        (_, true) => Guess { key: listed(&settings.key, "--key")?, surrogate: None, wants_more: false },
        (Some(key), _) => Guess { key: key.clone(), surrogate: None, wants_more: false },
        (None, _) => key_columns::infer(&schema.values, &key_candidates, &witnesses, stored.is_some()),
    };

    let rule = settings.deleted_when.clone().or_else(|| fed.deleted_when(&schema));
    let deleted_when =
        rule.as_deref().map(|text| text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value))));
    let (tracked_only, ignored) = (listed(&settings.track, "--track")?, listed(&settings.ignore, "--ignore")?);
    let counts = |column: &Column| {
        let steers = deleted_when.is_some_and(|(marker, _)| schema.find(marker) == Some(*column))
            || fed.steering.iter().any(|steering| steering == name(column));
        let by_default =
            !is_the_jobs(column) && guess.surrogate != Some(*column) && !hindsight.ignored.contains(column) && !steers;
        (if tracked_only.is_empty() { by_default && is_fed(column) } else { tracked_only.contains(column) })
            && !ignored.contains(column)
    };
    // The key is the same on all its rows, and hashing it too keeps the tracked bytes in one piece.
    let tracked = all().filter(|column| guess.key.contains(column) || counts(column)).collect();
    let has_lapsed = |column: &Column| stored.is_some() && Schema::position(&fed.lapsed, name(column)).is_some();
    let unfed = all()
        .filter(|column| {
            (!is_fed(column) || has_lapsed(column)) && flag.as_ref().is_none_or(|flag| flag.column != *column)
        })
        .collect();
    let delete_marker = all().find(|column| names::is_delete_marker(name(column)));
    schema = Schema { key: guess.key, tracked, unfed, delete_marker, current_flag: flag, ..schema };
    if let Some(flag) = schema.current_flag.as_ref().filter(|_| stored.is_some_and(|stored| !stored.is_named)) {
        schema.values[flag.column.0] = "is_current".into();
    }

    let mut in_feed = |name: Option<&str>, flag| -> Result<Option<Column>> {
        let Some(name) = name.filter(|_| !fed.names.is_empty()) else {
            return Ok(name.and_then(|name| schema.find(name)));
        };
        let name = &fed.names[typed::column(&fed.names, name, flag)?];
        if schema.find(name).is_none() && !schema.controls.contains(name) {
            schema.controls.push(name.clone());
        }
        Ok(schema
            .find(name)
            .or(Schema::position(&schema.controls, name).map(|index| Column(schema.values.len() + index))))
    };
    let deletes = in_feed(deleted_when.map(|(name, _)| name), "--deleted-when")?;
    Ok(Roles {
        deletes: deletes
            .map(|column| Deletes { column, value: deleted_when.and_then(|(_, value)| value).map(String::from) }),
        deleted_when: rule.clone().filter(|_| deletes.is_some()),
        order_by: in_feed(settings.order_by.as_deref(), "--order-by")?,
        created: in_feed(settings.created.as_deref(), "--created")?,
        day_column: in_feed(fed.day_column.as_deref(), "--day-column")?,
        key_candidates,
        wants_more_rows: guess.wants_more,
        schema,
    })
}

/// The columns of a history that exists only as its partitions.
fn new_schema(fed: &Fed, settings: &Settings) -> Schema {
    let values: Vec<String> = fed.names.iter().filter(|name| !fed.steering.contains(name)).cloned().collect();
    let [start, end] = given_interval(settings, values.len());
    let unused = |name: Option<String>, usual: &str| {
        let name = name.unwrap_or(usual.into());
        if Schema::position(&values, &name).is_some() { format!("dw_{name}") } else { name }
    };
    let mut schema =
        Schema { start: unused(start, "start_date"), end: unused(end, "end_date"), values, ..Schema::default() };
    let mut order: Vec<Column> = (0..schema.values.len() + 2).map(Column).collect();
    order.sort_by_key(|&column| Schema::position(&settings.columns, schema.name(column)).unwrap_or(usize::MAX));
    schema.file_order = order;
    schema
}

/// Sampled rows in the table's columns: the history's, or else the partitions'.
fn witnesses(stored: Option<&Stored>, fed: &Fed, schema: &Schema, settings: &Settings) -> Vec<Witness> {
    let read = |value: &Option<String>| {
        Some(stamp::parse(value.as_deref()?.as_bytes(), settings.date_order.unwrap_or_default())?.wall)
    };
    if let Some(stored) = stored {
        let take: Vec<Take> = stored.order().take(schema.values.len()).map(Take::Field).collect();
        let witness = |row: &Vec<_>| {
            let end = read(&row[stored.end]).filter(|end| *end < stamp::FAR_FUTURE);
            Some(Witness { values: arrange(row, &take), start: read(&row[stored.start])?, end })
        };
        return stored.sample.iter().filter_map(witness).collect();
    }
    let position = |name: &String| Schema::position(&fed.names, name);
    let take: Vec<Take> = schema.values.iter().filter_map(position).map(Take::Field).collect();
    let day_column = fed.day_column.as_ref().and_then(position);
    let witness = |(number, (row, date)): (i64, &(Vec<_>, Option<Instant>))| {
        // Where something orders a day's rows, a key may well have several.
        let turn = if settings.order_by.is_some() || fed.is_journal { number } else { 0 };
        Some(Witness {
            values: arrange(row, &take),
            start: day_column.map_or(*date, |column| read(&row[column]))? + turn,
            end: None,
        })
    };
    (0..).zip(&fed.sample).filter_map(witness).collect()
}

/// The column that says whether a version is open: by its name, or by agreeing with the ends.
fn current_flag(
    schema: &Schema,
    stored: &Stored,
    rows: &[Witness],
    is_fed: impl Fn(&Column) -> bool,
) -> Option<CurrentFlag> {
    let values =
        |column: Column| rows.iter().filter_map(move |row| Some((row.values[column.0].as_deref()?, row.end.is_none())));
    let is_flag = |column: &Column| {
        let name = &schema.values[column.0];
        let may_be =
            || !is_fed(column) && (names::may_be_current_flag(name) || (!stored.is_named && column.0 >= stored.start));
        let agrees = || {
            values(*column).all(|(value, is_open)| value::truth(value.as_bytes()) == Some(is_open))
                && values(*column).any(|(_, is_open)| !is_open)
        };
        (names::is_current_flag(name) && values(*column).all(|(value, _)| value::truth(value.as_bytes()).is_some()))
            || (may_be() && agrees())
    };
    let column = (0..schema.values.len()).map(Column).find(is_flag)?;
    let seen = values(column).next().map_or("true", |(value, _)| value);
    let pair = value::TRUTHS.iter().find(|pair| pair.iter().any(|word| word.eq_ignore_ascii_case(seen)))?;
    let capitals = seen.chars().take_while(char::is_ascii_uppercase).count();
    let in_its_case = |word: &str| -> String {
        let is_capital = |index| index < capitals || (capitals > 1 && capitals == seen.len());
        word.chars().enumerate().map(|(index, c)| if is_capital(index) { c.to_ascii_uppercase() } else { c }).collect()
    };
    Some(CurrentFlag { column, words: pair.map(in_its_case) })
}

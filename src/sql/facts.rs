//! What the templates are told of the table, the job and its errors.

use std::collections::BTreeSet;

use minijinja::{Value, context};

use super::{Action, DateFormat, DateType, Dialect, Patch, Script, Warehouse, dates};
use crate::job::{Feed, Unchanged};
use crate::table::{Column, Day, Ends, Generated, OnChange, Role, stamp, value};
use crate::words::{Lang, Text, common, sql as say};

/// How far back a merge looks for skipped days, and for old copies, which Spark drops only by name.
const WEEK: i32 = 7;

impl Warehouse {
    pub(super) fn columns(&self) -> Vec<String> {
        self.schema.names(&self.schema.file_order)
    }

    /// A table for the script's own rows. Spark has no temporary ones.
    fn scratch_table(&self, name: &str) -> String {
        match self.dialect {
            Dialect::Spark => self.dialect.table(&self.history.with_suffix(&format!("_{name}"))),
            _ => name.into(),
        }
    }

    pub(super) fn table_facts(&self) -> Value {
        let (schema, convention) = (&self.schema, &self.convention);
        let flag = schema.current_flags().first();
        let tracked: Vec<Column> = schema
            .attributes()
            .filter(|column| schema.tracked().contains(column) && schema.is_supplied(*column))
            .collect();
        let with_role = |role: Role| {
            schema.names(
                &schema
                    .columns()
                    .filter(|column| *schema.role(*column) == role)
                    .collect::<Vec<_>>(),
            )
        };
        let version = schema.columns().find_map(|column| match schema.role(column) {
            Role::Generated(Generated::VersionNumber { first }) => {
                Some(context! { column => schema.name(column).to_owned(), first => *first })
            }
            _ => None,
        });
        let date_type = |kind| match kind {
            DateType::String => "STRING",
            DateType::Date => "DATE",
            DateType::Timestamp => "TIMESTAMP",
        };
        context! {
            history => self.dialect.table(&self.history),
            stage => self.scratch_table("lalian_next"),
            columns => self.columns(),
            in_files => self.columns().into_iter().filter(|name| !self.folders.contains(name)).collect::<Vec<_>>(),
            folders => self.folders.clone(),
            has_plain_names => self.columns().concat().chars().all(|c| c.is_alphanumeric() || c == '_'),
            booleans => flag.filter(|flag| is_false(&flag.words[1])).map_or(Vec::new(), |flag| schema.names(&[flag.column])),
            is_external => self.is_external,
            overwritten => with_role(Role::Supplied(OnChange::Overwritten)),
            overwritten_while_open => with_role(Role::Supplied(OnChange::OverwrittenWhileOpen)),
            surrogate => with_role(Role::Generated(Generated::SurrogateKey)).pop(),
            version => version,
            far => dates::sortable(convention).unwrap_or_default().write(stamp::FAR_FUTURE.day()),
            key => schema.names(&schema.key),
            fed => schema.names(&self.fed()),
            tracked => schema.names(&tracked),
            exported => self.read_columns(),
            start => schema.start.clone(),
            end => schema.end.clone(),
            flag => flag.map(|flag| context! {
                column => schema.name(flag.column).to_owned(),
                yes => flag.words[0].clone(),
                no => flag.words[1].clone(),
            }),
            open_end => convention.open_end.clone(),
            is_open => self.is_open(),
            inclusive => convention.ends == Ends::Inclusive,
            timed => convention.timed,
            date_type => self.date_type.map(date_type),
            separator => dates::sortable(convention).unwrap_or_default().separator(),
            day_column => self.day_column.clone(),
            day_separator => self.day_format.separator(),
            day_offset => self.day_offset,
            copy_column => self.copies.as_ref().map(|(column, _)| column.clone()),
            snapshots => self.feed == Feed::Snapshots,
            versions_all => self.unchanged == Unchanged::Version,
            deletes => self.deleted_when.as_ref().map(|(column, values)| context! {
                column => column.clone(),
                words => values.iter().flat_map(|value| synonyms(value)).collect::<Vec<_>>(),
            }),
            order_by => self.order_by.clone(),
            created => self.created.clone(),
        }
    }

    pub(super) fn job_facts(&self, job: &Script) -> (&'static str, Value) {
        let copy_format = self.copies.as_ref().map(|(_, format)| *format).unwrap_or_default();
        let copy = |day: Day| copy_format.write(day);
        let zone = self.convention.zone;
        let run = |day: Day| {
            let effective = day + self.day_offset;
            context! {
                day => day.to_string(),
                from => self.day_format.write(day),
                before => self.day_format.write(day + 1),
                week_before => self.day_format.write(day - WEEK),
                start => self.convention.start_text(zone.start_of(effective)),
                end => self.convention.end_text(zone.start_of(effective)),
                next_end => self.convention.end_text(zone.start_of(effective + 1)),
                copy => copy(effective),
                eve_copy => copy(effective - 1),
            }
        };
        match job {
            Script::Init { day } => ("init", run(*day)),
            &Script::Merge { day, keep, allow_gaps, allow_deletes } => {
                let newest = keep.map(|keep| day + self.day_offset - i32::from(keep));
                let dropped =
                    newest.into_iter().flat_map(|day| (0..WEEK).map(move |back| copy(day - back)));
                (
                    "merge",
                    context! { dropped => dropped.collect::<Vec<_>>(), allow_gaps, allow_deletes, ..run(day) },
                )
            }
            Script::AsOf { when, copy: day } => {
                ("asof", context! { valid => self.where_valid(*when), copy => day.map(copy) })
            }
            Script::Rollback { day } => {
                let effective = *day + self.day_offset;
                let next = zone.start_of(effective + 1);
                let (start, end) =
                    (self.convention.start_text(next), self.convention.end_text(next));
                let later: Vec<String> = (1..=WEEK).map(|days| copy(effective + days)).collect();
                let (day, copy) = (day.to_string(), copy(effective));
                ("rollback", context! { day, start, end, copy, later })
            }
            Script::Suspects(export) => {
                let facts = context! {
                    history_path => export.paths[0].clone(),
                    partitions_path => export.paths[1].clone(),
                    limit => export.limit,
                    compares => export.compares,
                    from => export.from.map(|day| self.day_format.write(day)),
                    before => None::<String>,
                    through => export.through.map(|day| DateFormat::Dashed.write(day)),
                    copy => export.copy.map(copy),
                };
                ("suspects", facts)
            }
            Script::Repair(patch) => {
                ("repair", context! { copy => patch.copy.map(copy), ..self.patch_facts(patch) })
            }
        }
    }

    fn patch_facts(&self, patch: &Patch) -> Value {
        let columns = self.columns();
        let values_in = |names: &[String], row: &[Option<String>]| -> Vec<Option<String>> {
            let places = names.iter().filter_map(|name| columns.iter().position(|own| own == name));
            places.map(|place| row[place].clone()).collect()
        };
        let key = self.schema.names(&self.schema.key);
        // A partition that loses rows and gains none may have to be left empty.
        let folders = |is_removed: bool| -> BTreeSet<_> {
            let rows =
                patch.rows.iter().filter(|(action, _)| (*action == Action::Remove) == is_removed);
            rows.map(|(_, row)| values_in(&self.folders, row)).collect()
        };
        let mut emptied = &folders(true) - &folders(false);
        emptied.retain(|values| !values.is_empty() && !values.contains(&None));
        let has_false = |place: &usize| {
            patch.rows.iter().any(|(_, row)| row[*place].as_deref().is_some_and(is_false))
        };
        let booleans: Vec<String> =
            (0..columns.len()).filter(has_false).map(|place| columns[place].clone()).collect();
        let row = |(action, values): &(Action, Vec<Option<String>>)| {
            [&[Some(format!("{action:?}").to_lowercase())], &values[..]].concat()
        };
        context! {
            table => self.scratch_table("lalian_patch"),
            keys => common::keys(patch.keys).get(Lang::En).to_owned(),
            rows => patch.rows.iter().map(row).collect::<Vec<_>>(),
            has_null_key => patch.rows.iter().any(|(_, row)| values_in(&key, row).contains(&None)),
            booleans => booleans,
            emptied => emptied.into_iter().collect::<Vec<_>>(),
        }
    }
}

fn is_false(text: &str) -> bool {
    text.eq_ignore_ascii_case("false")
}

/// The words that mean the same as a value of `--deleted-when`, in lower case.
fn synonyms(word: &str) -> Vec<String> {
    match value::truth(word.as_bytes()) {
        Some(truth) => {
            value::TRUTHS.iter().map(|pair| pair[usize::from(!truth)].to_owned()).collect()
        }
        None => vec![word.to_lowercase()],
    }
}

pub(super) fn problems(lang: Lang) -> Value {
    let say = |text: Text| text.get(lang).to_owned();
    context! {
        day_format => say(say::raised_day_format()),
        date_format => say(say::raised_date_format()),
        types => say(say::raised_types()),
        created => say(say::raised_created()),
        empty => say(say::raised_empty()),
        null_key => say(say::raised_null_key()),
        conflict => say(say::raised_conflict()),
        older => say(say::raised_older()),
        merged => say(say::raised_merged()),
        skipped => say(say::raised_skipped()),
        no_copy => say(say::raised_no_copy()),
        mass_delete => say(say::raised_mass_delete()),
        broken => say(say::raised_broken()),
        miscount => say(say::raised_miscount()),
        moved => say(say::raised_moved()),
        columns => say(say::raised_columns()),
        exists => say(say::raised_exists()),
        no_later_copy => say(say::raised_no_later_copy()),
    }
}

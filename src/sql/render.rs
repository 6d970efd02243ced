//! Fills in the templates.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};

use super::{DateFormat, DateType, Dialect, Line, Phase, Script, Warehouse, dates};
use crate::job::{Feed, Unchanged};
use crate::table::{Column, Day, Ends, value};
use crate::words::{Lang, Result, Text, sql as say};

const TEMPLATES: [(&str, &str); 8] = [
    ("terms", include_str!("templates/terms.sql")),
    ("incoming", include_str!("templates/incoming.sql")),
    ("write", include_str!("templates/write.sql")),
    ("init", include_str!("templates/init.sql")),
    ("merge", include_str!("templates/merge.sql")),
    ("asof", include_str!("templates/asof.sql")),
    ("rollback", include_str!("templates/rollback.sql")),
    ("suspects", include_str!("templates/suspects.sql")),
];

/// A template puts `--#join` before a phase's lines, and `--#` after them.
const MARK: &str = "--#";
/// How far back a merge looks for skipped days, and for old copies, which Spark drops only by name.
const WEEK: i32 = 7;
const LIST_WIDTH: usize = 56;

impl Warehouse {
    /// A job's script. `lang` is that of the errors which it raises in the warehouse.
    pub fn script(&self, job: &Script, lang: Lang) -> Result<Vec<Line>> {
        self.confirm(job)?;
        let text = self.render(job, lang).map_err(say::broken_template)?;
        let mut phase = None;
        let line = |text: &str| {
            let Some(mark) = text.strip_prefix(MARK) else {
                return Some(Line { text: text.to_owned(), phase });
            };
            let phases =
                [("join", Phase::Join), ("close", Phase::Close), ("append", Phase::Append)];
            phase = phases.into_iter().find(|(name, _)| *name == mark).map(|(_, phase)| phase);
            None
        };
        Ok(text.trim().lines().filter_map(line).collect())
    }

    fn render(&self, job: &Script, lang: Lang) -> std::result::Result<String, minijinja::Error> {
        let (dialect, mut env) = (self.dialect, Environment::new());
        env.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .lstrip_blocks(true)
                .keep_trailing_newline(true)
                .build()?,
        );
        env.set_undefined_behavior(UndefinedBehavior::Strict);
        env.set_auto_escape_callback(|_| AutoEscape::None);
        env.add_filter("name", move |name: &str| dialect.name(name));
        env.add_filter("text", move |text: Option<&str>| {
            text.map_or("NULL".into(), |text| dialect.text(text))
        });
        env.add_filter("commas", commas);
        TEMPLATES.iter().try_for_each(|(name, source)| env.add_template(name, source))?;
        let (name, facts) = self.job_facts(job);
        env.add_global("t", self.table_facts());
        env.add_global("job", facts);
        env.add_global("say", problems(lang));
        env.add_global("spark", dialect == Dialect::Spark);
        env.get_template(name)?.render(context!())
    }

    fn table_facts(&self) -> Value {
        let (schema, convention) = (&self.schema, &self.convention);
        let flag = schema.current_flags().first();
        let is_fed = |column: &Column| schema.is_supplied(*column);
        let fed: Vec<Column> = (0..schema.values.len()).map(Column).filter(is_fed).collect();
        let tracked: Vec<Column> = schema
            .attributes()
            .filter(|column| schema.tracked().contains(column) && is_fed(column))
            .collect();
        let mut exported = schema.names(&fed);
        let deletes = self.deleted_when.iter().map(|(column, _)| column);
        for control in deletes.chain(&self.order_by).chain(&self.created).chain([&self.day_column])
        {
            if !exported.iter().any(|name| name.eq_ignore_ascii_case(control)) {
                exported.push(control.clone());
            }
        }
        let date_type = |kind| match kind {
            DateType::String => "STRING",
            DateType::Date => "DATE",
            DateType::Timestamp => "TIMESTAMP",
        };
        context! {
            history => self.dialect.table(&self.history),
            partitions => self.dialect.table(&self.partitions),
            stage => match self.dialect {
                Dialect::Spark => self.dialect.table(&self.history.with_suffix("_lalian_next")),
                Dialect::Duckdb => "lalian_next".into(),
            },
            columns => schema.names(&schema.file_order),
            key => schema.names(&schema.key),
            fed => schema.names(&fed),
            tracked => schema.names(&tracked),
            exported => exported,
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
            deletes => self.deleted_when.as_ref().map(|(column, value)| context! {
                column => column.clone(),
                words => value.as_deref().map(synonyms),
            }),
            order_by => self.order_by.clone(),
            created => self.created.clone(),
        }
    }

    fn job_facts(&self, job: &Script) -> (&'static str, Value) {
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
                (
                    "rollback",
                    context! { day => day.to_string(), start, end, copy => copy(effective) },
                )
            }
            Script::Suspects(export) => {
                let facts = context! {
                    history_path => export.paths[0].clone(),
                    partitions_path => export.paths[1].clone(),
                    limit => export.limit,
                    from => export.from.map(|day| self.day_format.write(day)),
                    before => None::<String>,
                    through => export.through.map(|day| DateFormat::Dashed.write(day)),
                    copy => export.copy.map(copy),
                };
                ("suspects", facts)
            }
        }
    }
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

/// A list with commas, in lines that fit a narrow pane.
fn commas(items: Vec<String>) -> String {
    let (mut text, mut width) = (String::new(), 0);
    for item in items {
        if width > 0 && width + item.len() > LIST_WIDTH {
            (text, width) = (text + ",\n    ", 0);
        } else if width > 0 {
            text += ", ";
        }
        (text, width) = (text + &item, width + item.len() + 2);
    }
    text
}

fn problems(lang: Lang) -> Value {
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
    }
}

//! Fills in the templates.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};

use super::facts::problems;
use super::{Dialect, Line, Phase, Script, Warehouse};
use crate::words::{Lang, Result, sql as say};

const TEMPLATES: [(&str, &str); 9] = [
    ("terms", include_str!("templates/terms.sql")),
    ("incoming", include_str!("templates/incoming.sql")),
    ("write", include_str!("templates/write.sql")),
    ("init", include_str!("templates/init.sql")),
    ("merge", include_str!("templates/merge.sql")),
    ("asof", include_str!("templates/asof.sql")),
    ("rollback", include_str!("templates/rollback.sql")),
    ("suspects", include_str!("templates/suspects.sql")),
    ("repair", include_str!("templates/repair.sql")),
];

/// A template puts `--#join` before a phase's lines, and `--#` after them.
const MARK: &str = "--#";
const LIST_WIDTH: usize = 56;

impl Warehouse {
    /// A job's script as a file has it.
    pub fn script_text(&self, job: &Script, lang: Lang) -> Result<String> {
        Ok(self.script(job, lang)?.into_iter().map(|line| line.text + "\n").collect())
    }

    /// A job's script. `lang` is that of the errors which it raises in the warehouse.
    pub fn script(&self, job: &Script, lang: Lang) -> Result<Vec<Line>> {
        self.confirm(job)?;
        let partitions = match job {
            Script::Repair(patch) if patch.rows.is_empty() => {
                let lines = ["-- There is nothing to mend.", "SELECT 0 AS mended_keys;"];
                return Ok(lines.map(|text| Line { text: text.into(), phase: None }).into());
            }
            Script::Init { .. } | Script::Merge { .. } => self.arriving()?,
            Script::Suspects(export) if export.compares => self.arriving()?,
            _ => String::new(),
        };
        let text = self.render(job, partitions, lang).map_err(say::broken_template)?;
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

    fn render(
        &self,
        job: &Script,
        partitions: String,
        lang: Lang,
    ) -> std::result::Result<String, minijinja::Error> {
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
        env.add_filter("string_value", move |text: Option<&str>| {
            text.map_or("CAST(NULL AS STRING)".into(), |text| dialect.text(text))
        });
        env.add_filter("commas", commas);
        TEMPLATES.iter().try_for_each(|(name, source)| env.add_template(name, source))?;
        let (name, facts) = self.job_facts(job);
        env.add_global("t", context! { partitions, ..self.table_facts() });
        env.add_global("job", facts);
        env.add_global("say", problems(lang));
        env.add_global("spark", dialect == Dialect::Spark);
        env.add_global("hive", dialect == Dialect::Hive);
        env.add_global("postgres", dialect == Dialect::Postgres);
        env.add_global("lake", dialect.is_lake());
        env.add_global("lenient_cast", dialect.lenient_cast());
        env.get_template(name)?.render(context!())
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

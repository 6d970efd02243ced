//! The menus and prompts by which the user asks about the table, or changes its job.

use std::collections::BTreeSet;

use super::explorer::Explorer;
use super::overlay::{Choice, Overlay, Purpose};
use super::prompt::Prompt;
use crate::commands::questions::{Opening, Question};
use crate::job::FILE_NAME;
use crate::query::{SortBy, WORDS};
use crate::table::Column;
use crate::words::{Text, job_form, questions, tui as say};

/// A column with no more values than this among the sampled keys has them completed.
const FEW_VALUES: usize = 40;

impl Explorer {
    fn shown_columns(&self) -> impl Iterator<Item = Column> {
        let schema = &self.table().schema;
        schema.attributes().filter(|column| schema.is_shown(*column))
    }

    pub fn column_menu(&self) -> Overlay {
        let item = |column: Column| {
            (Text::plain(self.table().schema.name(column)), Choice::Column(Some(column)))
        };
        let items: Vec<_> = [(say::all_columns(), Choice::Column(None))]
            .into_iter()
            .chain(self.shown_columns().map(item))
            .collect();
        let cursor = items
            .iter()
            .position(|(_, choice)| *choice == Choice::Column(self.state.chosen))
            .unwrap_or(0);
        Overlay::Menu { title: say::column_title(), above: Vec::new(), items, cursor }
    }

    pub fn sort_menu(&self) -> Overlay {
        let items = [SortBy::Key, SortBy::Versions, SortBy::LastChange]
            .map(|by| (sorted_by(by), Choice::Sort(by)));
        Overlay::Menu {
            title: say::sort_title(),
            above: Vec::new(),
            items: items.into(),
            cursor: self.state.sort as usize,
        }
    }

    pub fn filter_prompt(&self, earlier: &[String]) -> Overlay {
        let (table, mut prompt) =
            (self.table(), Prompt::new(say::ask_filter(), Purpose::Filter, ""));
        let names =
            || table.schema.columns().map(|column| table.schema.name(column).replace(' ', ""));
        prompt.words.extend(names().map(|name| format!("{name}=")));
        prompt.words.extend(["changed:", "versions>"].into_iter().chain(WORDS).map(String::from));
        prompt.words.extend(names().map(|name| format!("changed:{name}")));
        let rows: Vec<_> = table.sample(100).map(|key| table.index.rows(key)[0]).collect();
        let mut example = None;
        for column in self.shown_columns().take(48) {
            let name = table.schema.name(column).replace(' ', "");
            let values: BTreeSet<_> =
                rows.iter().filter_map(|row| table.rows.field(*row, column).value()).collect();
            if values.len() <= FEW_VALUES {
                let first = values.first().filter(|_| values.len() * 2 <= rows.len());
                example = example.or(first.map(|value| format!("{name}={value}  changed:{name}")));
                prompt.words.extend(values.iter().map(|value| format!("{name}={value}")));
            }
        }
        prompt.examples = format!(
            "{}  {}  versions>5",
            example.unwrap_or("COL=VALUE  changed:COL".into()),
            WORDS.join("  ")
        );
        prompt.earlier = earlier.to_vec();
        Overlay::Prompt(prompt.into())
    }

    /// What else the job page's line could be.
    pub fn job_menu(&self, line: usize, opening: &Opening) -> Option<Overlay> {
        let line = self.form.get(line)?;
        let open =
            |(label, flags)| (label, Choice::Open(Opening { flags, ..opening.clone() }.into()));
        let mut items: Vec<_> = self
            .scene
            .data
            .other_ways(&line.subject, &opening.flags)
            .into_iter()
            .map(open)
            .collect();
        items.push((job_form::type_it(), Choice::Edit(line.subject.clone(), line.value.clone())));
        let cursor = items.iter().position(|(label, _)| *label == Text::plain(&line.value));
        Some(Overlay::Menu {
            title: line.name.clone(),
            above: Vec::new(),
            cursor: cursor.unwrap_or(0),
            items,
        })
    }

    /// `None` for a built-in table.
    pub fn save_job_menu(&self) -> Option<Overlay> {
        let location =
            Some(self.scene.data.location()).filter(|location| location.held.is_empty())?;
        let path = location.home.join(FILE_NAME);
        let label = if path.exists() {
            job_form::replace(path.display())
        } else {
            job_form::save_to(path.display())
        };
        Some(Overlay::menu(say::save_title(), vec![(label, Choice::SaveJob)]))
    }
}

pub fn sorted_by(by: SortBy) -> Text {
    match by {
        SortBy::Key => say::by_key(),
        SortBy::Versions => say::by_versions(),
        SortBy::LastChange => say::by_last_change(),
    }
}

pub fn question_menu(question: Question) -> Overlay {
    let answers =
        question.answers.into_iter().map(|(label, opening)| (label, Choice::Open(opening.into())));
    let typed = question.typed.map(|setting| {
        (
            questions::another(),
            Choice::Edit(crate::commands::job_form::Subject::Rule(setting), String::new()),
        )
    });
    Overlay::Menu {
        title: question.title,
        above: question.lines,
        items: answers.chain(typed).collect(),
        cursor: 0,
    }
}

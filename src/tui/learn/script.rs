//! What a lesson is made of. The lessons themselves are in `lessons.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::check::CauseKind;
use crate::tui::explorer::View;
use crate::words::Text;

pub static LESSONS: LazyLock<Vec<Lesson>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Script {
        lessons: Vec<Lesson>,
    }
    toml::from_str::<Script>(include_str!("lessons.toml"))
        .expect("a test plays every lesson")
        .lessons
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub title: Text,
    pub table: Subject,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Subject {
    /// The built-in sample.
    Users,
    /// A month of a few dozen members, the same every time.
    Members,
    /// A fresh table with a hidden mistake.
    Drill,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub say: Text,
    /// Set up as the step begins.
    #[serde(default)]
    pub show: Pose,
    /// What the learner must bring about.
    pub reach: Option<Pose>,
    /// What the learner must predict. It is measured once `then` has been set up.
    pub ask: Option<Probe>,
    #[serde(default)]
    pub then: Pose,
    /// Told after a task, whether it went right or wrong.
    #[serde(default)]
    pub why: Text,
    /// Told when `reach` has not been reached, or after a first wrong answer.
    #[serde(default)]
    pub how: Text,
}

/// A state of the explorer. What is left out is left alone.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pose {
    pub view: Option<View>,
    pub step: Option<String>,
    pub slider: Option<String>,
    pub key: Option<String>,
    /// The Tables view's line.
    pub kind: Option<usize>,
    /// How many phases of the slow merge are done.
    pub phases: Option<usize>,
    /// The what-if: each mistake and its day.
    pub mistakes: Option<Vec<(CauseKind, String)>>,
}

/// Something that the engine measures on the explorer as it stands.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Probe {
    Rows,
    OpenRows,
    ValidRows,
    /// The rows that `start <= date < end` finds, with the ends as they are written.
    ValidIfExclusive,
    Closed,
    /// The selected key's rows.
    KeyRows,
    /// The written end of the selected key's first version.
    FirstEnd,
    /// The selected key's value in a column, as of the slider.
    Value(String),
    /// The rows that the chosen kind of table stores.
    Stored,
    FaultyKeys,
    /// The keys whose intervals alone show an error.
    BrokenKeys,
    HiddenDay,
    HiddenKind,
}

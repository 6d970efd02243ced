//! The one list of keys, which feeds the input, the footer, the help and the manual.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::explorer::View;
use super::theme::Theme;
use crate::words::{Lang, Text, keys as say};

/// Which way along the keys, the days or the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Back,
    On,
}

impl Way {
    pub fn sign(self) -> i64 {
        if self == Way::On { 1 } else { -1 }
    }

    pub fn reversed(self) -> Way {
        if self == Way::On { Way::Back } else { Way::On }
    }

    /// `index` moved `count` places, and kept below `len`.
    pub fn apply(self, index: usize, count: usize, len: usize) -> usize {
        if self == Way::On { index.saturating_add(count) } else { index.saturating_sub(count) }
            .min(len.saturating_sub(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Step(Way),
    StepToEnd(Way),
    Play,
    Slide(Way),
    SlideFar(Way),
    KeysChange(Way),
    TypeDate,
    FollowStep,
    Pin,
    Zoom(Way),
    ZoomToFit,
    Pan(Way),
    Line(Way),
    HalfPage(Way),
    Page(Way),
    End(Way),
    Columns(Way),
    Show(View),
    NextView(Way),
    Enter,
    Find,
    FindAgain(Way),
    Filter,
    OnlyChanged,
    OnlyFaulty,
    ChooseColumn,
    Sort,
    ScrollRecord(Way),
    Fault(Way),
    SwitchAccount,
    Walk,
    WhatIf,
    Undo,
    PreviewRepair,
    Save,
    Copy,
    Job,
    Reload,
    Lessons,
    Help,
    Cancel,
    Suspend,
    Quit,
}

impl Action {
    /// Whether it only moves about the timeline, and so needs no more keys than are on screen.
    pub fn only_looks(self) -> bool {
        use Action::*;
        let moves_clocks = matches!(
            self,
            Step(_) | StepToEnd(_) | Slide(_) | SlideFar(_) | KeysChange(_) | FollowStep
        );
        let moves_view = matches!(
            self,
            Zoom(_) | ZoomToFit | Pan(_) | Line(_) | HalfPage(_) | Page(_) | Columns(_)
        );
        moves_clocks || moves_view || matches!(self, Enter | ScrollRecord(_) | Show(View::Timeline))
    }
}

type Words = fn() -> Text;

/// Keys that belong together, each with its action.
pub struct Binding {
    pub keys: &'static [(&'static str, Action)],
    /// Other keys that do the same, left out of the footer.
    pub aliases: &'static [(&'static str, Action)],
    pub help: Words,
}

const fn bind(keys: &'static [(&'static str, Action)], help: Words) -> Binding {
    Binding { keys, aliases: &[], help }
}

impl Binding {
    const fn or(self, aliases: &'static [(&'static str, Action)]) -> Binding {
        Binding { aliases, ..self }
    }

    pub fn label(&self, theme: &Theme, with_aliases: bool) -> String {
        let keys = self.keys.iter().chain(self.aliases.iter().filter(|_| with_aliases));
        let arrow = |name: &'static str| {
            ["Left", "Right", "Up", "Down"]
                .iter()
                .position(|known| *known == name)
                .map_or(name, |index| theme.glyphs.arrows[index])
        };
        keys.map(|(name, _)| arrow(name)).collect::<Vec<_>>().join(" ")
    }
}

pub const GROUPS: [(Words, &[Binding]); 4] = {
    use Action::*;
    use View::{Check, Merge, Snapshot, Tables, Timeline};
    use Way::{Back, On};
    [
        (
            say::group_time,
            &[
                bind(&[("[", Step(Back)), ("]", Step(On))], say::step),
                bind(&[("{", StepToEnd(Back)), ("}", StepToEnd(On))], say::step_to_end),
                bind(&[("Left", Slide(Back)), ("Right", Slide(On))], say::slide),
                bind(&[("H", SlideFar(Back)), ("L", SlideFar(On))], say::slide_far),
                bind(&[("Space", Play)], say::play),
                bind(&[("d", TypeDate)], say::type_date),
                bind(&[(",", KeysChange(Back)), (".", KeysChange(On))], say::keys_change),
                bind(&[("=", FollowStep)], say::follow_step),
                bind(&[("p", Pin)], say::pin),
                bind(&[("-", Zoom(Back)), ("+", Zoom(On))], say::zoom),
                bind(&[("<", Pan(Back)), (">", Pan(On))], say::pan),
                bind(&[("0", ZoomToFit)], say::zoom_to_fit),
            ],
        ),
        (
            say::group_move,
            &[
                bind(
                    &[
                        ("1", Show(Timeline)),
                        ("2", Show(Merge)),
                        ("3", Show(Snapshot)),
                        ("4", Show(Check)),
                        ("5", Show(Tables)),
                    ],
                    say::show_view,
                ),
                bind(&[("Tab", NextView(On)), ("Shift-Tab", NextView(Back))], say::next_view),
                bind(&[("j", Line(On)), ("k", Line(Back))], say::line)
                    .or(&[("Down", Line(On)), ("Up", Line(Back))]),
                bind(&[("Ctrl-d", HalfPage(On)), ("Ctrl-u", HalfPage(Back))], say::half_page),
                bind(&[("PgDn", Page(On)), ("PgUp", Page(Back))], say::page),
                bind(&[("g", End(Back)), ("G", End(On))], say::end)
                    .or(&[("Home", End(Back)), ("End", End(On))]),
                bind(&[("h", Columns(Back)), ("l", Columns(On))], say::columns),
                bind(&[("Enter", Enter)], say::enter),
                bind(&[("/", Find)], say::find),
                bind(&[("n", FindAgain(On)), ("N", FindAgain(Back))], say::find_again),
                bind(&[("&", Filter)], say::filter),
                bind(&[("c", OnlyChanged)], say::only_changed),
                bind(&[("f", OnlyFaulty)], say::only_faulty),
                bind(&[("C", ChooseColumn)], say::choose_column),
                bind(&[("S", Sort)], say::sort),
                bind(&[("J", ScrollRecord(On)), ("K", ScrollRecord(Back))], say::scroll_record),
            ],
        ),
        (
            say::group_debug,
            &[
                bind(&[("m", Walk)], say::walk),
                bind(&[("e", Fault(On)), ("E", Fault(Back))], say::fault),
                bind(&[("v", SwitchAccount)], say::switch_account),
                bind(&[("w", WhatIf)], say::what_if),
                bind(&[("u", Undo)], say::undo),
                bind(&[("R", PreviewRepair)], say::preview_repair),
                bind(&[("s", Save)], say::save),
            ],
        ),
        (
            say::group_other,
            &[
                bind(&[("y", Copy)], say::copy),
                bind(&[("o", Job)], say::assumptions),
                bind(&[("r", Reload)], say::reload),
                bind(&[("t", Lessons)], say::lessons),
                bind(&[("Esc", Cancel)], say::cancel),
                bind(&[("Ctrl-z", Suspend)], say::suspend),
                bind(&[("?", Help)], say::help),
                bind(&[("q", Quit)], say::quit).or(&[("Ctrl-c", Quit)]),
            ],
        ),
    ]
};

pub fn bindings() -> impl Iterator<Item = &'static Binding> {
    GROUPS.into_iter().flat_map(|(_, bindings)| bindings)
}

pub fn action(key: KeyEvent) -> Option<Action> {
    let name = match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("Ctrl-{c}"),
        KeyCode::Char(' ') => "Space".into(),
        // What these keys give while a Chinese input method is on.
        KeyCode::Char(c) => "【】，。、？《》"
            .chars()
            .zip("[],./?<>".chars())
            .find(|(wide, _)| *wide == c)
            .map_or(c, |(_, plain)| plain)
            .into(),
        KeyCode::BackTab => "Shift-Tab".into(),
        KeyCode::PageDown => "PgDn".into(),
        KeyCode::PageUp => "PgUp".into(),
        code => format!("{code:?}"),
    };
    bindings()
        .flat_map(|binding| binding.keys.iter().chain(binding.aliases))
        .find(|(known, _)| *known == name)
        .map(|(_, action)| *action)
}

/// Every key, in Markdown.
pub fn reference() -> String {
    let theme = Theme::new(Lang::En, false, false);
    let row = |binding: &Binding| {
        format!(
            "| `{}` | {} |\n",
            binding.label(&theme, true).replace(' ', "` `"),
            theme.say((binding.help)())
        )
    };
    let group = |(title, bindings): (Words, &[Binding])| {
        format!(
            "| {} | |\n|---|---|\n{}",
            theme.say(title()),
            bindings.iter().map(row).collect::<String>()
        )
    };
    GROUPS.map(group).join("\n")
}

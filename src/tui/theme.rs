//! Colours, glyphs and the language. Only the terminal's own sixteen colours are used, on its own
//! background, so that dark and light schemes both work.

use ratatui::style::{Color, Modifier, Style};
use ratatui::symbols::border;

use unicode_width::UnicodeWidthStr;

use crate::table::Key;
use crate::words::{Lang, Text, visible};

/// Most of these are two cells wide in CJK terminals, so each has a stand-in in ASCII.
pub struct Glyphs {
    pub border: border::Set<'static>,
    pub start: &'static str,
    /// Versions too close together to draw, from a few to many.
    pub dense: [&'static str; 3],
    pub comes_from: &'static str,
    pub hidden: [&'static str; 2],
    pub earlier: &'static str,
    pub closed_bar: &'static str,
    pub close: &'static str,
    pub open_bar: &'static str,
    pub unmerged_bar: &'static str,
    pub open: &'static str,
    pub gap: &'static str,
    pub inverted_bar: &'static str,
    pub needle: &'static str,
    pub needle_on_closed: &'static str,
    pub needle_on_open: &'static str,
    pub cursor: &'static str,
    pub good: &'static str,
    pub bad: &'static str,
    pub handle: &'static str,
    pub pin: &'static str,
    pub levels: [&'static str; 8],
    pub done: &'static str,
    pub dot: &'static str,
    pub becomes: &'static str,
    pub space: &'static str,
    pub ellipsis: &'static str,
    pub more: [&'static str; 2],
    pub arrows: [&'static str; 4],
}

const UNICODE: Glyphs = Glyphs {
    border: border::ROUNDED,
    start: "●",
    dense: ["░", "▒", "▓"],
    comes_from: "←",
    hidden: ["↑", "↓"],
    earlier: "◀",
    closed_bar: "─",
    close: "┤",
    open_bar: "━",
    unmerged_bar: "╍",
    open: "▶",
    gap: "·",
    inverted_bar: "◁",
    needle: "┊",
    needle_on_closed: "┼",
    needle_on_open: "┿",
    cursor: "▸",
    good: "✓",
    bad: "✗",
    handle: "◆",
    pin: "◇",
    levels: ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"],
    done: "■",
    dot: "·",
    becomes: "→",
    space: "␣",
    ellipsis: "…",
    more: ["‹", "›"],
    arrows: ["←", "→", "↑", "↓"],
};

const ASCII: Glyphs = Glyphs {
    border: border::Set {
        top_left: "+",
        top_right: "+",
        bottom_left: "+",
        bottom_right: "+",
        vertical_left: "|",
        vertical_right: "|",
        horizontal_top: "-",
        horizontal_bottom: "-",
    },
    start: "o",
    dense: ["8", "%", "#"],
    comes_from: "<-",
    hidden: ["^", "v"],
    earlier: "<",
    closed_bar: "-",
    close: "]",
    open_bar: "=",
    unmerged_bar: "~",
    open: ">",
    gap: ".",
    inverted_bar: "<",
    needle: ":",
    needle_on_closed: "+",
    needle_on_open: "#",
    cursor: ">",
    good: "v",
    bad: "x",
    handle: "@",
    pin: "^",
    levels: ["_", ".", ",", "-", "=", "+", "*", "#"],
    done: "#",
    dot: "|",
    becomes: "->",
    space: "_",
    ellipsis: "~",
    more: ["<", ">"],
    arrows: ["Left", "Right", "Up", "Down"],
};

#[derive(Clone, Copy)]
pub struct Theme {
    pub lang: Lang,
    pub glyphs: &'static Glyphs,
    has_colour: bool,
}

impl Theme {
    pub fn new(lang: Lang, ascii: bool, has_colour: bool) -> Theme {
        Theme { lang, glyphs: if ascii { &ASCII } else { &UNICODE }, has_colour }
    }

    /// A message as it is safe to draw.
    pub fn say(&self, text: Text) -> String {
        visible::text(text.get(self.lang)).into_owned()
    }

    /// Messages in a row, with dots between.
    pub fn dotted(&self, parts: impl IntoIterator<Item = Text>) -> String {
        self.say(Text::join(parts, format!(" {} ", self.glyphs.dot)))
    }

    pub fn value(&self, value: Option<&str>) -> String {
        // No screen shows more, and a cell may hold megabytes.
        visible::cell(
            value.map(|value| &value[..value.floor_char_boundary(400)]),
            self.glyphs.space,
        )
    }

    pub fn clip(&self, text: &str, width: usize) -> String {
        visible::clip(text, width, self.glyphs.ellipsis).into_owned()
    }

    /// A key in `width` columns. Keys often share their starts or their ends, so each part that is
    /// too long loses its middle.
    pub fn key(&self, key: Key, width: usize) -> String {
        let parts: Vec<String> =
            key.parts().iter().map(|part| self.value(part.as_deref())).collect();
        let total =
            |most: usize| parts.iter().map(|part| part.width().min(most) + 1).sum::<usize>();
        let most = (3..=width).rfind(|most| total(*most) <= width + 1).unwrap_or(3);
        let shortened =
            parts.iter().map(|part| visible::clip_middle(part, most, self.glyphs.ellipsis));
        shortened.collect::<Vec<_>>().join(",")
    }

    fn colour(&self, colour: Color, without: Modifier) -> Style {
        if self.has_colour { Style::new().fg(colour) } else { Style::new().add_modifier(without) }
    }

    pub fn faint(&self) -> Style {
        Style::new().dim()
    }

    pub fn strong(&self) -> Style {
        Style::new().bold()
    }

    pub fn accent(&self) -> Style {
        self.colour(Color::Cyan, Modifier::BOLD)
    }

    pub fn open(&self) -> Style {
        self.colour(Color::Green, Modifier::empty())
    }

    pub fn closed(&self) -> Style {
        self.colour(Color::Blue, Modifier::empty())
    }

    pub fn changed(&self) -> Style {
        self.colour(Color::Yellow, Modifier::UNDERLINED).bold()
    }

    pub fn fault(&self) -> Style {
        self.colour(Color::Red, Modifier::BOLD)
    }

    pub fn imagined(&self) -> Style {
        self.colour(Color::Magenta, Modifier::ITALIC)
    }

    pub fn selected(&self) -> Style {
        self.accent().bold().reversed()
    }
}

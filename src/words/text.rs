//! A message in both languages, and the macros that define the catalogue.

use std::fmt::Display;

/// A language of the interface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lang {
    /// English.
    #[default]
    En,
    /// Simplified Chinese.
    Zh,
}

/// A message, ready to be shown in either language.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
pub struct Text {
    en: String,
    zh: String,
}

impl Text {
    pub(crate) fn new(say: impl Fn(Lang) -> String) -> Self {
        Self { en: say(Lang::En), zh: say(Lang::Zh) }
    }

    /// Text that reads the same in both languages, such as a user's value.
    pub(crate) fn plain(text: impl Display) -> Self {
        Self::new(|_| text.to_string())
    }

    pub(crate) fn join(parts: impl IntoIterator<Item = Text>, separator: impl Say) -> Self {
        let parts: Vec<Text> = parts.into_iter().collect();
        Self::new(|lang| {
            let parts: Vec<&str> = parts.iter().map(|part| part.get(lang)).collect();
            parts.join(&separator.say(lang))
        })
    }

    /// The message in one language.
    pub fn get(&self, lang: Lang) -> &str {
        match lang {
            Lang::En => &self.en,
            Lang::Zh => &self.zh,
        }
    }
}

/// Anything that can fill a blank in a message.
pub trait Say {
    fn say(&self, lang: Lang) -> String;
}

impl<T: Display> Say for T {
    fn say(&self, _: Lang) -> String {
        self.to_string()
    }
}

impl Say for Text {
    fn say(&self, lang: Lang) -> String {
        self.get(lang).to_owned()
    }
}

impl Say for &Text {
    fn say(&self, lang: Lang) -> String {
        self.get(lang).to_owned()
    }
}

/// A count with its thousands separated.
pub fn number(count: impl TryInto<u64>) -> String {
    let digits = count.try_into().unwrap_or(0).to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

macro_rules! text {
    ($($arg:ident),* => $en:literal, $zh:literal) => {
        $crate::words::Text::new(|lang| {
            $(let $arg = $crate::words::Say::say(&$arg, lang);)*
            match lang {
                $crate::words::Lang::En => format!($en),
                $crate::words::Lang::Zh => format!($zh),
            }
        })
    };
}

/// Defines a function per message: `name(blanks) => English, Chinese;`.
macro_rules! messages {
    ($($name:ident($($arg:ident),*) => $en:literal, $zh:literal;)*) => {$(
        pub fn $name($($arg: impl $crate::words::Say),*) -> $crate::words::Text {
            text!($($arg),* => $en, $zh)
        }
    )*};
}

/// Defines a function per error of one kind. An error cannot lack its next step.
macro_rules! errors {
    (
        $kind:ident:
        $($name:ident($($arg:ident),*) => $en:literal, $zh:literal,
            hint $hint_en:literal, $hint_zh:literal;)*
    ) => {$(
        #[allow(unused_variables, reason = "a blank may be in the message or the hint alone")]
        pub fn $name($($arg: impl $crate::words::Say),*) -> $crate::words::Error {
            $crate::words::Error::new(
                $crate::words::ErrorKind::$kind,
                text!($($arg),* => $en, $zh),
                text!($($arg),* => $hint_en, $hint_zh),
            )
        }
    )*};
}

/// Defines a function per countable thing: `name => singular, plural, Chinese;`.
macro_rules! counts {
    ($($name:ident => $one:literal, $many:literal, $zh:literal;)*) => {$(
        pub fn $name(count: impl TryInto<u64>) -> $crate::words::Text {
            let count = $crate::words::number(count);
            $crate::words::Text::new(|lang| match lang {
                $crate::words::Lang::En if count == "1" => format!("1 {}", $one),
                $crate::words::Lang::En => format!("{count} {}", $many),
                $crate::words::Lang::Zh => format!("{count} {}", $zh),
            })
        }
    )*};
}

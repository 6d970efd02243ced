//! How a table's text files are punctuated, so that it can be written back the same way.

use encoding_rs::Encoding;

/// How a file keeps a separator within a value from ending its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Quoting {
    /// RFC 4180.
    Doubled,
    /// Spark's CSV: `\"` within quotes.
    Backslash,
    /// Beeline's csv2, which wraps values in NUL bytes.
    Nul,
    /// Hive's `ESCAPED BY`, and the text of PostgreSQL and MySQL: no quotes, and backslashes.
    Escapes,
    /// Plain Hive text.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Zlib,
    Bzip2,
    Zstd,
    HadoopSnappy,
    HadoopLz4,
}

impl Codec {
    pub const EXTENSIONS: [(&str, Codec); 7] = [
        ("gz", Codec::Gzip),
        ("deflate", Codec::Zlib),
        ("bz2", Codec::Bzip2),
        ("zst", Codec::Zstd),
        ("zstd", Codec::Zstd),
        ("snappy", Codec::HadoopSnappy),
        ("lz4", Codec::HadoopLz4),
    ];

    /// Splits a compression extension off a file's name.
    pub fn split_name(name: &str) -> (&str, Option<Codec>) {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let known =
            Self::EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
        known.map_or((name, None), |&(_, codec)| (stem, Some(codec)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
    /// The word for NULL. Without one, NULL is an empty field.
    pub null: Option<String>,
    /// Whether a space comes before each delimiter, and whether one follows it.
    pub spaces: [bool; 2],
    /// Whether a delimiter follows the last field too.
    pub trailing: bool,
    pub quote_all: bool,
    /// Whether the file could as well be one that knows no quoting, so that none may be written.
    pub may_be_unquoted: bool,
    pub row_end: &'static str,
    pub encoding: &'static Encoding,
    pub codec: Option<Codec>,
}

impl Dialect {
    /// The form that records are held in.
    pub const CSV: Dialect = Dialect {
        delimiter: b',',
        quoting: Quoting::Doubled,
        null: None,
        spaces: [false; 2],
        trailing: false,
        quote_all: false,
        may_be_unquoted: false,
        row_end: "\n",
        encoding: encoding_rs::UTF_8,
        codec: None,
    };

    pub fn hive() -> Dialect {
        Dialect { delimiter: 1, quoting: Quoting::None, null: Some("\\N".into()), ..Dialect::CSV }
    }

    /// Whether its lines may be records as they stand.
    pub fn is_plain_csv(&self) -> bool {
        *self
            == Dialect {
                encoding: self.encoding,
                codec: self.codec,
                may_be_unquoted: self.may_be_unquoted,
                ..Dialect::CSV
            }
    }
}

//! The limits on input, each well above real use.

/// Bytes in one row.
pub const ROW_BYTES: usize = 8 << 20;
/// Columns in one file.
pub const COLUMNS: usize = 4096;
/// The default for `--max-size`: gibibytes of text in one table, after decompression.
pub const TOTAL_GIB: f64 = 16.0;
/// How many times its own size a file may decompress to, once it is past `EXPANSION_FLOOR`.
pub const EXPANSION: u64 = 200;
pub const EXPANSION_FLOOR: u64 = 64 << 20;

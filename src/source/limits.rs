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

/// Fails if so many bytes of rows cannot be held. Left to itself, the system would kill the
/// process.
pub(super) fn confirm_fits_in_memory(bytes: u64) -> crate::words::Result<()> {
    // Asking takes a millisecond, which a small table need not spend.
    if bytes < 64 << 20 {
        return Ok(());
    }
    let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
    system.refresh_memory();
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let fits = memory == 0 || bytes <= memory + system.free_swap();
    if fits { Ok(()) } else { Err(crate::words::source::out_of_memory()) }
}

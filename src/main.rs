//! The `lalian` program.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

/// mimalloc reuses freed blocks and asks for huge pages, which the speed of loading depends on.
/// Where memory runs out, Rust would abort; this says what to do instead.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        lalian::cli::exit_out_of_memory();
    }
    block
}

// SAFETY: every call goes to mimalloc as it came, and what mimalloc gives is passed on unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_exit(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

fn main() -> std::process::ExitCode {
    lalian::cli::main()
}

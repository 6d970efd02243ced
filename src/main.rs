//! The `lalian` program.

// It reuses freed blocks and asks for huge pages, which the speed of loading depends on.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lalian::cli::main()
}

//! Links the program at a fixed address on Linux.
//!
//! Its dependencies bring 60,000 pointers, mostly time zone tables, and relocating them takes a
//! millisecond of the five that a small job lasts.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

//! Times the explorer in a pseudo-terminal, from each key to the end of its frame.
//!
//! `cargo bench --bench explorer -- FOLDER`, where FOLDER was made by `workload.py`.

#[path = "../tests/support/pty.rs"]
mod pty;

use std::time::{Duration, Instant};

const PRESSES: usize = 300;
/// The pause between keys, which is a keyboard's own rate of repeat.
const REPEAT: Duration = Duration::from_millis(30);

fn main() {
    let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        return println!("usage: cargo bench --bench explorer -- FOLDER");
    };
    let milliseconds = |duration: Duration| duration.as_secs_f64() * 1000.0;
    let began = Instant::now();
    let mut session = pty::Session::start(
        &format!("'{}' '{folder}'", env!("CARGO_BIN_EXE_lalian")),
        ".".as_ref(),
        (200, 50),
    );
    println!("first frame {:7.1} ms", milliseconds(session.wait_for("lalian") - began));
    println!("first keys  {:7.1} ms", milliseconds(session.wait_for("as of") - began));
    println!("whole table {:7.1} ms", milliseconds(session.wait_for("feed changes") - began));

    // The first of these starts while the table is still being checked in the background.
    let (left, right) = ("\x1b[D", "\x1b[C");
    let jobs: [(&str, &str, &[&str]); 13] = [
        ("stepping", "1", &["[", "[", "[", "]", "]"]),
        ("sliding", "1}", &[left, left, "H", right, "L"]),
        ("scrolling", "1", &["G", "k", "\x15", "g", "j", "\x04"]),
        ("zooming", "1", &["+", "+", "<", ">", "-", "-"]),
        ("merge view", "2", &["[", "j", "G", "]", "g"]),
        ("snapshot", "3}", &[left, "G", "H", "g", right, "L"]),
        ("pinned diff", "3p", &[left, "G", "H", "g", right, "L"]),
        ("tables", "p5", &[left, "j", "j", right, "k"]),
        ("key page", "1}\r", &["k", "k", "l", "j", "[", "]", "h"]),
        ("job page", "1o", &["j", "j", "G", "k", "g"]),
        ("sorted", "1S2", &["j", "G", "[", "k", "]", "g"]),
        ("filtered", "1&versions>2\r", &["j", "G", "[", "k", "]", "g"]),
        ("views", "1", &["2", "3", "4", "5", "1"]),
    ];
    for (name, setup, keys) in jobs {
        session.send(setup);
        let mut press = |key: &&str| {
            session.settle(REPEAT);
            let pressed = Instant::now();
            session.send(key);
            session.wait_for_frame().saturating_duration_since(pressed)
        };
        let mut times: Vec<Duration> = keys.iter().cycle().take(PRESSES).map(&mut press).collect();
        times.sort_unstable();
        let [median, p99] =
            [50, 99].map(|percent| milliseconds(times[PRESSES * percent / 100 - 1]));
        println!("{name:11} {median:7.1} ms median {p99:5.1} ms p99");
    }
    session.send("1");
    session.settle(10 * REPEAT);
    let pressed = Instant::now();
    session.send(&format!("{}?", "[]".repeat(500)));
    println!(
        "1,000 keys  {:7.1} ms, sent at once",
        milliseconds(session.wait_for("Moving and finding") - pressed)
    );
}

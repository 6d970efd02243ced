//! The manual says what the program does. `LALIAN_UPDATE_DOCS=1 cargo test docs` rewrites what is
//! generated.

use std::fs;
use std::path::{Path, PathBuf};

use crate::pty::Session;
use crate::sandbox::{PROGRAM, Sandbox, project};

fn pages() -> Vec<PathBuf> {
    let entries = ["", "docs", "sample-data"]
        .into_iter()
        .flat_map(|folder| project(folder).read_dir().unwrap());
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .collect()
}

/// Asserts that whatever stands between `open` and `close` is what `make` makes of it, and counts
/// the places.
fn keep_current(
    page: &Path,
    (open, close): (&str, &str),
    mut make: impl FnMut(&str) -> String,
) -> usize {
    let text = fs::read_to_string(page).unwrap();
    let mut pieces = text.split(open);
    let mut current = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (inside, after) = piece.split_once(close).unwrap();
        let made = make(inside);
        if std::env::var_os("LALIAN_UPDATE_DOCS").is_none() {
            assert!(made == inside, "{} has\n{inside}\nand should have\n{made}", page.display());
        }
        current += &[open, &made, close, after].concat();
    }
    if current != text {
        fs::write(page, current).unwrap();
    }
    text.matches(open).count()
}

/// What a line of `sh` shows on a terminal.
fn transcript(sandbox: &Sandbox, line: &str) -> String {
    let folder = Path::new(PROGRAM).parent().unwrap().display();
    // The two ends of a pipe reach the terminal in any order, so they take turns here.
    let in_turn = line.replace(" | ", " > .piped; < .piped ");
    let mut session =
        Session::start(&format!("PATH='{folder}':$PATH; {in_turn}"), &sandbox.path(""), (100, 100));
    session.wait_for("terminal sane");
    let screen = session.screen().contents();
    let (shown, _) = screen.rsplit_once("exit ").unwrap();
    format!(
        "$ {line}\n{}",
        shown.lines().map(|line| format!("{}\n", line.trim_end())).collect::<String>()
    )
}

#[test]
fn the_references_and_the_examples_are_current() {
    let generated = |page, text: String| {
        keep_current(&project(page), ("<!-- generated -->\n", "<!-- end -->"), |_| {
            format!("\n{text}\n")
        })
    };
    assert_eq!(generated("docs/explorer.md", lalian::cli::key_reference()), 1);
    assert_eq!(generated("docs/reference.md", lalian::cli::reference()), 1);

    assert_eq!(generated("docs/faults.md", lalian::cli::cause_reference()), 1);

    let run_examples = |page: &PathBuf| {
        let sandbox = Sandbox::new();
        sandbox.copy("sample-data", "sample-data");
        keep_current(page, ("```console\n", "```"), |example| {
            example
                .lines()
                .filter_map(|line| line.strip_prefix("$ "))
                .map(|line| transcript(&sandbox, line))
                .collect()
        })
    };
    assert!(pages().iter().map(run_examples).sum::<usize>() >= 10);
}

#[test]
fn every_link_leads_to_a_file() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}

#[test]
fn every_finding_and_cause_has_its_row() {
    let page = fs::read_to_string(project("docs/faults.md")).unwrap();
    let (causes, findings) = page.split_once("## Findings").unwrap();
    let has_row = |table: &str, name: &str| table.contains(&format!("\n| `{name}` |"));
    for kind in lalian::Kind::ALL {
        assert!(
            has_row(findings, serde_json::to_value(kind).unwrap().as_str().unwrap()),
            "{kind:?}"
        );
    }
    // The error for an unknown name lists the known ones.
    let error = serde_json::from_str::<lalian::CauseKind>("\"\"").unwrap_err().to_string();
    let names: Vec<&str> = error.split('`').skip(3).step_by(2).collect();
    assert_eq!(names.len(), lalian::CauseKind::ALL.len());
    names.iter().for_each(|name| assert!(has_row(causes, name), "{name}"));
}

//! Makes the manual's pictures from the real program: `cargo run --example pictures`.

#[path = "../tests/support/pty.rs"]
mod pty;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// A picture's name, the program's arguments, the screen's size and the keys to press.
const PICTURES: [(&str, &str, (u16, u16), &str); 5] = [
    ("timeline", "sample-data/shops", (110, 26), "jjjjjjHH"),
    ("key", "sample-data/shops", (80, 24), "/S0012\r\rkk"),
    ("merge", "sample-data/userhis", (80, 24), "2"),
    ("check", "sample-data/orders-broken", (80, 24), "4"),
    ("fault", "sample-data/orders-broken", (100, 24), "4\r}"),
];
/// The tour's scenes: the program's arguments, and the keys to press before each frame.
const TOUR: [(&str, &[&str]); 3] = [
    ("sample-data/userhis", &["jjj{", "]", "]"]),
    ("sample-data/shops", &["/S0012\r\r", "kk"]),
    ("sample-data/orders-broken", &["4", "\r}"]),
];
const TOUR_SIZE: (u16, u16) = (100, 24);
const SECONDS_PER_FRAME: f32 = 2.5;
const PALETTE: [&str; 8] =
    ["#1d2026", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#dcdfe4"];
const CELL: (f32, f32) = (9.0, 19.0);
const MARGIN: f32 = 12.0;

fn main() -> std::io::Result<()> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(Command::new(env!("CARGO")).arg("build").current_dir(project).status()?.success());
    let program = std::env::current_exe()?.with_file_name("../lalian");
    let film = |arguments: &str, size: (u16, u16), lots: &[&str]| -> Vec<String> {
        let mut session =
            pty::Session::start(&format!("'{}' {arguments}", program.display()), project, size);
        session.wait_for("9999-12-31");
        let frame_after = |keys: &&str| {
            for key in keys.chars() {
                session.send(&key.to_string());
                session.settle(Duration::from_millis(150));
            }
            drawing(session.screen(), size)
        };
        lots.iter().map(frame_after).collect()
    };
    let save = |name: &str, size: (u16, u16), body: &str| {
        std::fs::write(project.join(format!("docs/pictures/{name}.svg")), svg(body, size))
    };
    for (name, arguments, size, keys) in PICTURES {
        save(name, size, &film(arguments, size, &[keys]).concat())?;
    }
    for (name, lang) in [("tour", "en"), ("tour-zh", "zh")] {
        let scenes = TOUR
            .iter()
            .flat_map(|(table, lots)| film(&format!("{table} --lang {lang}"), TOUR_SIZE, lots));
        save(name, TOUR_SIZE, &animated(&scenes.collect::<Vec<_>>()))?;
    }
    Ok(())
}

/// Shows each frame in turn. A viewer that does not animate shows the first.
fn animated(frames: &[String]) -> String {
    let seconds = frames.len() as f32 * SECONDS_PER_FRAME;
    let group = |(index, frame): (usize, &String)| {
        let state = |shown: usize| if shown == index { "visible" } else { "hidden" };
        let states: Vec<&str> = (0..frames.len()).map(state).collect();
        format!(
            "<g visibility=\"{}\"><animate attributeName=\"visibility\" values=\"{}\" \
             dur=\"{seconds}s\" repeatCount=\"indefinite\"/>\n{frame}</g>\n",
            states[0],
            states.join(";")
        )
    };
    frames.iter().enumerate().map(group).collect()
}

/// Lines and blocks are drawn as shapes, so that they join up whatever fonts the reader has.
fn shape(glyph: char) -> Option<&'static str> {
    Some(match glyph {
        '─' => "m0 9h9v1h-9z",
        '━' => "m0 8h9v3h-9z",
        '╍' => "m0 8h3v3h-3zm4.5 0h3v3h-3z",
        '│' => "m4 0h1v19h-1z",
        '┊' => "m4 1h1v3h-1zm0 6h1v3h-1zm0 6h1v3h-1z",
        '┤' => "m0 9h4v-6h1v13h-1v-6h-4z",
        '┼' => "m0 9h9v1h-9zm4-9h1v19h-1z",
        '┿' => "m0 8h9v3h-9zm4-8h1v19h-1z",
        '╭' => "m9 9q-5 0-5 5v5h1v-5q0-4 4-4z",
        '╮' => "m0 9q5 0 5 5v5h-1v-5q0-4-4-4z",
        '╰' => "m9 10q-5 0-5-5v-5h1v5q0 4 4 4z",
        '╯' => "m0 10q5 0 5-5v-5h-1v5q0 4-4 4z",
        '●' => "m0 9.5a4.5 4.5 0 0 1 9 0a4.5 4.5 0 0 1-9 0z",
        '▶' => "m0 4.5l9 5l-9 5z",
        '■' => "m1 6h7v7h-7z",
        '▁' => "m0 17h9v2h-9z",
        '▂' => "m0 14h9v5h-9z",
        '▃' => "m0 12h9v7h-9z",
        '▄' => "m0 9h9v10h-9z",
        '▅' => "m0 7h9v12h-9z",
        '▆' => "m0 5h9v14h-9z",
        _ => return None,
    })
}

/// ASCII in one style, or one other character. Each is placed by itself, so that no font can shift
/// the columns.
struct Word {
    x: f32,
    style: (&'static str, bool),
    text: String,
}

impl Word {
    fn end(&self) -> f32 {
        self.x + self.text.len() as f32 * CELL.0
    }
}

fn drawing(screen: &vt100::Screen, (columns, rows): (u16, u16)) -> String {
    let (mut backgrounds, mut shapes, mut texts) =
        (String::new(), std::collections::BTreeMap::<_, String>::new(), String::new());
    for row in 0..rows {
        let y = MARGIN + f32::from(row) * CELL.1;
        let mut words: Vec<Word> = Vec::new();
        for (x, cell) in (0..columns).filter_map(|column| {
            Some((MARGIN + f32::from(column) * CELL.0, screen.cell(row, column)?))
        }) {
            let Some(glyph) = cell.contents().chars().next() else { continue };
            let own = if let vt100::Color::Idx(index) = cell.fgcolor() {
                PALETTE[usize::from(index % 8)]
            } else {
                PALETTE[7]
            };
            let colour = if cell.inverse() {
                PALETTE[0]
            } else if cell.dim() {
                "#7f8590"
            } else {
                own
            };
            if cell.inverse() {
                let _ = write!(
                    backgrounds,
                    r#"<path d="M{x} {y}h{}v19H{x}z" fill="{own}"/>"#,
                    if cell.is_wide() { 18.3 } else { 9.3 }
                );
            }
            if let Some(path) = shape(glyph) {
                let _ = write!(shapes.entry(colour).or_default(), "M{x} {y}{path}");
            } else if glyph != ' ' {
                let style = (colour, cell.bold());
                let follows = |word: &&mut Word| {
                    word.style == style && word.text.is_ascii() && word.end() == x
                };
                match words.last_mut().filter(follows).filter(|_| glyph.is_ascii()) {
                    Some(word) => word.text.push(glyph),
                    None => words.push(Word {
                        x: x + f32::from(u8::from(cell.is_wide())),
                        style,
                        text: glyph.into(),
                    }),
                }
            }
        }
        for Word { x, style: (colour, is_bold), text } in words {
            let weight = if is_bold { r#" font-weight="bold""# } else { "" };
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            let _ = writeln!(
                texts,
                r#"<text x="{x}" y="{}" fill="{colour}"{weight}>{text}</text>"#,
                y + 14.5
            );
        }
    }
    let shapes: String = shapes
        .iter()
        .map(|(colour, path)| format!("<path fill=\"{colour}\" d=\"{path}\"/>\n"))
        .collect();
    format!("{backgrounds}\n{shapes}{texts}")
}

fn svg(body: &str, (columns, rows): (u16, u16)) -> String {
    let width = f32::from(columns) * CELL.0 + 2.0 * MARGIN;
    let height = f32::from(rows) * CELL.1 + 2.0 * MARGIN;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-size="15" font-family="DejaVu Sans Mono,Menlo,Consolas,Noto Sans CJK SC,monospace">
<rect width="100%" height="100%" rx="8" fill="{}"/>
{body}</svg>
"#,
        PALETTE[0]
    )
}

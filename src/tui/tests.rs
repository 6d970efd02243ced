//! Drives the explorer by its keys, without a terminal, and looks at the screen.

use std::path::Path;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::Color;

use super::app::{App, Request, Start};
use super::keys;
use super::learn::{LESSONS, Probe};
use super::overlay::{Choice, Overlay};
use super::theme::Theme;
use super::widgets::lane::text_of;
use crate::words::Lang;

struct Driver {
    app: App,
    terminal: Terminal<TestBackend>,
}

impl Driver {
    fn start(start: Start, theme: Theme, (width, height): (u16, u16)) -> Driver {
        let mut driver = Driver {
            app: App::new(start, theme, None),
            terminal: Terminal::new(TestBackend::new(width, height)).unwrap(),
        };
        driver.screen();
        driver
    }

    fn open_in(path: impl AsRef<Path>, theme: Theme, size: (u16, u16)) -> Driver {
        Driver::start(Start::Table(Some(path.as_ref().into()), Box::default()), theme, size)
    }

    fn open(path: impl AsRef<Path>) -> Driver {
        Driver::open_in(path, Theme::new(Lang::En, false, true), (80, 24))
    }

    /// Types each character. Arrows are themselves, a newline is Enter, and `⎋` is Esc.
    fn press(&mut self, keys: &str) -> String {
        for key in keys.chars() {
            let special = [
                ('←', KeyCode::Left),
                ('→', KeyCode::Right),
                ('\n', KeyCode::Enter),
                ('⎋', KeyCode::Esc),
                ('\t', KeyCode::Tab),
                ('↑', KeyCode::Up),
            ];
            let code = special
                .iter()
                .find(|(sign, _)| *sign == key)
                .map_or(KeyCode::Char(key), |(_, code)| *code);
            self.app.handle(Event::Key(if key == '\u{15}' {
                KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL)
            } else {
                code.into()
            }));
            while self
                .app
                .explorer
                .as_ref()
                .is_some_and(|explorer| explorer.state.walk.is_some_and(|walk| walk.moving > 0))
            {
                self.screen();
                self.app.tick();
            }
            self.screen();
        }
        self.screen()
    }

    fn screen(&mut self) -> String {
        text_of(self.terminal.draw(|frame| self.app.draw(frame)).unwrap().buffer)
    }

    /// The screen after each lot of keys.
    fn tour(&mut self, lots: &[&str]) -> String {
        lots.iter().map(|keys| format!("==== {keys:?}\n{}", self.press(keys))).collect()
    }
}

#[test]
fn the_three_days_and_both_queries() {
    let mut driver = Driver::start(
        Start::Table(None, Box::default()),
        Theme::new(Lang::En, false, true),
        (80, 24),
    );
    insta::assert_snapshot!(driver.tour(&[
        "",
        "2",
        "]",
        "]",
        "3",
        "←",
        "1jjj",
        "3d06-20\np→→",
        "?"
    ]));
}

#[test]
fn faults_from_check_to_repair() {
    insta::assert_snapshot!(
        Driver::open("sample-data/orders-broken").tour(&["4", "jjl\n", "⎋e", "R", "uv"])
    );
}

#[test]
fn what_if_the_slow_merge_and_the_kinds_of_table() {
    insta::assert_snapshot!(
        Driver::open("sample-data/userhis").tour(&["[w", "1", "2", "]w5", "uu2mm", "m", "m"])
    );
    insta::assert_snapshot!(Driver::open("sample-data/shops").tour(&[
        "5jjj",
        "jj",
        "1&city=厦门\n++",
        "⎋⎋/S0012\n,,"
    ]));
}

#[test]
fn chinese_ascii_and_wide() {
    let mut driver =
        Driver::open_in("sample-data/shops", Theme::new(Lang::Zh, false, true), (170, 20));
    insta::assert_snapshot!(driver.tour(&["", "2", "4"]));
    let mut driver = Driver::open_in(
        "tests/data/article1_out_of_order",
        Theme::new(Lang::En, true, false),
        (80, 24),
    );
    let screens =
        ["e", "2", "3p[", "4", "5", "w", "⎋?", "G", "⎋2mm"].map(|keys| driver.press(keys)).concat();
    assert!(screens.is_ascii(), "{screens}");
    assert!(
        driver
            .terminal
            .backend()
            .buffer()
            .content
            .iter()
            .all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset)
    );
}

#[test]
fn odd_values_and_broken_rows_are_drawn_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let wide: String = (0..30).map(|column| format!(",value{column}")).collect();
    let rows = [
        " a ,x\u{1b}[2J,1970-01-01,2024-03-09",
        " a ,\"\",2024-03-05,2024-03-06",
        " a ,,2024-03-10,9999-12-31",
        "b,x,2024-03-08,2024-03-03",
        "b,y,someday,9999-12-31",
    ];
    let text = rows.iter().fold(
        format!("id,note,start_date,end_date{}\n", wide.replace("value", "c")),
        |text, row| format!("{text}{row}{wide}\n"),
    );
    std::fs::write(folder.path().join("odd.csv"), text).unwrap();
    insta::assert_snapshot!(Driver::open(folder.path().join("odd.csv")).tour(&["", "j", "3llll"]));
    insta::assert_snapshot!(
        Driver::open("tests/data/dbt_check_new_record/history.csv").tour(&["jj", "←←←←"])
    );
}

#[test]
fn stepping_shows_each_days_replay() {
    let mut driver = Driver::open("sample-data/shops");
    for _ in 0..60 {
        driver.press("[");
        let explorer = driver.app.explorer.as_ref().unwrap();
        let (data, mut stepped, mut replayed) = (&explorer.scene.data, Vec::new(), Vec::new());
        data.history_rows(explorer.scene.lens(), explorer.run())
            .write(&crate::sink::Form::csv(), &mut stepped)
            .unwrap();
        data.history_rows(crate::merge::Lens::Replay(&data.zipper.sound), explorer.run())
            .write(&crate::sink::Form::csv(), &mut replayed)
            .unwrap();
        assert!(stepped == replayed, "{}", explorer.run_name());
    }
}

#[test]
fn rows_that_the_commands_refuse_are_not_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (table, path) = (folder.path().join("table"), folder.path().join("saved.csv"));
    std::fs::create_dir_all(table.join("dt=2024-03-01")).unwrap();
    std::fs::write(table.join("dt=2024-03-01/p.csv"), "id,v\n1,a\n2,a\n2,b\n3,a\n").unwrap();
    std::fs::write(table.join("lalian.toml"), "key = [\"id\"]\npartitions = [\".\"]\n").unwrap();
    for choice in ['1', '2'] {
        let screen = Driver::open(&table).press(&format!("s{choice}\u{15}{}\n", path.display()));
        assert!(screen.contains("two different rows") && !path.exists(), "{screen}");
    }
}

#[test]
fn the_first_keys_of_a_large_table_can_be_read_but_not_judged_or_saved() {
    let mut driver = Driver::open("sample-data/shops");
    let opened = driver.app.explorer.as_ref().unwrap().scene.data.opened.clone();
    let first = opened.first_keys(&Default::default()).unwrap();
    driver.app.explorer =
        Some(super::explorer::Explorer::new(first.into(), false, &driver.app.worker));
    let screen = driver.press("jj");
    assert!(screen.contains("first keys only") && !screen.contains("no faults"), "{screen}");
    assert!(driver.press("s").contains("needs the whole table"));
    assert!(driver.press("\n").contains("Changes"));
}

#[test]
fn saving_asks_first_and_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    let (mut driver, path) =
        (Driver::open("sample-data/orders-broken"), folder.path().join("mended.csv"));
    let save = format!("s1\u{15}{}", path.display());
    driver.press(&format!("R{save}"));
    assert!(!path.exists());
    driver.press("\n");
    let settings = crate::Settings { history: Some(path), ..Default::default() };
    assert!(
        !crate::Dataset::open("sample-data/orders-broken", &settings)
            .unwrap()
            .check(1)
            .unwrap()
            .has_errors()
    );
    assert!(driver.press(&format!("{save}\n")).contains("exists already"));
}

#[test]
fn a_filter_finds_a_value_that_is_stored_and_one_that_is_only_in_a_partition() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    write(
        "history.csv",
        "id,city,start_date,end_date\n\
         ann,Oslo,2024-03-01,9999-12-31\nbob,Bern,2024-03-01,9999-12-31\n",
    );
    write("partitions/dt=2024-03-01/p.csv", "id,city\nann,Oslo\nbob,Bern\n");
    write("partitions/dt=2024-03-02/p.csv", "id,city\nbob,Rome\n");
    for (city, listed, hidden) in [("Oslo", "ann", "bob"), ("Rome", "bob", "ann")] {
        let screen = Driver::open(folder.path()).press(&format!("&city={city}\n"));
        assert!(screen.contains(listed) && !screen.contains(hidden), "{screen}");
    }
}

#[test]
fn copying_gives_the_keys_rows() {
    let mut driver = Driver::open("sample-data/userhis");
    driver.press("3jy");
    assert!(
        matches!(&driver.app.requests[..], [Request::Copy(text)] if text.ends_with("\n002,13562222222,2020-04-01,2020-06-21,9999-12-31\n"))
    );
}

#[test]
fn a_key_has_a_page_and_columns_can_be_asked_about() {
    insta::assert_snapshot!(Driver::open("sample-data/shops").tour(&[
        "/S0012\n\n",
        "kk",
        "⎋C",
        "3",
        "⎋S2",
        "&citty=厦门\n",
        "⎋&retu\t\n",
        "⎋&↑",
        "⎋3pHC4",
        "⎋⎋1&versions>7 changed:level\n"
    ]));
}

#[test]
fn a_wide_key_with_many_versions_shows_what_changed() {
    let folder = tempfile::tempdir().unwrap();
    let names: String = (0..38).map(|column| format!(",attribute_{column}")).collect();
    let mut text = format!("tenant_id,account_id{names},credit_rating,valid_from,valid_to\n");
    let moment =
        |version: usize| format!("2024-03-01 08:{:02}:{:02}", version / 20, version % 20 * 3);
    for (tenant, account, versions) in [(1, 1, 500), (1, 2, 2), (2, 1, 1)] {
        let [tenant, account] =
            [tenant, account].map(|id| format!("1e2feb89-414c-343c-1027-{id:012}"));
        for version in 0..versions {
            let rating = ["BBB", "AA+", "A"][version % 3];
            let end = if version + 1 < versions { moment(version + 1) } else { String::new() };
            text += &format!(
                "{tenant},{account}{},{rating},{},{end}\n",
                ",same".repeat(38),
                moment(version)
            );
        }
    }
    std::fs::write(folder.path().join("wide.csv"), text).unwrap();
    insta::assert_snapshot!(Driver::open(folder.path().join("wide.csv")).tour(&["", "\n", "gJJ"]));
}

#[test]
fn the_job_is_changed_on_its_page_and_saved_only_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("plans");
    std::fs::create_dir(&table).unwrap();
    let rows =
        "id,plan,start_date,end_date\n1,a,2024-03-01,2024-03-04\n1,b,2024-03-05,9999-12-31\n";
    std::fs::write(table.join("history.csv"), rows).unwrap();
    let mut driver = Driver::open(&table);
    insta::assert_snapshot!(driver.tour(&["o", "jjj\n", "2"]));
    assert!(!table.join("lalian.toml").exists());
    driver.press("s\n");
    assert!(
        std::fs::read_to_string(table.join("lalian.toml"))
            .unwrap()
            .contains("ends = \"exclusive\"")
    );
}

#[test]
fn what_opening_needs_is_asked_on_screen() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "id,plan,start_date,end_date\n1,a,01/02/2024,02/03/2024\n2,b,01/02/2024,\n";
    std::fs::write(folder.path().join("plans.csv"), rows).unwrap();
    insta::assert_snapshot!(Driver::open(folder.path().join("plans.csv")).tour(&["", "2"]));
}

#[test]
fn no_key_has_two_meanings() {
    let mut names: Vec<_> = keys::bindings()
        .flat_map(|binding| binding.keys.iter().chain(binding.aliases))
        .map(|(name, _)| name)
        .collect();
    let all = names.len();
    names.sort_unstable();
    names.dedup();
    assert_eq!(names.len(), all);
}

#[test]
fn random_keys_clicks_and_sizes_never_panic() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("none.csv"), "id,start_date,end_date\n").unwrap();
    let tables = [
        "sample-data/orders-broken",
        "sample-data/shops/partitions",
        "tests/data/dbt_timestamp_new_record",
        "tests/data/sqlmesh_by_column",
        "tests/data/article1_null_key",
    ];
    // `s` is left out, as it would save files.
    let keys: Vec<char> =
        "[]{}←→HL d,.=p-+<>012345jkgGhl\n\n/nN&cfmmeEvwwuRyo⎋⎋?tr6789aCSJK\t↑".chars().collect();
    for (seed, path) in
        (0..).zip(tables.map(Into::into).into_iter().chain([folder.path().join("none.csv")]))
    {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut driver = Driver::open_in(
            path,
            Theme::new([Lang::En, Lang::Zh][seed as usize % 2], seed % 3 == 0, true),
            (80, 24),
        );
        for _ in 0..std::env::var("LALIAN_TRIALS").map_or(200, |count| count.parse().unwrap()) {
            let kinds = [
                MouseEventKind::Down(MouseButton::Left),
                MouseEventKind::Drag(MouseButton::Left),
                MouseEventKind::ScrollDown,
                MouseEventKind::ScrollUp,
            ];
            match random.u8(..24) {
                0 => driver.terminal.backend_mut().resize(random.u16(..170), random.u16(..40)),
                1 => driver.terminal.backend_mut().resize(random.u16(39..46), random.u16(9..15)),
                2 => driver.app.tick(),
                3..6 => driver.app.handle(Event::Mouse(MouseEvent {
                    kind: kinds[random.usize(..4)],
                    column: random.u16(..90),
                    row: random.u16(..26),
                    modifiers: KeyModifiers::NONE,
                })),
                _ => drop(driver.press(&keys[random.usize(..keys.len())].to_string())),
            }
            assert!(driver.app.explorer.is_some() && driver.screen().lines().count() <= 40);
        }
    }
}

/// The keys that do each task, in the order that the lessons set them.
const TASKS: [&str; 5] = ["1", "mmm", "←", "k", "w1"];
/// The answer to each question but the drill's.
const ANSWERS: [&str; 15] = [
    "3",
    "0",
    "9999-12-31",
    "7",
    "06-20",
    "3",
    "1,200",
    "5",
    "0",
    "4",
    "13582222222",
    "2",
    "10",
    "7",
    "13582222222",
];

#[test]
fn every_lesson_plays_to_its_end_with_right_and_wrong_answers() {
    for (lang, is_right) in
        [(Lang::En, true), (Lang::En, false), (Lang::Zh, true), (Lang::Zh, false)]
    {
        let mut driver =
            Driver::start(Start::Learn(Some(0)), Theme::new(lang, false, true), (80, 24));
        let (mut tasks, mut answers) = (TASKS.iter(), ANSWERS.iter());
        for (lesson, position, step) in (0..).zip(LESSONS.iter()).flat_map(|(index, lesson)| {
            (0..).zip(&lesson.steps).map(move |(at, step)| (index, at, step))
        }) {
            let course = driver.app.course.as_ref().unwrap();
            assert_eq!((course.lesson, course.position), (lesson, position));
            let keys = match (&step.ask, &step.reach) {
                (Some(probe @ Probe::HiddenKind), _) => {
                    let answer =
                        Choice::Answer(driver.app.explorer.as_ref().unwrap().measure(probe));
                    driver.press("\n");
                    let Some(Overlay::Menu { items, .. }) = &driver.app.overlay else {
                        panic!("no choices")
                    };
                    let place =
                        items.iter().position(|(_, choice)| (*choice == answer) == is_right);
                    let key = 1 + place.unwrap();
                    if is_right { key.to_string() } else { format!("{key}\n{key}") }
                }
                (Some(_), _) if !is_right => "99\n99\n".into(),
                (Some(probe @ Probe::HiddenDay), _) => {
                    format!("{}\n", driver.app.explorer.as_ref().unwrap().measure(probe))
                }
                (Some(_), _) => format!("{}\n", answers.next().unwrap()),
                (_, Some(_)) if is_right => format!("{}\n", tasks.next().unwrap()),
                (_, Some(_)) => "\n".into(),
                _ => String::new(),
            };
            let screen = driver.press(&keys);
            let verdict = driver.app.course.as_ref().unwrap().verdict.clone();
            assert_eq!(
                verdict.as_ref().map(|(was_right, _)| *was_right),
                (!keys.is_empty()).then_some(is_right),
                "{screen}"
            );
            let said = verdict.map_or(step.say.clone(), |(_, said)| said);
            let squeezed = |text: &str| text.replace([' ', '\n', '│'], "");
            assert!(
                said.get(lang).is_ascii() == (lang == Lang::En)
                    && squeezed(&screen).contains(&squeezed(said.get(lang))),
                "{screen}"
            );
            driver.press(if step.reach.is_some() && !is_right { "\n\n" } else { "\n" });
        }
        assert!(matches!(driver.app.overlay, Some(Overlay::Menu { .. })));
    }
}

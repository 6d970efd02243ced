//! The real program in a pseudo-terminal.

use crate::pty::Session;
use crate::sandbox::{PROGRAM, Sandbox};

fn start(sandbox: &Sandbox, line: &str) -> Session {
    Session::start(&format!("'{PROGRAM}' {line}"), &sandbox.path(""), (80, 24))
}

#[track_caller]
fn assert_restored(session: &mut Session, code: u8) {
    session.wait_for(&format!("exit {code}, terminal sane"));
    let screen = session.screen();
    assert!(
        !screen.alternate_screen()
            && !screen.hide_cursor()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    );
}

#[test]
fn the_sample_opens_anywhere_and_answers_keys_mouse_and_resizes() {
    let mut session = start(&Sandbox::new(), "");
    session.wait_for("(1 of 3)");
    session.send("]]2");
    session.wait_for("History after · 10 rows");
    session.send("3\x1b[D");
    session.wait_for("As of 2020-06-21 · 5 rows");
    session.send("\x1b[<0;30;23M\x1b[<32;2;5M\x1b[<0;2;5m");
    session.wait_for("As of 2020-06-20 · 4 rows");
    session.resize((20, 5));
    session.wait_for("Needs 40x10");
    session.resize((100, 30));
    session.wait_for("As of 2020-06-20");
    session.send("q");
    assert_restored(&mut session, 0);
}

#[test]
fn a_table_that_will_not_open_leaves_its_error_on_a_restored_terminal() {
    let sandbox =
        Sandbox::with(&[("h.csv", "id,v,start_date,end_date\na,x,2020-01-01,9999-12-31\nb,x\n")]);
    let mut session = start(&sandbox, "h.csv");
    assert_restored(&mut session, 2);
    session.wait_for("h.csv:3: short row");
}

#[test]
fn a_reload_takes_new_rows_and_survives_bad_ones() {
    let sandbox = Sandbox::copy_of("sample-data/userhis");
    let mut session = start(&sandbox, "");
    session.wait_for("(3 of 3)");
    sandbox.write("partitions/dt=2020-06-23/a.dat", "007,1\"\n\"");
    session.send("r");
    session.wait_for("Not done");
    sandbox.write("partitions/dt=2020-06-23/a.dat", "007,13700000000,2020-06-23\n");
    session.send(" r");
    session.wait_for("(3 of 4)");
    session.send("]");
    session.wait_for("pending");
    session.send("\x03");
    assert_restored(&mut session, 0);
}

#[test]
fn being_terminated_restores_the_terminal() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(
        &format!("sh -c 'echo $$ > pid; exec \"{PROGRAM}\"'"),
        &sandbox.path(""),
        (80, 24),
    );
    session.wait_for("(1 of 3)");
    assert_eq!(sandbox.shell("kill -TERM $(cat pid)").code, 0);
    assert_restored(&mut session, 0);
}

#[test]
fn on_a_terminal_results_are_tables_and_say_what_was_inferred() {
    let sandbox = Sandbox::with(&[(
        "history.csv",
        "id,v,start_date,end_date\na,\u{1b}]0;x\u{7} ,2020-01-01,9999-12-31\n",
    )]);
    let mut session = start(&sandbox, "asof current");
    session.wait_for("key id · ends inclusive (assumed; see --ends) · open 9999-12-31");
    session.wait_for("a   \\x1b]0;x\\x07·  2020-01-01");
}

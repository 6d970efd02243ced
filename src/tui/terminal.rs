//! The terminal and the one loop. Input, signals and finished work all arrive on one channel.

use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Sender};
use std::time::Instant;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event, MouseEventKind,
};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::{App, Request, Start};
use super::theme::Theme;
use crate::words::{Result, cli as say};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Whether the next request to stop is the one that this process sent to its group.
static IS_STOPPING_GROUP: AtomicBool = AtomicBool::new(false);

enum Message {
    Input(Event),
    /// Background work has something to collect.
    Wake,
    Request(Request),
}

fn take() -> io::Result<Terminal<CrosstermBackend<BufWriter<Stdout>>>> {
    terminal::enable_raw_mode()?;
    IS_TAKEN.store(true, SeqCst);
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        EnableMouseCapture,
        EnableBracketedPaste
    )?;
    // A frame goes out in one write, which over SSH is one packet and no flicker.
    Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))
}

/// Gives the terminal back, if it was taken. Safe to call from a panic on any thread.
pub fn restore() {
    if IS_TAKEN.swap(false, SeqCst) {
        let _ = execute!(
            io::stdout(),
            DisableBracketedPaste,
            DisableMouseCapture,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

pub fn run(start: Start, theme: Theme) -> Result<()> {
    if !io::stdout().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return Err(say::no_terminal());
    }
    // Work in the background takes every core, and must give way to a frame.
    let give_way = |_| {
        let _ = rustix::process::nice(10);
    };
    let _ = rayon::ThreadPoolBuilder::new().start_handler(give_way).build_global();
    let (sender, messages) = mpsc::channel();
    let waker = sender.clone();
    let mut app = App::new(start, theme, Some(Arc::new(move || drop(waker.send(Message::Wake)))));
    watch_signals(sender.clone());
    let mut screen = take().map_err(|_| say::no_terminal())?;
    std::thread::spawn(move || read_input(&sender));
    let mut due: Option<Instant> = None;
    let outcome = 'running: loop {
        for request in std::mem::take(&mut app.requests) {
            match request {
                Request::Quit(error) => break 'running error.map_or(Ok(()), Err),
                Request::Copy(text) => {
                    drop(execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text)))
                }
                Request::Suspend => {
                    suspend();
                    let Ok(again) = take() else { break 'running Ok(()) };
                    std::mem::forget(std::mem::replace(&mut screen, again));
                }
            }
        }
        if screen.draw(|frame| app.draw(frame)).is_err() {
            break Ok(());
        }
        due = app.next_tick().and_then(|wait| due.into_iter().chain([Instant::now() + wait]).min());
        let first = due.map_or_else(
            || messages.recv().ok(),
            |due| messages.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
        );
        // Everything that has come is handled before one frame is drawn, so a held key builds no
        // queue.
        for message in first.into_iter().chain(messages.try_iter()) {
            match message {
                Message::Input(event) => app.handle(event),
                Message::Wake => app.catch_up(),
                Message::Request(request) => app.requests.push(request),
            }
            if !app.requests.is_empty() {
                break;
            }
        }
        if due.take_if(|due| *due <= Instant::now()).is_some() {
            app.tick();
        }
    };
    restore();
    // The process is about to end, and a terminal that is gone cannot be spoken to on the way.
    std::mem::forget((screen, app));
    outcome
}

fn read_input(sender: &Sender<Message>) {
    while let Ok(event) = event::read() {
        let is_idle_pointer =
            matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved);
        if !is_idle_pointer && sender.send(Message::Input(event)).is_err() {
            return;
        }
    }
    let _ = sender.send(Message::Request(Request::Quit(None)));
}

#[cfg(unix)]
fn watch_signals(sender: Sender<Message>) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    let Ok(mut signals) =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])
    else {
        return;
    };
    let request = |signal| {
        Message::Request(if signal == SIGTSTP { Request::Suspend } else { Request::Quit(None) })
    };
    std::thread::spawn(move || {
        let is_own = |signal: &i32| *signal == SIGTSTP && IS_STOPPING_GROUP.swap(false, SeqCst);
        signals
            .forever()
            .filter(|signal| !is_own(signal))
            .try_for_each(|signal| sender.send(request(signal)).ok())
    });
}

#[cfg(unix)]
fn suspend() {
    restore();
    // In raw mode the terminal sends no signal, and a script that started this would go on waiting.
    IS_STOPPING_GROUP.store(true, SeqCst);
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
    let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP);
}

#[cfg(not(unix))]
fn watch_signals(_: Sender<Message>) {}

#[cfg(not(unix))]
fn suspend() {}

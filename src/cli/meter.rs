//! Shows progress on standard error once a command has run for more than a moment.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::source::Progress;
use crate::words::{Lang, cli as say};

const MOMENT: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Meter {
    pub progress: Arc<Progress>,
    shown: Mutex<Option<(Sender<()>, JoinHandle<()>)>>,
}

impl Meter {
    pub fn start(&self, lang: Lang) {
        let Ok(mut shown) = self.shown.lock() else { return };
        let (progress, (stop, stopped)) = (self.progress.clone(), mpsc::channel());
        let show = move || {
            if stopped.recv_timeout(MOMENT) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let bar = ProgressBar::new_spinner()
                .with_style(style.tick_chars("|/-\\ "))
                .with_elapsed(MOMENT);
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let percent = (progress.fraction() * 100.0) as u32;
                bar.set_message(if percent < 99 {
                    format!("{} {percent}%", say::reading().get(lang))
                } else {
                    say::working().get(lang).to_owned()
                });
                bar.tick();
            }
            bar.finish_and_clear();
        };
        shown.get_or_insert_with(|| (stop, std::thread::spawn(show)));
    }

    /// Clears the line, so that something else can be printed.
    pub fn stop(&self) {
        if let Some((stop, thread)) = self.shown.lock().ok().and_then(|mut shown| shown.take()) {
            drop(stop);
            let _ = thread.join();
        }
    }
}

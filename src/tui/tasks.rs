//! Work in the background. Dropping a task's handle cancels it.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};

use crate::source::Progress;

/// Called when a task has a result.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Runs one task at a time. Those that were cancelled while they waited never start.
#[derive(Clone, Default)]
pub struct Worker {
    turn: Arc<Mutex<()>>,
    /// Without it, tasks run at once on the caller's thread.
    wake: Option<Wake>,
}

pub struct Task<T> {
    pub progress: Arc<Progress>,
    results: Receiver<T>,
}

impl<T> Task<T> {
    pub fn take(&self) -> Option<T> {
        self.results.try_recv().ok()
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl Worker {
    pub fn new(wake: Option<Wake>) -> Worker {
        Worker { turn: Arc::default(), wake }
    }

    /// A worker with a queue of its own; with `at_once`, one that needs no thread.
    pub fn another(&self, at_once: bool) -> Worker {
        Worker::new(self.wake.clone().filter(|_| !at_once))
    }

    pub fn is_background(&self) -> bool {
        self.wake.is_some()
    }

    /// Starts `work`, which may hand over any number of results.
    pub fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Progress, &dyn Fn(T)) + Send + 'static,
    ) -> Task<T> {
        let (progress, (sender, results)) = (Arc::<Progress>::default(), mpsc::channel());
        let (worker, shared) = (self.clone(), progress.clone());
        let run = move || {
            let _turn = worker.turn.lock().unwrap_or_else(PoisonError::into_inner);
            let deliver = |result| {
                if sender.send(result).is_ok() {
                    worker.wake.iter().for_each(|wake| wake());
                }
            };
            if !shared.is_cancelled() {
                work(&shared, &deliver);
            }
        };
        if self.is_background() {
            drop(std::thread::spawn(run))
        } else {
            run()
        }
        Task { progress, results }
    }
}

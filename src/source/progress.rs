//! How far a load has come, shared with whoever waits for it or no longer does.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::words::{Error, Result};

/// Reports on long work and cancels it, from another thread.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// The share of the current stage that is done, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }

    /// Makes the work stop soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(crate) fn begin(&self, total: u64) {
        self.total.store(total, Relaxed);
        self.done.store(0, Relaxed);
    }

    pub(crate) fn advance(&self, amount: u64) -> Result<()> {
        self.done.fetch_add(amount, Relaxed);
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }
}

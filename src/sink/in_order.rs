//! Makes the parts of an output in parallel, and writes them in order as they are made.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::{atomic, compress};
use crate::table::Codec;
use crate::words::{Error, Result};

/// Each thread calls `maker` once, for a function that appends the bytes of a part.
pub fn write_in_order<M>(
    out: &mut (dyn Write + Send),
    codec: Option<Codec>,
    parts: usize,
    maker: impl Fn() -> M + Sync,
) -> Result<()>
where
    M: FnMut(usize, &mut Vec<u8>) -> Result<()>,
{
    // Most readers of zlib stop after its first stream, so it is compressed as one.
    if codec == Some(Codec::Zlib) {
        let mut whole = Vec::new();
        write_parts(&mut whole, None, parts, &maker)?;
        return compress::part(Codec::Zlib, &whole)
            .and_then(|packed| out.write_all(&packed))
            .map_err(atomic::failure);
    }
    write_parts(out, codec, parts, &maker)?;
    out.flush().map_err(atomic::failure)
}

fn write_parts<M>(
    out: &mut (dyn Write + Send),
    codec: Option<Codec>,
    parts: usize,
    maker: &(impl Fn() -> M + Sync),
) -> Result<()>
where
    M: FnMut(usize, &mut Vec<u8>) -> Result<()>,
{
    let line = Line::new(out, parts);
    let work = || {
        let mut make = maker();
        while let Some((part, mut bytes)) = line.claim() {
            let made = make(part, &mut bytes).and_then(|()| match codec {
                Some(codec) if part == 0 || !bytes.is_empty() => {
                    compress::part(codec, &bytes).map_err(atomic::failure)
                }
                _ => Ok(bytes),
            });
            line.hand_in(part, made);
        }
    };
    if parts > 3 {
        rayon::broadcast(|_| work());
    } else {
        work();
    }
    line.lock().failure.take().map_or(Ok(()), Err)
}

/// The parts on their way out. A thread that finishes one out of turn leaves it here and starts
/// another, so that the output never waits for a thread to wake.
struct Line<'w> {
    state: Mutex<State<'w>>,
    has_moved: Condvar,
    parts: usize,
}

struct State<'w> {
    /// None while a thread is writing to it.
    out: Option<&'w mut (dyn Write + Send)>,
    claimed: usize,
    written: usize,
    ready: BTreeMap<usize, Result<Vec<u8>>>,
    /// Buffers that have been written, to be filled again.
    spare: Vec<Vec<u8>>,
    failure: Option<Error>,
}

impl<'w> Line<'w> {
    fn new(out: &'w mut (dyn Write + Send), parts: usize) -> Self {
        let state = State {
            out: Some(out),
            claimed: 0,
            written: 0,
            ready: BTreeMap::new(),
            spare: Vec::new(),
            failure: None,
        };
        Line { state: Mutex::new(state), has_moved: Condvar::new(), parts }
    }

    fn lock(&self) -> MutexGuard<'_, State<'w>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next part to make, and an empty buffer for it. Waits while the output is far behind.
    fn claim(&self) -> Option<(usize, Vec<u8>)> {
        let most_waiting = rayon::current_num_threads() + 1;
        let is_over = |state: &State| state.claimed == self.parts || state.failure.is_some();
        let waited = self.has_moved.wait_while(self.lock(), |state| {
            !is_over(state) && state.claimed - state.written >= most_waiting
        });
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        if is_over(&state) {
            return None;
        }
        state.claimed += 1;
        Some((state.claimed - 1, state.spare.pop().unwrap_or_default()))
    }

    /// Takes a finished part, and writes all whose turn has come, unless another thread is at it.
    fn hand_in(&self, part: usize, made: Result<Vec<u8>>) {
        let mut state = self.lock();
        state.ready.insert(part, made);
        let Some(out) = state.out.take() else { return };
        loop {
            let next = state.written;
            let Some(made) = state.ready.remove(&next) else { break };
            drop(state);
            let sent = made
                .and_then(|bytes| out.write_all(&bytes).map(|()| bytes).map_err(atomic::failure));
            state = self.lock();
            match sent {
                Ok(mut bytes) => {
                    bytes.clear();
                    state.spare.push(bytes);
                    state.written += 1;
                }
                Err(error) => state.failure = Some(error),
            }
            self.has_moved.notify_all();
        }
        state.out = Some(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parts of very different sizes, so that they are finished out of turn.
    fn part(number: usize) -> Vec<u8> {
        vec![number as u8; number % 7 * 9_000]
    }

    fn written(parts: usize, failing: Option<usize>) -> (Vec<u8>, bool) {
        let mut out = Vec::new();
        let result = write_in_order(&mut out, None, parts, || {
            |number: usize, out: &mut Vec<u8>| {
                out.extend(part(number));
                if Some(number) == failing { Err(Error::cancelled()) } else { Ok(()) }
            }
        });
        (out, result.is_ok())
    }

    #[test]
    fn parts_are_written_in_order() {
        for parts in [0, 1, 4, 300] {
            assert!(written(parts, None) == ((0..parts).flat_map(part).collect(), true));
        }
    }

    #[test]
    fn nothing_is_written_past_a_part_that_fails() {
        for failing in [0, 1, 150, 299] {
            assert!(written(300, Some(failing)) == ((0..failing).flat_map(part).collect(), false));
        }
    }
}

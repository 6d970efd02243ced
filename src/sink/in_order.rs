//! Makes the parts of an output in parallel, and writes them in order as they are made.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

use super::{atomic, compress};
use crate::table::Codec;
use crate::words::{Error, Result};

/// The output, and the part whose turn it is.
struct Turn<'w> {
    out: &'w mut (dyn Write + Send),
    next: usize,
    failure: Option<Error>,
}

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
    let (claimed, moved) = (AtomicUsize::new(0), Condvar::new());
    let turn = Mutex::new(Turn { out, next: 0, failure: None });
    let work = || {
        let (mut make, mut bytes) = (maker(), Vec::new());
        loop {
            let part = claimed.fetch_add(1, Relaxed);
            if part >= parts {
                return;
            }
            bytes.clear();
            let mut made = make(part, &mut bytes);
            if let Some(codec) = codec.filter(|_| made.is_ok() && (part == 0 || !bytes.is_empty()))
            {
                made = compress::part(codec, &bytes)
                    .map(|packed| bytes = packed)
                    .map_err(atomic::failure);
            }
            let waiting = moved
                .wait_while(turn.lock().unwrap_or_else(PoisonError::into_inner), |turn| {
                    turn.next != part
                });
            let mut turn = waiting.unwrap_or_else(PoisonError::into_inner);
            if turn.failure.is_none() {
                turn.failure =
                    made.and_then(|()| turn.out.write_all(&bytes).map_err(atomic::failure)).err();
            }
            if turn.failure.is_some() {
                claimed.fetch_max(parts, Relaxed);
            }
            turn.next += 1;
            moved.notify_all();
        }
    };
    if parts > 3 {
        rayon::broadcast(|_| work());
    } else {
        work();
    }
    turn.into_inner().unwrap_or_else(PoisonError::into_inner).failure.map_or(Ok(()), Err)
}

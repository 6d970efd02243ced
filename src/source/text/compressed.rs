//! Unpacks compressed text, within the limits on size.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::{Buf, Bytes};

use crate::source::limits;
use crate::table::Codec;
use crate::words::{Result, source as say};

/// Hadoop's own buffer is 256 KiB unless it is set otherwise.
const LARGEST_CHUNK: usize = 64 << 20;

/// The bytes that one table may take up.
#[derive(Debug)]
pub struct Budget {
    gib: f64,
    spent: AtomicU64,
}

impl Budget {
    pub fn new(gib: f64) -> Budget {
        Budget { gib, spent: 0.into() }
    }

    pub fn spend(&self, bytes: u64) -> Result<()> {
        self.allow(self.spent.fetch_add(bytes, Relaxed) + bytes)
    }

    pub fn allow(&self, total: u64) -> Result<()> {
        if total as f64 > self.gib * f64::from(1 << 30) {
            Err(say::too_big(self.gib))
        } else {
            Ok(())
        }
    }

    /// Reads to the end, a step at a time so that an endless source is refused early.
    pub fn drain(&self, mut source: impl Read, packed_len: Option<usize>) -> Result<Bytes> {
        let mut bytes = Vec::with_capacity(packed_len.unwrap_or(0) * 4);
        loop {
            let step = source.by_ref().take(2 * limits::ROW_BYTES as u64).read_to_end(&mut bytes);
            let step = step.map_err(|error| {
                if packed_len.is_some() { say::corrupt(error) } else { say::unreadable(error) }
            })?;
            if step == 0 {
                return Ok(bytes.into());
            }
            self.spend(step as u64)?;
            if step > limits::ROW_BYTES
                && memchr::memchr2(b'\n', b'\r', &bytes[bytes.len() - step..]).is_none()
            {
                return Err(say::row_too_long(limits::ROW_BYTES >> 20));
            }
            let most = packed_len.map_or(u64::MAX, |len| {
                limits::EXPANSION_FLOOR.max(len as u64 * limits::EXPANSION)
            });
            if bytes.len() as u64 > most {
                return Err(say::expands_too_far(limits::EXPANSION));
            }
        }
    }
}

/// The codec by its magic bytes, or by the file's name for those that have none to speak of.
pub fn codec(head: &[u8], name: &str) -> Option<Codec> {
    match head {
        [0x1f, 0x8b, ..] => Some(Codec::Gzip),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72, ..] => Some(Codec::Bzip2),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Codec::Zstd),
        [0x78, 0x9c | 0xda, ..] => Some(Codec::Zlib),
        [] => None,
        [0, 0..4, _, _, 0, 0..5, _, _, chunk @ ..] if Codec::split_name(name).1.is_none() => {
            Some(hadoop_codec(head, chunk))
        }
        _ => Codec::split_name(name)
            .1
            .filter(|codec| matches!(codec, Codec::Zlib | Codec::HadoopSnappy | Codec::HadoopLz4)),
    }
}

/// Hadoop frames both alike, but a chunk of Snappy begins with its raw length, which is the
/// block's.
fn hadoop_codec(head: &[u8], chunk: &[u8]) -> Codec {
    let block = head.first_chunk().map(|length| u32::from_be_bytes(*length) as usize);
    if snap::raw::decompress_len(chunk).ok() == block {
        Codec::HadoopSnappy
    } else {
        Codec::HadoopLz4
    }
}

pub fn unpack(codec: Codec, packed: &[u8], budget: &Budget) -> Result<Bytes> {
    let source: Box<dyn Read> = match codec {
        Codec::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
        Codec::Zlib => Box::new(ZlibStreams(flate2::bufread::ZlibDecoder::new(packed))),
        Codec::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
        Codec::Zstd => Box::new(zstd::Decoder::with_buffer(packed).map_err(say::corrupt)?),
        Codec::HadoopSnappy | Codec::HadoopLz4 => {
            Box::new(HadoopBlocks { codec, packed, owed: 0, chunk: io::Cursor::default() })
        }
    };
    budget.drain(source, Some(packed.len()))
}

/// Streams end to end, as `hdfs dfs -getmerge` leaves them. The decoder alone stops after one.
struct ZlibStreams<'a>(flate2::bufread::ZlibDecoder<&'a [u8]>);

impl Read for ZlibStreams<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, rest) = (self.0.read(out)?, *self.0.get_ref());
            if read > 0 || rest.is_empty() || out.is_empty() {
                return Ok(read);
            }
            self.0.reset(rest);
        }
    }
}

/// Hadoop's framing: a block's raw length, then chunks, each a length and raw Snappy or LZ4.
struct HadoopBlocks<'a> {
    codec: Codec,
    packed: &'a [u8],
    /// Raw bytes of the current block that no chunk has given yet.
    owed: usize,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for HadoopBlocks<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while !self.chunk.has_remaining() && (self.owed > 0 || !self.packed.is_empty()) {
            let length = self.packed.try_get_u32()? as usize;
            if self.owed == 0 {
                self.owed = length;
                continue;
            }
            let chunk = self.packed.split_off(..length).ok_or(io::ErrorKind::UnexpectedEof)?;
            // Neither shrinks over 255 times, so a greater claim is not given memory.
            let mut raw = vec![0; self.owed.min(255 * length).min(LARGEST_CHUNK)];
            let size = match self.codec {
                Codec::HadoopLz4 => {
                    lz4_flex::block::decompress_into(chunk, &mut raw).map_err(io::Error::other)?
                }
                _ => snap::raw::Decoder::new().decompress(chunk, &mut raw)?,
            };
            raw.truncate(size);
            (self.owed, self.chunk) = (self.owed - size, io::Cursor::new(raw));
        }
        self.chunk.read(out)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn damaged_snappy_frames_are_refused_or_whole(cut in 1_usize..30, at in 0_usize..8, byte: u8) {
            let text = b"001,a,2020-06-20,9999-12-31\n";
            let chunk = snap::raw::Encoder::new().compress_vec(text).unwrap();
            let mut frame = [&(text.len() as u32).to_be_bytes()[..], &(chunk.len() as u32).to_be_bytes(), &chunk].concat();
            let read = |frame: &[u8]| unpack(Codec::HadoopSnappy, frame, &Budget::new(1.0)).ok();
            prop_assert_eq!(read(&frame), Some(Bytes::from_static(text)));
            prop_assert_eq!(read(&frame[..cut]), None);
            let unchanged = std::mem::replace(&mut frame[at], byte) == byte;
            prop_assert_eq!(read(&frame).is_some(), unchanged);
        }
    }
}

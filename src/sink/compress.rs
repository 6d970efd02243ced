//! Compresses output the way its table's files are compressed.

use std::io::{self, Write};

use crate::table::Codec;

/// Hadoop's reader has a buffer of 256 KiB, which a block must fit.
const HADOOP_BLOCK: usize = 128 << 10;

/// Compresses one part on its own. Such parts, one after another, are a whole file.
pub fn part(codec: Codec, text: &[u8]) -> io::Result<Vec<u8>> {
    match codec {
        Codec::Gzip => {
            let mut encoder =
                flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(text).and_then(|()| encoder.finish())
        }
        Codec::Zlib => {
            let mut encoder =
                flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(text).and_then(|()| encoder.finish())
        }
        Codec::Bzip2 => {
            let mut encoder =
                bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::default());
            encoder.write_all(text).and_then(|()| encoder.finish())
        }
        Codec::Zstd => zstd::encode_all(text, 0),
        Codec::HadoopSnappy | Codec::HadoopLz4 => {
            text.chunks(HADOOP_BLOCK).try_fold(Vec::new(), |mut out, block| {
                let packed = match codec {
                    Codec::HadoopLz4 => lz4_flex::block::compress(block),
                    _ => snap::raw::Encoder::new().compress_vec(block)?,
                };
                out.extend(
                    [block.len(), packed.len()]
                        .iter()
                        .flat_map(|length| (*length as u32).to_be_bytes())
                        .chain(packed),
                );
                Ok(out)
            })
        }
    }
}

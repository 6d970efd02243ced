//! ORC, as Arrow's batches.

use std::io::{self, Read};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringArray, TimestampMicrosecondArray};
use arrow::datatypes::{DataType, Decimal128Type, Field, Schema};
use bytes::Bytes;
use orc_rust::compression::{Compression, Decompressor};
use orc_rust::reader::ChunkReader;
use orc_rust::schema::{DataType as OrcType, TimestampPrecision};
use prost::Message;

use super::decode::{Decoded, Opened, Tidy};

/// Java's own names for zones, which the zone database lacks.
const JAVA_ZONES: [(&str, &str); 8] = [
    ("CTT", "Asia/Shanghai"),
    ("JST", "Asia/Tokyo"),
    ("IST", "Asia/Kolkata"),
    ("VST", "Asia/Ho_Chi_Minh"),
    ("AET", "Australia/Sydney"),
    ("ECT", "Europe/Paris"),
    ("CST", "America/Chicago"),
    ("PST", "America/Los_Angeles"),
];

pub(super) fn open(
    mut file: impl ChunkReader + Send + 'static,
    batch_rows: usize,
) -> Decoded<Opened> {
    let metadata = orc_rust::reader::metadata::read_metadata(&mut file)?;
    let footers = metadata.stripe_metadatas().iter().map(|stripe| stripe.footer_offset()).collect();
    let file = KnownZones { file, footers, compression: metadata.compression() };
    let builder = orc_rust::ArrowReaderBuilder::try_new(file)?
        .with_timestamp_precision(TimestampPrecision::Microsecond);
    let (mut fields, mut tidy) = (Vec::new(), Vec::new());
    let columns = metadata.root_data_type().children();
    for (field, column) in builder.schema().fields().iter().zip(columns) {
        // Only as decimals does the reader give both nanoseconds and the year 9999.
        let (data_type, own): (DataType, Option<Tidy>) = match column.data_type() {
            OrcType::Timestamp { .. } => (DataType::Decimal128(38, 9), Some(clock_times)),
            OrcType::TimestampWithLocalTimezone { .. } => {
                (DataType::Decimal128(38, 9), Some(instants))
            }
            OrcType::Char { .. } => (DataType::Utf8, Some(unpadded)),
            _ => (field.data_type().clone(), None),
        };
        fields.push(Field::clone(field).with_data_type(data_type));
        tidy.push(own);
    }
    let schema = Arc::new(Schema::new(fields));
    let batches = builder.with_schema(schema.clone()).with_batch_size(batch_rows).build();
    Ok(Opened { schema, rows: metadata.number_of_rows(), tidy, batches: Box::new(batches) })
}

fn microseconds(nanoseconds: &ArrayRef) -> TimestampMicrosecondArray {
    nanoseconds.as_primitive::<Decimal128Type>().unary(|time| time.div_euclid(1000) as i64)
}

fn clock_times(nanoseconds: &ArrayRef) -> ArrayRef {
    Arc::new(microseconds(nanoseconds))
}

fn instants(nanoseconds: &ArrayRef) -> ArrayRef {
    Arc::new(microseconds(nanoseconds).with_timezone_utc())
}

/// The spaces that fill a CHAR are no part of its value.
fn unpadded(chars: &ArrayRef) -> ArrayRef {
    let values = chars.as_string::<i32>().iter();
    Arc::new(
        values.map(|value| value.map(|value| value.trim_end_matches(' '))).collect::<StringArray>(),
    )
}

/// A file whose stripes name their writer's zone as the reader knows it. It panics on other names.
struct KnownZones<R> {
    file: R,
    footers: Vec<u64>,
    compression: Option<Compression>,
}

impl<R: ChunkReader> ChunkReader for KnownZones<R> {
    type T = R::T;

    fn len(&self) -> u64 {
        self.file.len()
    }

    fn get_read(&self, offset: u64) -> io::Result<R::T> {
        self.file.get_read(offset)
    }

    fn get_bytes(&self, offset: u64, length: u64) -> io::Result<Bytes> {
        let stored = self.file.get_bytes(offset, length)?;
        // A stream with nothing in it may begin where the footer does.
        if length == 0 || !self.footers.contains(&offset) {
            return Ok(stored);
        }
        let mut plain = Vec::new();
        Decompressor::new(stored.clone(), self.compression, Vec::new()).read_to_end(&mut plain)?;
        let Ok(mut footer) = orc_rust::proto::StripeFooter::decode(&plain[..]) else {
            return Ok(stored);
        };
        let name = footer.writer_timezone();
        if footer.writer_timezone.is_none() || name.parse::<chrono_tz::Tz>().is_ok() {
            return Ok(stored);
        }
        // Times are read back on the writer's clocks, so one fixed offset serves as well as
        // another.
        let known = JAVA_ZONES.iter().find(|(java, _)| *java == name).map(|(_, zone)| *zone);
        let known = known.or(name.starts_with("GMT").then_some("UTC"));
        let unknown = || io::Error::other(crate::words::source::unknown_writer_zone(name));
        footer.writer_timezone = Some(known.ok_or_else(unknown)?.into());
        let plain = footer.encode_to_vec();
        // The header of a chunk that is stored as it is: its length, and a set bit.
        let header = ((plain.len() as u32) << 1 | 1).to_le_bytes();
        Ok([&header[..if self.compression.is_some() { 3 } else { 0 }], &plain].concat().into())
    }
}

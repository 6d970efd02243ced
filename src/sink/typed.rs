//! Turns text back into Arrow's types. A value that its column cannot hold exactly is refused.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, BinaryArray, FixedSizeBinaryArray, ListArray, MapArray, StringArray,
    StructArray, TimestampMicrosecondArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, FieldRef};
use serde_json::Value;

use crate::table::{Instant, Zone, stamp, value};

pub type Text = Option<String>;
type Typed<T> = Result<T, Box<dyn std::error::Error>>;

/// The error names a value that does not fit.
pub fn array(texts: &[Text], to: &DataType, zone: Zone) -> Typed<ArrayRef> {
    let strictly = |array: &dyn arrow::array::Array| {
        cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
    };
    let strings = || texts.iter().collect::<StringArray>();
    Ok(match to {
        DataType::Timestamp(_, is_instant) => {
            let micros = each(texts, |text| time(text, is_instant.is_some(), zone))?;
            strictly(
                &TimestampMicrosecondArray::from(micros).with_timezone_opt(is_instant.clone()),
            )?
        }
        DataType::Date32 => {
            let midnight = |text: &str| {
                stamp::evident(text.as_bytes()).filter(|stamp| stamp.wall.is_midnight())
            };
            let days = each(texts, |text| Some(midnight(text)?.wall.day().0))?;
            Arc::new(arrow::array::Date32Array::from(days))
        }
        &DataType::Decimal128(_, scale) => {
            // The cast would round without a word.
            let decimals = |text: &str| {
                Some(value::shortest_number(text)?.split('.').nth(1).map_or(0, str::len))
            };
            each(texts, |text| decimals(text).filter(|count| *count as i64 <= scale.into()))?;
            strictly(&strings())?
        }
        &DataType::FixedSizeBinary(size) => {
            let bytes = each(texts, |text| hex::decode(text.replace('-', "")).ok())?;
            Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(bytes.into_iter(), size)?)
        }
        DataType::Binary => Arc::new(
            texts.iter().map(|text| text.as_ref().map(String::as_bytes)).collect::<BinaryArray>(),
        ),
        DataType::Struct(_) | DataType::List(_) | DataType::Map(..) => {
            nested(&each(texts, |text| serde_json::from_str(text).ok())?, to, zone)?
        }
        _ => strictly(&strings())?,
    })
}

/// Bytes that were printed as hex, because they are no text.
pub fn bytes_from_hex(texts: &[Text]) -> ArrayRef {
    let bytes = |text: &String| {
        let decoded = hex::decode(text).ok().filter(|bytes| str::from_utf8(bytes).is_err());
        decoded.unwrap_or(text.as_bytes().to_vec())
    };
    Arc::new(texts.iter().map(|text| text.as_ref().map(bytes)).collect::<BinaryArray>())
}

fn each<T>(texts: &[Text], read: impl Fn(&str) -> Option<T>) -> Typed<Vec<Option<T>>> {
    let read = |text: &str| read(text).ok_or_else(|| format!("`{text}`").into());
    texts.iter().map(|text| text.as_deref().map(read).transpose()).collect()
}

fn time(text: &str, is_instant: bool, zone: Zone) -> Option<i64> {
    let Instant(micros) = match (text, stamp::evident(text.as_bytes())) {
        ("infinity", _) => return Some(i64::MAX),
        ("-infinity", _) => return Some(-i64::MAX),
        (_, stamp) if is_instant => stamp?.instant(zone),
        (_, stamp) => stamp?.in_zone(zone),
    };
    Some(micros)
}

/// Structs, lists and maps, from the JSON that they were printed as.
fn nested(values: &[Option<Value>], to: &DataType, zone: Zone) -> Typed<ArrayRef> {
    let nulls = Some(values.iter().map(Option::is_some).collect::<NullBuffer>());
    let text = |value: &Value| match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    if let DataType::Struct(fields) = to {
        let is_known = |name: &String| fields.find(name).is_some();
        let fits =
            |value: &&Value| value.as_object().is_some_and(|members| members.keys().all(is_known));
        if let Some(other) = values.iter().flatten().find(|value| !fits(value)) {
            return Err(format!("`{other}`").into());
        }
        let member = |field: &FieldRef| {
            let texts = values.iter().map(|value| text(value.as_ref()?.get(field.name())?));
            array(&texts.collect::<Vec<_>>(), field.data_type(), zone)
        };
        let members = fields.iter().map(member).collect::<Typed<_>>()?;
        return Ok(Arc::new(StructArray::try_new(fields.clone(), members, nulls)?));
    }
    let (mut lengths, mut items) = (Vec::new(), Vec::new());
    for value in values {
        let own = value
            .as_ref()
            .map(|value| value.as_array().ok_or_else(|| format!("`{value}`")))
            .transpose()?;
        lengths.push(own.map_or(0, Vec::len));
        items.extend(own.into_iter().flatten().map(text));
    }
    let offsets = OffsetBuffer::from_lengths(lengths);
    Ok(match to {
        DataType::Map(entry, is_sorted) => {
            let entries = array(&items, entry.data_type(), zone)?.as_struct().clone();
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *is_sorted)?)
        }
        DataType::List(item) => Arc::new(ListArray::try_new(
            item.clone(),
            offsets,
            array(&items, item.data_type(), zone)?,
            nulls,
        )?),
        _ => return Err(to.to_string().into()),
    })
}

//! Flattens JSON, as binlogs land it, into fields with names such as `data.id`.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// Each field's path and value. Numbers keep their digits as they were written.
pub type Fields<'a> = Vec<(String, Option<Cow<'a, str>>)>;

/// Objects nested deeper than this stay as text.
pub(super) const DEPTH: usize = 8;
/// Canal sends all the rows of a statement in one event, as a list of this name.
pub(super) const BATCH: &str = "data";
/// Kafka Connect repeats the event's schema beside it.
pub(super) const SCHEMA: &str = "schema";
/// Debezium's delete has NULL here, so its key is read from `before`.
pub(super) const AFTER: &str = "after";

/// The rows that a JSON text stands for; `None` if it is not an object or a list of them.
pub fn rows(text: &str) -> Option<Vec<Fields<'_>>> {
    if let Some(objects) = objects(text) {
        return objects.into_iter().map(|object| flatten(object.get())).collect();
    }
    let mut fields = flatten(text)?;
    fill_deleted_row(&mut fields);
    let batch =
        fields.iter().position(|(path, _)| path == BATCH).and_then(|at| match &fields[at].1 {
            Some(Cow::Borrowed(list)) => Some((at, objects(list)?)),
            _ => None,
        });
    let Some((at, objects)) = batch else { return Some(vec![fields]) };
    fields.remove(at);
    let with_event = |object: &'_ RawValue| -> Option<Fields<'static>> {
        let mut row = Fields::new();
        add_members(object.get(), "data.", 1, &mut row)?;
        Some(
            row.into_iter()
                .map(|(path, value)| (path, value.map(|value| value.into_owned().into())))
                .collect(),
        )
    };
    objects.into_iter().map(|object| Some([fields.clone(), with_event(object)?].concat())).collect()
}

fn objects(text: &str) -> Option<Vec<&RawValue>> {
    let list: Vec<&RawValue> =
        serde_json::from_str(Some(text).filter(|text| text.starts_with('['))?).ok()?;
    (!list.is_empty() && list.iter().all(|item| item.get().starts_with('{'))).then_some(list)
}

fn flatten(text: &str) -> Option<Fields<'_>> {
    let mut fields = Fields::new();
    add_members(text, "", 0, &mut fields).map(|()| fields)
}

fn add_members<'a>(
    object: &'a str,
    prefix: &str,
    depth: usize,
    fields: &mut Fields<'a>,
) -> Option<()> {
    let mut reader = serde_json::Deserializer::from_str(object);
    let members = reader.deserialize_map(Members).ok()?;
    reader.end().ok()?;
    for (name, raw) in members {
        let (path, raw) =
            (if prefix.is_empty() { name } else { format!("{prefix}{name}") }, raw.get());
        match raw.as_bytes() {
            [b'{', ..] if path == SCHEMA => {}
            [b'{', ..] if depth < DEPTH => {
                add_members(raw, &format!("{path}."), depth + 1, fields)?
            }
            _ => fields.push((path, scalar(raw)?)),
        }
    }
    Some(())
}

/// A value as it is written in JSON, without a string's quotes and escapes. NULL is `Some(None)`.
#[inline]
pub(super) fn scalar(raw: &str) -> Option<Option<Cow<'_, str>>> {
    Some(match raw.as_bytes() {
        b"null" => None,
        [b'"', inner @ .., b'"']
            if inner.iter().fold(true, |is_plain, byte| is_plain & (*byte != b'\\')) =>
        {
            Some(raw[1..raw.len() - 1].into())
        }
        [b'"', ..] => Some(serde_json::from_str::<String>(raw).ok()?.into()),
        _ => Some(raw.into()),
    })
}

fn fill_deleted_row(fields: &mut Fields) {
    let is_empty_after = |(path, value): &(String, Option<Cow<str>>)| {
        value.is_none() && path.strip_prefix("payload.").unwrap_or(path) == AFTER
    };
    let Some(at) = fields.iter().position(is_empty_after) else { return };
    let after = fields.remove(at).0;
    let before = after.replace(AFTER, "before.");
    let copied: Fields = fields
        .iter()
        .filter_map(|(path, value)| {
            Some((format!("{after}.{}", path.strip_prefix(&before)?), value.clone()))
        })
        .collect();
    fields.extend(copied);
}

/// The paths in some texts, in the order in which they are first met.
pub fn paths<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut paths, mut seen) = (Vec::new(), foldhash::HashSet::default());
    for (path, _) in texts.filter_map(rows).flatten().flatten() {
        if seen.insert(path.clone()) {
            paths.push(path);
        }
    }
    paths
}

/// Reads an object's members in order, and leaves their values as text.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> Vec<String> {
        let field = |(path, value): &(String, Option<Cow<str>>)| {
            format!("{path}={}", value.as_deref().unwrap_or("NULL"))
        };
        rows(text)
            .unwrap()
            .iter()
            .map(|row| row.iter().map(field).collect::<Vec<_>>().join(" "))
            .collect()
    }

    #[test]
    fn each_tool_gives_a_row_per_changed_row() {
        assert_eq!(
            shown(r#"{"ts":1,"data":{"id":1.50,"v":"a\"b","w":null}}"#),
            [r#"ts=1 data.id=1.50 data.v=a"b data.w=NULL"#]
        );
        assert_eq!(
            shown(r#"{"data":[{"id":"1"},{"id":"2"}],"es":5}"#),
            ["es=5 data.id=1", "es=5 data.id=2"]
        );
        assert_eq!(
            shown(r#"{"before":{"id":1},"after":null,"op":"d"}"#),
            ["before.id=1 op=d after.id=1"]
        );
        assert!(rows(r#"{"id":1"#).is_none());
    }
}

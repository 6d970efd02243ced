//! Takes the wanted fields from a JSON event in one pass, and builds nothing for the others.
//!
//! It gives up on anything but one plain row, which [`json::rows`](super::json::rows) then reads.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use super::json;

/// The members of an object that are wanted, or that lead to some.
#[derive(Default)]
pub struct Wanted {
    name: String,
    /// Its places among the picked values.
    slots: Vec<usize>,
    members: Vec<Wanted>,
    depth: usize,
}

/// `None` where the event has no such field. NULL is `Some(None)`.
pub type Picked<'a> = Vec<Option<Option<Cow<'a, str>>>>;

impl Wanted {
    /// Each path has its place among the picked values.
    pub fn of<'a>(paths: impl Iterator<Item = (usize, &'a str)>) -> Wanted {
        let mut root = Wanted::default();
        for (slot, path) in paths {
            path.split('.').fold(&mut root, Wanted::member).slots.push(slot);
        }
        root
    }

    fn member(&mut self, name: &str) -> &mut Wanted {
        let known = self.members.iter().position(|member| member.name == name);
        if known.is_none() {
            let depth = self.depth + 1;
            self.members.push(Wanted { name: name.into(), depth, ..Wanted::default() });
        }
        let last = self.members.len() - 1;
        &mut self.members[known.unwrap_or(last)]
    }

    /// Fills `picked`, which begins empty. Returns whether the text is one plain row.
    pub fn pick<'a>(&self, text: &'a str, picked: &mut Picked<'a>) -> bool {
        let mut reader = serde_json::Deserializer::from_str(text);
        reader.deserialize_map(Picker { wanted: self, picked }).is_ok() && reader.end().is_ok()
    }

    /// Whether it is where Canal has a list of rows.
    fn may_be_batch(&self) -> bool {
        self.depth == 1 && self.name == json::BATCH
    }
}

struct Picker<'p, 'a> {
    wanted: &'p Wanted,
    picked: &'p mut Picked<'a>,
}

fn unusual<T, E: Error>() -> Result<T, E> {
    Err(E::custom("not one plain row"))
}

impl<'a> DeserializeSeed<'a> for Picker<'_, 'a> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<(), D::Error> {
        if !self.wanted.members.is_empty() {
            return reader.deserialize_any(self);
        }
        let raw = <&RawValue as serde::Deserialize>::deserialize(reader)?.get();
        let is_scalar = !raw.starts_with('{') && !self.wanted.may_be_batch();
        let Some(value) = json::scalar(raw).filter(|_| is_scalar) else { return unusual() };
        for &slot in &self.wanted.slots {
            if self.picked[slot].replace(value.clone()).is_some() {
                return unusual();
            }
        }
        Ok(())
    }
}

impl<'a> Visitor<'a> for Picker<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        let Picker { wanted, picked } = self;
        if wanted.depth > json::DEPTH || (wanted.depth == 1 && wanted.name == json::SCHEMA) {
            return unusual();
        }
        // Members mostly come in the order in which they were first seen.
        let mut next = 0;
        let mut entered: SmallVec<[usize; 4]> = SmallVec::new();
        while let Some(name) = object.next_key::<&str>()? {
            let is_named = |place: &usize| wanted.members[*place].name == name;
            match (next..wanted.members.len()).chain(0..next).find(is_named) {
                Some(place) => {
                    next = place + 1;
                    let member = &wanted.members[place];
                    if !member.members.is_empty() {
                        if entered.contains(&place) {
                            return unusual();
                        }
                        entered.push(place);
                    }
                    object.next_value_seed(Picker { wanted: member, picked })?;
                }
                None if name.contains('.') || (wanted.depth == 0 && name == json::BATCH) => {
                    return unusual();
                }
                None => drop(object.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut rows: A) -> Result<(), A::Error> {
        if !self.wanted.may_be_batch() {
            return unusual();
        }
        let is_one = rows.next_element_seed(OnlyRow(self))?.is_some()
            && rows.next_element::<IgnoredAny>()?.is_none();
        if is_one { Ok(()) } else { unusual() }
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        if self.wanted.name == json::AFTER { unusual() } else { Ok(()) }
    }
}

/// The object in a list of one.
struct OnlyRow<'p, 'a>(Picker<'p, 'a>);

impl<'a> DeserializeSeed<'a> for OnlyRow<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_map(self.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PATHS: [&str; 8] =
        ["ts", "data", "data.id", "data.id", "data.a.id", "after.id", "before.id", "schema.id"];

    fn object(values: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
        let member = (r"ts|data|id|a|after|before|schema|data\.id", values);
        prop::collection::vec(member, 0..4).prop_map(|members| {
            let each = members.iter().map(|(name, value)| format!("\"{name}\":{value}"));
            format!("{{{}}}", each.collect::<Vec<_>>().join(","))
        })
    }

    fn event() -> impl Strategy<Value = String> {
        let scalar = r#"null|1\.50|true|"a"|"a\\"b""#.prop_map(String::from);
        object(scalar.prop_recursive(2, 12, 3, |inner| {
            let list = prop::collection::vec(object(inner.clone()), 0..3);
            prop_oneof![object(inner), list.prop_map(|rows| format!("[{}]", rows.join(",")))]
        }))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn what_is_picked_is_what_the_whole_reading_gives(text in event()) {
            let mut picked = vec![None; PATHS.len()];
            if Wanted::of(PATHS.into_iter().enumerate()).pick(&text, &mut picked) {
                let rows = json::rows(&text).unwrap();
                prop_assert_eq!(rows.len(), 1);
                let whole = PATHS.map(|path| rows[0].iter().find(|(own, _)| own == path)?.1.clone());
                prop_assert_eq!(Vec::from_iter(picked.into_iter().map(Option::flatten)), whole);
            }
        }
    }

    #[test]
    fn a_member_that_comes_twice_is_left_to_the_whole_reading() {
        let mut picked = vec![None];
        let wanted = Wanted::of([(0, "data.id")].into_iter());
        assert!(!wanted.pick(r#"{"data":null,"data":[{"id":1}]}"#, &mut picked));
    }

    #[test]
    fn the_usual_events_are_picked() {
        for text in [r#"{"ts":1,"data":{"id":2},"old":{"id":1}}"#, r#"{"data":[{"id":"2"}]}"#] {
            let mut picked = vec![None];
            assert!(Wanted::of([(0, "data.id")].into_iter()).pick(text, &mut picked));
            assert_eq!(picked[..], [Some(Some("2".into()))]);
        }
    }
}

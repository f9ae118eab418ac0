//! All that an element has under one key.

use std::borrow::Cow;

use serde::de::value::SeqDeserializer;
use serde::de::{Deserializer, Error, IntoDeserializer, Visitor};

use super::fault::Fault;
use super::value::Value;
use super::{Job, TEXT};

pub(super) struct Group<'a> {
    pub job: &'a Job,
    pub key: Cow<'static, str>,
    pub values: Vec<Value<'a>>,
}

impl<'a> Group<'a> {
    fn only(mut self) -> Result<Value<'a>, Fault> {
        if let Some(second) = self.values.get(1) {
            let message = format!("duplicate field `{}`, which is not a sequence", self.key);
            return Err(Fault::custom(message).at(second.node));
        }
        self.values.pop().ok_or_else(|| Fault::custom(format!("missing field `{}`", self.key)))
    }
}

/// Gives `visitor` the values as a sequence. To leave any over is an error.
pub(super) fn visit_all<'de, 'a, V: Visitor<'de>>(
    job: &Job,
    values: impl IntoIterator<Item = Value<'a>>,
    visitor: V,
) -> Result<V::Value, Fault> {
    job.nest(|| SeqDeserializer::new(values.into_iter()).deserialize_any(visitor))
}

macro_rules! forward_to_only {
    ($($method:ident $(($($argument:ident: $type:ty),*))?),*) => {$(
        fn $method<V: Visitor<'de>>(self, $($($argument: $type,)*)? visitor: V) -> Result<V::Value, Fault> {
            self.only()?.$method($($($argument,)*)? visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Group<'_> {
    type Error = Fault;

    forward_to_only!(
        deserialize_bool, deserialize_char, deserialize_f32, deserialize_f64,
        deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64, deserialize_i128,
        deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64, deserialize_u128,
        deserialize_str, deserialize_string, deserialize_bytes, deserialize_byte_buf,
        deserialize_identifier, deserialize_map, deserialize_unit,
        deserialize_unit_struct(name: &'static str),
        deserialize_struct(name: &'static str, fields: &'static [&'static str]),
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    );

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.values.len() {
            0 | 1 => self.only()?.deserialize_any(visitor),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.values[..] {
            [only] if only.is_nil()? => visitor.visit_none(),
            _ => self.job.nest(|| visitor.visit_some(self)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.job.nest(|| visitor.visit_newtype_struct(self))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let is_list = self.key.starts_with('@') || self.key == TEXT;
        if is_list && !self.values.is_empty() {
            return self.only()?.deserialize_seq(visitor);
        }
        visit_all(self.job, self.values, visitor)
    }

    tuples_as_sequences!();

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }
}

impl IntoDeserializer<'_, Fault> for Group<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

//! One node, or some of its text.

use std::str::FromStr;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error as _, IntoDeserializer, Unexpected,
    VariantAccess, Visitor,
};

use super::fault::Fault;
use super::group::visit_all;
use super::members::Members;
use super::{Job, TEXT};
use crate::dom::Node;
use crate::error::Result;
use crate::format::node::{NodeKind, NodeRef};
use crate::format::shape::split_name;
use crate::number::is_space;

const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// How much of a value that does not fit is shown.
const SHOWN_BYTES: usize = 60;

/// What names an enum's variant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// The element's name, or `$text` for text.
    ByName,
    /// The element in it, or else its text.
    ByContent,
    /// The name if there is such a variant.
    Either,
}

pub(super) struct Value<'a> {
    pub job: &'a Job,
    pub node: Node<'a>,
    /// If this is only some text of the node.
    pub text: Option<String>,
    pub choice: Choice,
}

impl<'a> Value<'a> {
    pub fn new(job: &'a Job, node: Node<'a>, choice: Choice) -> Self {
        Self { job, node, text: None, choice }
    }

    pub fn with_text(&self, text: String, choice: Choice) -> Self {
        Self { text: Some(text), choice, ..*self }
    }

    /// `node` is this one's own.
    pub fn is_container(&self, node: NodeRef<'_>) -> bool {
        self.text.is_none() && matches!(node.kind(), NodeKind::Element | NodeKind::Document)
    }

    pub fn text(&mut self) -> Result<String> {
        self.text.take().map_or_else(|| self.node.text(), Ok)
    }

    pub fn is_nil(&self) -> Result<bool> {
        let tree = self.node.tree();
        self.node.with(|node| {
            for attribute in node.attributes().filter(|it| split_name(it.name()).1 == "nil") {
                if self.text.is_none() && tree.namespace_uri(attribute)? == SCHEMA_INSTANCE {
                    return Ok(boolean(&tree.string(attribute)?) == Some(true));
                }
            }
            Ok(false)
        })
    }

    fn first_element(&self) -> Result<Option<Node<'a>>> {
        if self.text.is_some() { Ok(None) } else { self.node.child("*") }
    }

    /// Runs `read`, and gives any fault that has no place this one.
    fn read<T>(self, read: impl FnOnce(Self) -> Result<T, Fault>) -> Result<T, Fault> {
        let node = self.node;
        read(self).map_err(|fault| fault.at(node))
    }

    /// The variant that this names, and the value of that.
    fn variant(mut self, variants: &[&str]) -> Result<Variant<'a>> {
        let is_element = self.text.is_none() && self.node.kind()? == NodeKind::Element;
        if is_element && self.choice != Choice::ByContent {
            let name = self.node.name()?;
            if self.choice == Choice::ByName || variants.contains(&&*name) {
                return Ok(Variant { name, value: Self { choice: Choice::ByContent, ..self } });
            }
        }
        if let Some(child) = self.first_element()? {
            return Self::new(self.job, child, Choice::ByName).variant(variants);
        }
        let text = self.text()?;
        let word = text.trim_matches(is_space);
        let is_named = self.choice != Choice::ByName && variants.contains(&word);
        let name = if variants.contains(&TEXT) && !is_named { TEXT } else { word }.into();
        Ok(Variant { name, value: self.with_text(text, Choice::ByContent) })
    }
}

fn boolean(text: &str) -> Option<bool> {
    match text.trim_matches(is_space) {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

fn misfit<'de>(text: &str, visitor: &impl Visitor<'de>) -> Fault {
    let start = &text[..text.floor_char_boundary(SHOWN_BYTES)];
    let shown = format!("{start}{}", if start.len() < text.len() { "…" } else { "" });
    Fault::invalid_value(Unexpected::Str(&shown), visitor)
}

/// A lone space is a `char`; otherwise whitespace around a value is passed over.
fn parse<T: FromStr>(text: &str) -> Option<T> {
    text.parse().or_else(|_| text.trim_matches(is_space).parse()).ok()
}

macro_rules! from_text {
    ($($method:ident => $visit:ident($parse:expr)),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.read(|mut value| {
                let text = value.text()?;
                match $parse(&text) {
                    Some(parsed) => visitor.$visit(parsed),
                    None => Err(misfit(&text, &visitor)),
                }
            })
        }
    )*};
}

macro_rules! as_string {
    ($($method:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.read(|mut value| visitor.visit_string(value.text()?))
        }
    )*};
}

impl<'de> Deserializer<'de> for Value<'_> {
    type Error = Fault;

    from_text!(
        deserialize_bool => visit_bool(boolean), deserialize_char => visit_char(parse),
        deserialize_f32 => visit_f32(parse), deserialize_f64 => visit_f64(parse),
        deserialize_i8 => visit_i8(parse), deserialize_u8 => visit_u8(parse),
        deserialize_i16 => visit_i16(parse), deserialize_u16 => visit_u16(parse),
        deserialize_i32 => visit_i32(parse), deserialize_u32 => visit_u32(parse),
        deserialize_i64 => visit_i64(parse), deserialize_u64 => visit_u64(parse),
        deserialize_i128 => visit_i128(parse), deserialize_u128 => visit_u128(parse)
    );

    as_string!(
        deserialize_str,
        deserialize_string,
        deserialize_bytes,
        deserialize_byte_buf,
        deserialize_identifier
    );

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let has_attributes = self.node.with(|node| Ok(node.attributes().next().is_some()))?;
        if (self.text.is_none() && has_attributes) || self.first_element()?.is_some() {
            self.deserialize_map(visitor)
        } else {
            self.deserialize_string(visitor)
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(|value| match value.is_nil()? {
            true => visitor.visit_none(),
            false => value.job.nest(|| visitor.visit_some(value)),
        })
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(|_| visitor.visit_unit())
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.read(|value| value.job.nest(|| visitor.visit_newtype_struct(value)))
    }

    /// The child elements, or if there are none the words.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(|mut value| {
            let job = value.job;
            if value.first_element()?.is_some() {
                let children = value.node.children("*");
                let children = children.map(|child| Ok(Value::new(job, child?, Choice::Either)));
                return visit_all(job, children.collect::<Result<Vec<_>>>()?, visitor);
            }
            let text = value.text()?;
            let words = text.split(is_space).filter(|word| !word.is_empty());
            visit_all(job, words.map(|it| value.with_text(it.into(), Choice::ByContent)), visitor)
        })
    }

    tuples_as_sequences!();

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(|value| Members::of(value, None)?.visit(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.read(|value| Members::of(value, Some(fields))?.visit(visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.read(|value| value.job.nest(|| visitor.visit_enum(value.variant(variants)?)))
    }
}

impl IntoDeserializer<'_, Fault> for Value<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Variant<'a> {
    name: String,
    value: Value<'a>,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Fault;
    type Variant = Value<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Value<'a>), Fault> {
        let name = IntoDeserializer::<Fault>::into_deserializer(self.name);
        Ok((seed.deserialize(name)?, self.value))
    }
}

impl<'de> VariantAccess<'de> for Value<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_struct("", fields, visitor)
    }
}

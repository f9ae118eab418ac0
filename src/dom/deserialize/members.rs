//! Sorting an element's attributes, children and text under the keys of a struct or a map.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::de::Visitor;
use serde::de::value::MapDeserializer;

use super::absence::Sighting;
use super::fault::Fault;
use super::group::Group;
use super::value::{Choice, Value};
use super::{TEXT, VALUE};
use crate::dom::test::{ANY_NODE, Test};
use crate::error::{Result, halted};
use crate::format::escape::is_space;
use crate::format::node::{NodeKind, NodeRef};
use crate::format::shape::name_key;

type Fields = &'static [&'static str];

pub(super) struct Members<'a> {
    element: Value<'a>,
    /// `None` for a map, which takes any key.
    fields: Option<Fields>,
    /// In order of first appearance.
    groups: Vec<Group<'a>>,
    /// For a map, where each key is in `groups`.
    places: HashMap<String, usize>,
    /// One name that is no field is enough for a struct that denies those.
    has_unknown: bool,
}

impl<'a> Members<'a> {
    pub fn of(element: Value<'a>, fields: Option<Fields>) -> Result<Self> {
        let (node, (groups, places, has_unknown)) = (element.node, Default::default());
        let mut members = Self { element, fields, groups, places, has_unknown };
        node.with(|node| members.gather(node))?;
        Ok(members)
    }

    fn field(&self, is_it: impl Fn(&str) -> bool) -> Option<&'static str> {
        self.fields?.iter().copied().find(|field| is_it(field))
    }

    fn gather(&mut self, node: NodeRef<'_>) -> Result<()> {
        let (has_text, has_value) =
            (self.field(|it| it == TEXT).is_some(), self.field(|it| it == VALUE).is_some());
        let text_key = if has_value && !has_text { VALUE } else { TEXT };
        let reads_text = has_text || has_value || self.fields.is_none();
        if !self.element.is_container(node) {
            let text = self.element.text()?;
            self.add_text(text_key, text);
            return Ok(());
        }
        for attribute in node.attributes() {
            self.add_named("@", attribute, false);
        }
        let (tree, mut text, mut has_elements) = (self.element.node.tree(), String::new(), false);
        let test = if reads_text { ANY_NODE.clone() } else { Test::ELEMENTS };
        halted(tree.children(node, &test, &mut |child: NodeRef<'_>| {
            match child.kind() {
                NodeKind::Text => text.push_str(&tree.string(child)?),
                NodeKind::Element => {
                    has_elements = true;
                    self.add_text_between(text_key, std::mem::take(&mut text));
                    self.add_named("", child, has_value);
                }
                _ => {}
            }
            Ok(())
        }))?;
        match has_elements {
            true => self.add_text_between(text_key, text),
            false => self.add_text(text_key, text),
        }
        Ok(())
    }

    /// Whitespace between elements is only layout.
    fn add_text_between(&mut self, key: &'static str, text: String) {
        if !text.bytes().all(is_space) {
            self.add_text(key, text);
        }
    }

    fn add_text(&mut self, key: &'static str, text: String) {
        if text.is_empty() {
            return;
        }
        let value = self.element.with_text(text, Choice::ByName);
        let group = self.group(key.into());
        match (group.values.first_mut().and_then(|first| first.text.as_mut()), &value.text) {
            (Some(earlier), Some(text)) if key == TEXT => earlier.push_str(text),
            _ if key == TEXT => group.values.push(Value { choice: Choice::ByContent, ..value }),
            _ => group.values.push(value),
        }
    }

    fn add_named(&mut self, mark: &str, member: NodeRef<'_>, has_value: bool) {
        let name = member.name();
        let (key, choice) = match self.field(|field| field.strip_prefix(mark) == Some(name)) {
            Some(field) => (field.into(), Choice::ByContent),
            None if has_value => (VALUE.into(), Choice::ByName),
            None if self.fields.is_some() && std::mem::replace(&mut self.has_unknown, true) => {
                return;
            }
            None => ([mark, name].concat().into(), Choice::ByContent),
        };
        let value = Value::new(self.element.job, self.element.node.at(member.id()), choice);
        self.group(key).values.push(value);
    }

    fn group(&mut self, key: Cow<'static, str>) -> &mut Group<'a> {
        let end = self.groups.len();
        let place = match self.fields {
            Some(_) => self.groups.iter().rposition(|group| group.key == key).unwrap_or(end),
            None => *self.places.entry(key.to_string()).or_insert(end),
        };
        if place == end {
            self.groups.push(Group { job: self.element.job, key, values: Vec::new() });
        }
        &mut self.groups[place]
    }

    pub fn visit<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        let job = self.element.job;
        let named = self.groups.iter().filter(|group| matches!(group.key, Cow::Borrowed(_)));
        let present = named.fold(0, |hash, group| hash ^ name_key(&group.key));
        let sighting = Sighting { owner: std::any::type_name::<V>(), present };
        for field in job.absences.borrow().of(&sighting) {
            let empty = self.element.with_text(String::new(), Choice::ByContent);
            let values = &mut self.group(field.into()).values;
            values.extend((values.is_empty() && field == TEXT).then_some(empty));
        }
        let entries = self.groups.into_iter().map(|group| (group.key.clone(), group));
        job.nest(|| visitor.visit_map(MapDeserializer::new(entries))).inspect_err(|fault| {
            if fault.place.is_none() && self.fields.is_some() {
                job.absences.borrow_mut().learn(&sighting, fault.cause);
            }
        })
    }
}

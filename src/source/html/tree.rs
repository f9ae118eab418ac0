//! The tree that html5ever builds, in one array so that no depth needs recursion.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};
use std::collections::HashSet;
use std::mem;

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::{Attribute, QualName, local_name, ns};

pub type Id = usize;
pub const DOCUMENT: Id = 0;

pub struct Tree(pub Vec<Node>);

pub struct Node {
    /// Empty but for an element.
    pub name: QualName,
    pub content: Content,
    pub parent: Option<Id>,
    pub first_child: Option<Id>,
    pub next: Option<Id>,
    last_child: Option<Id>,
    previous: Option<Id>,
    /// Its ancestors when it was inserted.
    depth: usize,
}

pub enum Content {
    Document,
    Element { attributes: Vec<Attribute>, holds_html: bool },
    Text(StrTendril),
    Comment(StrTendril),
}

impl Tree {
    fn add(&mut self, name: Option<QualName>, content: Content) -> Id {
        self.0.push(Node {
            name: name.unwrap_or(QualName::new(None, ns!(), local_name!(""))),
            content,
            parent: None,
            first_child: None,
            next: None,
            last_child: None,
            previous: None,
            depth: 0,
        });
        self.0.len() - 1
    }

    /// Makes two children of `parent` neighbours; `None` stands for either end.
    fn join(&mut self, parent: Id, previous: Option<Id>, next: Option<Id>) {
        match previous {
            Some(previous) => self.0[previous].next = next,
            None => self.0[parent].first_child = next,
        }
        match next {
            Some(next) => self.0[next].previous = previous,
            None => self.0[parent].last_child = previous,
        }
    }

    fn detach(&mut self, id: Id) {
        if let Some(parent) = self.0[id].parent.take() {
            self.join(parent, self.0[id].previous, self.0[id].next);
        }
    }

    fn insert(&mut self, parent: Id, next: Option<Id>, child: NodeOrText<Id>) {
        if let NodeOrText::AppendNode(id) = child {
            self.detach(id);
        }
        let previous = next.map_or(self.0[parent].last_child, |next| self.0[next].previous);
        let id = match (child, previous.map(|id| &mut self.0[id].content)) {
            (NodeOrText::AppendText(more), Some(Content::Text(text))) => {
                return text.push_tendril(&more);
            }
            (NodeOrText::AppendText(text), _) => self.add(None, Content::Text(text)),
            (NodeOrText::AppendNode(id), _) => id,
        };
        self.0[id].parent = Some(parent);
        self.0[id].depth = self.0[parent].depth + 1;
        self.join(parent, previous, Some(id));
        self.join(parent, Some(id), next);
    }
}

/// Builds a [`Tree`], and keeps the figures that limits apply to.
pub struct Builder {
    tree: RefCell<Tree>,
    depth: Cell<usize>,
    weight: Cell<usize>,
}

impl Default for Builder {
    fn default() -> Self {
        let mut tree = Tree(Vec::new());
        tree.add(None, Content::Document);
        Self { tree: RefCell::new(tree), depth: Cell::new(0), weight: Cell::new(0) }
    }
}

impl Builder {
    /// The depth of the deepest element that has a child.
    pub fn depth(&self) -> usize {
        self.depth.get()
    }

    /// Roughly the bytes that the elements take.
    pub fn weight(&self) -> usize {
        self.weight.get()
    }
}

impl TreeSink for Builder {
    type Handle = Id;
    type Output = Tree;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn get_document(&self) -> Id {
        DOCUMENT
    }

    fn elem_name<'a>(&'a self, id: &'a Id) -> Ref<'a, QualName> {
        Ref::map(self.tree.borrow(), |tree| &tree.0[*id].name)
    }

    fn create_element(
        &self,
        name: QualName,
        attributes: Vec<Attribute>,
        flags: ElementFlags,
    ) -> Id {
        let sizes =
            attributes.iter().map(|it| mem::size_of_val(it) + it.name.local.len() + it.value.len());
        self.weight.set(self.weight() + mem::size_of::<Node>() + sizes.sum::<usize>());
        let holds_html = flags.mathml_annotation_xml_integration_point;
        self.tree.borrow_mut().add(Some(name), Content::Element { attributes, holds_html })
    }

    fn create_comment(&self, text: StrTendril) -> Id {
        self.tree.borrow_mut().add(None, Content::Comment(text))
    }

    fn create_pi(&self, target: StrTendril, data: StrTendril) -> Id {
        self.create_comment(format!("?{target} {data}?").into())
    }

    fn append(&self, parent: &Id, child: NodeOrText<Id>) {
        let mut tree = self.tree.borrow_mut();
        self.depth.set(self.depth().max(tree.0[*parent].depth));
        tree.insert(*parent, None, child);
    }

    fn append_before_sibling(&self, sibling: &Id, child: NodeOrText<Id>) {
        let mut tree = self.tree.borrow_mut();
        if let Some(parent) = tree.0[*sibling].parent {
            tree.insert(parent, Some(*sibling), child);
        }
    }

    fn append_based_on_parent_node(&self, sibling: &Id, fallback: &Id, child: NodeOrText<Id>) {
        if self.tree.borrow().0[*sibling].parent.is_some() {
            self.append_before_sibling(sibling, child);
        } else {
            self.append(fallback, child);
        }
    }

    fn add_attrs_if_missing(&self, id: &Id, more: Vec<Attribute>) {
        if let Content::Element { attributes, .. } = &mut self.tree.borrow_mut().0[*id].content {
            let present: HashSet<_> = attributes.iter().map(|it| it.name.clone()).collect();
            attributes.extend(more.into_iter().filter(|it| !present.contains(&it.name)));
        }
    }

    fn remove_from_parent(&self, id: &Id) {
        self.tree.borrow_mut().detach(*id);
    }

    fn reparent_children(&self, from: &Id, to: &Id) {
        let mut tree = self.tree.borrow_mut();
        while let Some(child) = tree.0[*from].first_child {
            tree.insert(*to, None, NodeOrText::AppendNode(child));
        }
    }

    /// A template's contents stay its children, where a query can reach them.
    fn get_template_contents(&self, template: &Id) -> Id {
        *template
    }

    fn allow_declarative_shadow_roots(&self, _: &Id) -> bool {
        false
    }

    fn is_mathml_annotation_xml_integration_point(&self, id: &Id) -> bool {
        matches!(self.tree.borrow().0[*id].content, Content::Element { holds_html: true, .. })
    }

    fn same_node(&self, a: &Id, b: &Id) -> bool {
        a == b
    }

    // XML has no place for these.
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
}

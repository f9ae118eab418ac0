//! The public face of XPath.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::eval::Evaluator;
use super::eval::item::{Focus, ItemRef, NOT_NODES, Scope};
use super::plan::term::{Kind, Program, Term};
use super::plan::value::Owned;
use super::plan::{self, Bindings};
use super::syntax::{self, Expr};
use super::{explain, hints, pull};
use crate::dom::tree::outside_window;
use crate::dom::{Iter, Node, Nodes};
use crate::error::{Error, ErrorKind, Result};
use crate::format::catalog::Catalog;

/// A parsed expression, to evaluate any number of times, on any document, from any thread.
///
/// ```
/// let doc = pdom::Document::parse("<wiki><page><title>Ada</title><id>7</id></page></wiki>")?;
/// let id_of = pdom::XPath::new("page[title = $title]/id")?;
/// assert_eq!(id_of.variable("title", "Ada").number(doc.root())?, 7.0);
/// # Ok::<(), pdom::Error>(())
/// ```
#[derive(Clone)]
pub struct XPath {
    parsed: Arc<(String, Expr)>,
    bindings: Bindings,
    compiled: Arc<Mutex<Option<Compiled>>>,
}

/// The catalog that an expression last ran on, and its program for that.
type Compiled = (Weak<Catalog>, Arc<Program>);

/// The value of a variable: a string, a number or a boolean.
#[derive(Clone, Debug, PartialEq)]
pub struct Value(Owned);

macro_rules! values_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self(Owned::$variant(value.into()))
            }
        }
    )*};
}

values_from!(&str => String, String => String, &String => String, f64 => Number, i32 => Number, u32 => Number, bool => Boolean);

/// One item of an expression's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Item<'d> {
    /// A node.
    Node(Node<'d>),
    /// A string.
    String(String),
    /// A number.
    Number(f64),
    /// A boolean.
    Boolean(bool),
}

impl Item<'_> {
    /// What XPath's `string()` gives for this item.
    ///
    /// ```
    /// assert_eq!(pdom::Item::Number(1e3).text()?, "1000");
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn text(&self) -> Result<String> {
        match self {
            Self::Node(node) => node.text(),
            Self::String(text) => Ok(text.clone()),
            Self::Number(number) => Ok(crate::number::format(*number)),
            Self::Boolean(boolean) => Ok(boolean.to_string()),
        }
    }
}

impl XPath {
    /// Parses an expression in the default dialect.
    ///
    /// ```
    /// assert_eq!(pdom::XPath::new("page[").unwrap_err().kind(), pdom::ErrorKind::XPath);
    /// ```
    pub fn new(expression: &str) -> Result<Self> {
        Self::parse(expression, false)
    }

    /// Parses an expression as XPath 1.0 to the letter.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<a xmlns='urn:a'/>")?;
    /// assert!(!pdom::XPath::strict("/a")?.boolean(doc.root())?);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn strict(expression: &str) -> Result<Self> {
        Self::parse(expression, true)
    }

    fn parse(expression: &str, strict: bool) -> Result<Self> {
        let parsed = Arc::new((expression.into(), syntax::parse(expression, strict)?));
        Ok(Self {
            parsed,
            bindings: Bindings { strict, ..Bindings::default() },
            compiled: Arc::default(),
        })
    }

    fn rebound(&self, bind: impl FnOnce(&mut Bindings)) -> Self {
        let mut bindings = self.bindings.clone();
        bind(&mut bindings);
        Self { parsed: Arc::clone(&self.parsed), bindings, compiled: Arc::default() }
    }

    /// This expression with `$name` bound. The value is never read as XPath.
    #[must_use]
    pub fn variable(&self, name: &str, value: impl Into<Value>) -> Self {
        self.rebound(|bindings| drop(bindings.variables.insert(name.into(), value.into().0)))
    }

    /// This expression with a prefix bound to a namespace. The empty prefix is for bare element names.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<a xmlns='urn:a'/>")?;
    /// assert!(pdom::XPath::strict("/x:a")?.namespace("x", "urn:a").boolean(doc.root())?);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    #[must_use]
    pub fn namespace(&self, prefix: &str, uri: &str) -> Self {
        self.rebound(|bindings| drop(bindings.namespaces.insert(prefix.into(), uri.into())))
    }

    /// The expression as it was written.
    pub fn as_str(&self) -> &str {
        &self.parsed.0
    }

    /// The program for the documents of one catalog.
    fn program(&self, catalog: &Arc<Catalog>) -> Result<Arc<Program>> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, program)) =
            compiled.as_ref().filter(|(known, _)| known.as_ptr() == Arc::as_ptr(catalog))
        {
            return Ok(Arc::clone(program));
        }
        let program = Arc::new(self.compile(catalog)?);
        *compiled = Some((Arc::downgrade(catalog), Arc::clone(&program)));
        Ok(program)
    }

    /// The program for a context, unless that is a streamed record and the program would leave it.
    pub(crate) fn program_at(&self, context: Node<'_>) -> Result<Arc<Program>> {
        let program = self.program(&context.tree().catalog)?;
        let Some(record) = &context.document().record else { return Ok(program) };
        let (mut levels, mut line) = (0_u32, context);
        while record.contains(&line.id()) {
            (levels, line) =
                (levels + 1, line.parent()?.unwrap_or(context.document().document_node()));
        }
        let depth = levels.checked_sub(1);
        program.term.is_in_reach(depth).then_some(program).ok_or_else(outside_window)
    }

    /// A program of the caller's own.
    pub(crate) fn compile(&self, catalog: &Catalog) -> Result<Program> {
        plan::compile(&self.parsed.0, &self.parsed.1, &self.bindings, catalog)
    }

    /// The nodes that the expression selects from `context`, lazily and in its order.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<a><b/><b/></a>")?;
    /// assert_eq!(pdom::XPath::new("b")?.select(doc.root())?.count()?, 2);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn select<'d>(&self, context: Node<'d>) -> Result<Nodes<'d>> {
        let program = self.program_at(context)?;
        program.require_nodes()?;
        Ok(pull::results(program, context, |context, item| match item {
            Owned::Node(id) => Ok(context.at(id)),
            _ => Err(Error::new(ErrorKind::XPath, NOT_NODES)),
        }))
    }

    /// The items of the expression's value, lazily.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<a>x y</a>")?;
    /// let last = pdom::XPath::new("tokenize(.)")?.evaluate(doc.root())?.last().unwrap()?;
    /// assert_eq!(last, pdom::Item::String("y".into()));
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn evaluate<'d>(&self, context: Node<'d>) -> Result<Iter<'d, Item<'d>>> {
        Ok(pull::results(self.program_at(context)?, context, |context, item| {
            Ok(match item {
                Owned::Node(id) => Item::Node(context.at(id)),
                Owned::String(text) => Item::String(text),
                Owned::Number(number) => Item::Number(number),
                Owned::Boolean(boolean) => Item::Boolean(boolean),
            })
        }))
    }

    fn convert<T>(
        &self,
        context: Node<'_>,
        convert: impl FnOnce(&Evaluator<'_>, &Term, Focus<'_>) -> Result<T>,
    ) -> Result<T> {
        let program = self.program_at(context)?;
        context.with(|node| {
            convert(
                &Evaluator::new(context.tree()),
                &program.term,
                Focus::on(ItemRef::Node(node), &Scope::new(&program, node)),
            )
        })
    }

    /// The value as XPath's `string()` gives it.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<a b='c'/>")?;
    /// assert_eq!(pdom::XPath::new("@b")?.string(doc.root())?, "c");
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn string(&self, context: Node<'_>) -> Result<String> {
        self.convert(context, |evaluator, term, focus| Ok(evaluator.string(term, focus)?.into()))
    }

    /// The value as XPath's `number()` gives it.
    pub fn number(&self, context: Node<'_>) -> Result<f64> {
        self.convert(context, |evaluator, term, focus| evaluator.number(term, focus))
    }

    /// The value as XPath's `boolean()` gives it.
    pub fn boolean(&self, context: Node<'_>) -> Result<bool> {
        self.convert(context, |evaluator, term, focus| evaluator.boolean(term, focus))
    }

    /// Whether it looks up values that it finds as it goes, as `id()` and a join by key do. Only
    /// then does a [temporary store](crate::ImportOptions::open) gain by having a value index.
    ///
    /// ```
    /// assert!(pdom::XPath::new("//node[@id = current()/@ref]")?.joins()?);
    /// assert!(!pdom::XPath::new("//node[@id = 7]")?.joins()?);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn joins(&self) -> Result<bool> {
        Ok(self.compile(&Catalog::pending())?.term.joins())
    }

    /// Says how the expression would be evaluated from `context`, and with which index.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<a><b/></a>")?;
    /// assert!(pdom::XPath::new("b")?.explain(doc.root())?.starts_with("b: follow the links"));
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn explain(&self, context: Node<'_>) -> Result<String> {
        let program = self.program_at(context)?;
        context.with(|node| explain::explain(context.tree(), &program, node))
    }

    /// Sentences on why the value from `context` may be less than was meant: names that the
    /// document does not have there, and values met so far that could not be compared.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<page><title/></page>")?;
    /// let notes = pdom::XPath::new("titel")?.notes(doc.root())?;
    /// assert_eq!(notes, ["no `titel` under /page; did you mean `title`?"]);
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn notes(&self, context: Node<'_>) -> Result<Vec<String>> {
        let catalog = &context.tree().catalog;
        let program = self.program(catalog)?;
        let mut notes = hints::missing_names(
            &program,
            &catalog.paths,
            &[context.with(|node| Ok(node.path()))?].into_iter().collect(),
        );
        notes.extend(hints::missed_namespaces(&self.bindings, catalog));
        notes.extend(program.comparison_note());
        Ok(notes)
    }
}

impl Program {
    /// Refuses a program that cannot give nodes.
    pub(crate) fn require_nodes(&self) -> Result<()> {
        match self.term.kind {
            Kind::Node | Kind::Any => Ok(()),
            _ => Err(Error::xpath(&self.source, self.term.span.clone(), NOT_NODES)),
        }
    }

    pub(crate) fn comparison_note(&self) -> Option<String> {
        let note = "some values could not be compared, because one was a number and the other was not; \
 to compare dates with a year, put the year in quotes";
        self.incomparable.load(Relaxed).then(|| note.into())
    }
}

impl fmt::Debug for XPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("XPath").field(&self.as_str()).finish()
    }
}

impl<'d> Node<'d> {
    /// The nodes that an expression in the default dialect selects from here. [`XPath`] has more.
    ///
    /// ```
    /// let doc = pdom::Document::parse("<wiki><page><ns>0</ns><title>Ada</title></page></wiki>")?;
    /// for title in doc.root().select("page[ns=0]/title")? {
    ///     assert_eq!(title?.text()?, "Ada");
    /// }
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn select(self, expression: &str) -> Result<Nodes<'d>> {
        XPath::new(expression)?.select(self)
    }
}

//! Getting hold of pages: from this thread's last few, from the cache, or from the store.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};
use crate::format::catalog::Catalog;
use crate::format::id::{MAX_PAGES, NodeId, slot};
use crate::format::node::NodeRef;
use crate::format::page::{BEYOND, Page};
use crate::format::render::Layout;
use crate::format::{Extent, Log};
use crate::index::reader::Index;
use crate::store::cache::Cache;
use crate::store::directory::Directory;
use crate::store::engine::Reader;
use crate::store::log::LogReader;

/// A page that one thread holds. Cloning it touches no shared counter.
pub(crate) type Held = Rc<Arc<Page>>;

/// The root's page, a record's, the one it runs into, and one that it refers to.
const HELD_PAGES: usize = 4;

/// The latest first, each under its tree's serial number and its own.
type Hand = RefCell<[Option<((u64, u32), Held)>; HELD_PAGES]>;

thread_local! {
    static HELD: Hand = const { RefCell::new([const { None }; HELD_PAGES]) };
}

pub(crate) struct Tree {
    pub catalog: Arc<Catalog>,
    pub budget: Budget,
    /// The number of pages, which for a window is not in the catalog.
    pub pages: u32,
    serial: u64,
    backing: Backing,
    layouts: Cache<u32, Layout>,
}

enum Backing {
    Stored(Box<Stored>),
    Window(Window),
}

/// The pages in hand while streaming: those of some records, and of their ancestors' start tags.
#[derive(Clone)]
pub(crate) struct Window {
    pub pages: Arc<BTreeMap<u32, Kept>>,
    /// Shared by all the windows on one stream.
    pub cache: Arc<Cache<u32, Page>>,
}

/// Where a window's page is.
#[derive(Clone)]
pub(crate) struct Kept {
    pub log: Arc<dyn Log>,
    pub front: Extent,
    pub least_depth: u32,
    /// What `log` takes of memory.
    pub bytes_held: usize,
}

pub(crate) struct Stored {
    pub log: Arc<LogReader>,
    pub directory: Directory,
    cache: Cache<u32, Page>,
    index: OnceLock<Option<Index>>,
}

impl Tree {
    fn new(catalog: Arc<Catalog>, budget: Budget, pages: u32, backing: Backing) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = SERIAL.fetch_add(1, Relaxed);
        // Each thread is at a node's first page or its last.
        let layouts = Cache::new(budget.buffer()).keeping(budget.threads.saturating_mul(2));
        Self { catalog, budget, pages, serial, backing, layouts }
    }

    /// `cache_bytes` overrides the budget's share for the page cache.
    pub fn open(
        engine: Box<dyn Reader>,
        budget: Budget,
        cache_bytes: Option<usize>,
    ) -> Result<Self> {
        let log = Arc::new(LogReader { engine });
        let catalog = log.catalog()?;
        let pages = catalog.pages;
        if !(1..MAX_PAGES).contains(&pages) {
            return Err(Error::damaged("the catalog contradicts itself"));
        }
        let directory = Directory::new(log.clone(), catalog.directory, pages, budget.buffer() / 2);
        let cache = Cache::new(cache_bytes.unwrap_or(budget.cache()));
        let stored = Stored { log, directory, cache, index: OnceLock::new() };
        Ok(Self::new(Arc::new(catalog), budget, pages, Backing::Stored(Box::new(stored))))
    }

    pub fn window(catalog: Arc<Catalog>, budget: Budget, window: Window) -> Self {
        let count = window.pages.last_key_value().map_or(0, |(last, _)| last + 1);
        Self::new(catalog, budget, count, Backing::Window(window))
    }

    /// `None` for a window, which has no directory and no index.
    pub fn stored(&self) -> Option<&Stored> {
        match &self.backing {
            Backing::Stored(stored) => Some(stored),
            Backing::Window(_) => None,
        }
    }

    pub fn index(&self) -> Result<Option<&Index>> {
        let Some((stored, info)) = self.stored().zip(self.catalog.index.as_ref()) else {
            return Ok(None);
        };
        if let Some(index) = stored.index.get() {
            return Ok(index.as_ref());
        }
        let index = Index::open(stored.log.clone(), info)?;
        Ok(stored.index.get_or_init(|| index).as_ref())
    }

    #[inline]
    pub fn page(&self, number: u32) -> Result<Held> {
        let key = (self.serial, number);
        let latest = HELD.try_with(|held| match &held.borrow()[0] {
            Some((found, page)) if *found == key => Some(Rc::clone(page)),
            _ => None,
        });
        latest.ok().flatten().map_or_else(|| self.hold(number, Self::load), Ok)
    }

    /// Has this thread hold a [passing page](Self::passing_page), so that [`Self::page`] finds it.
    pub fn hold_in_passing(&self, number: u32) -> Result<()> {
        self.hold(number, Self::passing_page).map(drop)
    }

    #[inline(never)]
    fn hold(&self, number: u32, load: fn(&Self, u32) -> Result<Arc<Page>>) -> Result<Held> {
        let key = (self.serial, number);
        let load = || load(self, number).map(Rc::new);
        let holding = HELD.try_with(|held| {
            let mut held = held.borrow_mut();
            let found = held
                .iter()
                .position(|entry| entry.as_ref().is_some_and(|(found, _)| *found == key));
            held[..=found.unwrap_or(HELD_PAGES - 1)].rotate_right(1);
            let page = held[0]
                .take()
                .filter(|_| found.is_some())
                .map_or_else(load, |(_, page)| Ok(page))?;
            held[0] = Some((key, Rc::clone(&page)));
            Ok(page)
        });
        holding.unwrap_or_else(|_| load())
    }

    fn load(&self, number: u32) -> Result<Arc<Page>> {
        match &self.backing {
            Backing::Stored(stored) if number < self.pages => {
                stored.cache.get_or_load(number, || {
                    let page = self.read(stored, number)?;
                    let weight = page.weight;
                    Ok((page, weight))
                })
            }
            Backing::Stored(_) => Err(broken_link()),
            Backing::Window(window) => {
                let kept = window.pages.get(&number).ok_or_else(outside_window)?;
                window.cache.get_or_load(number, || {
                    let page = Page::read(number, kept.front, Arc::clone(&kept.log))?;
                    let weight = page.weight + kept.bytes_held;
                    Ok((page, weight))
                })
            }
        }
    }

    fn read(&self, stored: &Stored, number: u32) -> Result<Page> {
        let (leaf, child) = stored.directory.leaf_over(number)?;
        Page::read(number, leaf.branch.children[child].extent, stored.log.clone())
    }

    /// A page for one pass over many, which would only push others out of the cache.
    pub fn passing_page(&self, number: u32) -> Result<Arc<Page>> {
        match self.stored().filter(|_| number < self.pages) {
            Some(stored) => stored
                .cache
                .get(&number)
                .map_or_else(|| self.read(stored, number).map(Arc::new), Ok),
            None => self.load(number),
        }
    }

    pub fn layout(&self, page: &Page) -> Result<Arc<Layout>> {
        self.layouts.get_or_load(page.number, || {
            let layout = Layout::new(page)?;
            let weight = layout.weight();
            Ok((layout, weight))
        })
    }

    /// Calls `visit` with the node that `id` names.
    #[inline]
    pub fn with_node<T, E: From<Error>>(
        &self,
        id: NodeId,
        visit: impl FnOnce(NodeRef<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        visit(self.page(id.page())?.find(id).ok_or_else(broken_link)?)
    }

    /// The same, without a look-up if the node is in the page in hand.
    #[inline]
    pub fn with_near<T, E: From<Error>>(
        &self,
        near: &Page,
        id: NodeId,
        visit: impl FnOnce(NodeRef<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let held = (id.page() != near.number).then(|| self.page(id.page())).transpose()?;
        visit(held.as_ref().map_or(near, |held| held).find(id).ok_or_else(broken_link)?)
    }

    /// The last page with anything below `node`. It reads no page.
    pub fn last_page(&self, node: NodeRef<'_>) -> Result<u32> {
        let number = node.page.number;
        if node.is_local() {
            return Ok(number);
        } else if node.slot == slot::DOCUMENT {
            return Ok(self.pages - 1);
        }
        let depth = node.token().end & !BEYOND;
        match &self.backing {
            Backing::Stored(stored) => stored.directory.page_below_depth(number, depth),
            Backing::Window(window) => {
                let mut later =
                    window.pages.range(number + 1..).filter(|(_, page)| page.least_depth < depth);
                later.next().map(|(&number, _)| number).ok_or_else(outside_window)
            }
        }
    }

    /// The page and position of the token that ends `node`'s markup.
    #[inline]
    pub fn end_token(&self, node: NodeRef<'_>) -> Result<(u32, u32)> {
        let end = node.token().end;
        if end & BEYOND == 0 {
            return Ok((node.page.number, end));
        }
        let page = self.page(self.last_page(node)?)?;
        let level = page.frame.depth.checked_sub(end & !BEYOND);
        Ok((
            page.number,
            *level.and_then(|level| page.closers.get(level as usize)).ok_or_else(broken_link)?,
        ))
    }

    /// An id after `node` and all below it, and not after whatever follows.
    #[inline]
    pub fn end_of(&self, node: NodeRef<'_>) -> Result<NodeId> {
        Ok(match node.slot {
            slot::DOCUMENT => NodeId::END,
            slot::MARKUP => self.end_token(node).map(|(page, at)| NodeId::new(page, at + 1, 0))?,
            _ => node.id().next(),
        })
    }
}

impl Drop for Tree {
    /// Held pages keep the store's file open.
    fn drop(&mut self) {
        let release = |held: &Hand| {
            held.borrow_mut()
                .iter_mut()
                .for_each(|entry| drop(entry.take_if(|((serial, _), _)| *serial == self.serial)));
        };
        HELD.try_with(release).ok();
    }
}

pub(super) fn broken_link() -> Error {
    Error::damaged("a link leads to no node")
}

pub(crate) fn outside_window() -> Error {
    let message = "a streamed record can see only itself and its ancestors' names and attributes";
    Error::new(ErrorKind::Usage, message).with_remedy("import the XML to go anywhere in it")
}

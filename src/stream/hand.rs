//! The pages in hand: in memory while they are few, and in temporary files beyond that.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Batch, Selector};
use crate::budget::Budget;
use crate::dom::Document;
use crate::dom::tree::{Kept, Tree, Window};
use crate::error::Result;
use crate::format::id::NodeId;
use crate::format::{Extent, Log};
use crate::import::stitch::{Stitched, Stitcher};
use crate::spill;
use crate::store::cache::Cache;

/// A file goes when its last page does, so none may grow for ever.
const SPILL_FILE_BYTES: u64 = 256 << 20;

struct Spill(Mutex<File>);

impl Spill {
    fn lock(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Log for Spill {
    fn read(&self, extent: Extent) -> Result<Vec<u8>> {
        let (mut file, mut bytes) = (self.lock(), vec![0; extent.len as usize]);
        file.seek(SeekFrom::Start(extent.offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

pub(super) struct Hand {
    selector: Arc<Selector>,
    budget: Budget,
    window: Window,
    /// Of the window's pages, in memory.
    bytes_held: usize,
    /// The file being filled, and its length.
    spill: Option<(Arc<Spill>, u64)>,
    /// Records before this have been sent.
    sent: NodeId,
}

impl Hand {
    pub fn new(selector: Arc<Selector>, budget: Budget) -> Self {
        let window =
            Window { pages: Arc::default(), cache: Arc::new(Cache::new(budget.cache() / 2)) };
        Self { selector, budget, window, bytes_held: 0, spill: None, sent: NodeId::DOCUMENT }
    }

    /// The batch that a page completes, if any.
    pub fn add(&mut self, page: Stitched, stitcher: &Stitcher) -> Result<Option<Batch>> {
        let (number, kept) = (page.number, self.keep(page)?);
        Arc::make_mut(&mut self.window.pages).insert(number, kept);
        let tree =
            Tree::window(Arc::clone(&self.selector.catalog), self.budget, self.window.clone());
        let unsent = stitcher.open_elements().filter(|&open| open >= self.sent);
        let end =
            self.selector.first_pending(&tree, unsent)?.unwrap_or(NodeId::page_start(number + 1));
        let range = std::mem::replace(&mut self.sent, end)..end;
        if range.is_empty() {
            return Ok(None);
        }
        let ancestors: Vec<u32> = stitcher.open_elements().map(NodeId::page).collect();
        let is_needed =
            |page: u32| page == 0 || page >= end.page() || ancestors.binary_search(&page).is_ok();
        Arc::make_mut(&mut self.window.pages).retain(|&page, _| is_needed(page));
        self.bytes_held = self.window.pages.values().map(|kept| kept.bytes_held).sum();
        Ok(Some(Batch { document: Document::new(tree), range }))
    }

    fn keep(&mut self, page: Stitched) -> Result<Kept> {
        let (len, least_depth, bytes) =
            (page.front.len() as u32, page.least_depth, [page.front, page.rest].concat());
        if self.bytes_held + bytes.len() <= self.budget.buffer() {
            self.bytes_held += bytes.len();
            return Ok(Kept {
                front: Extent { offset: 0, len },
                least_depth,
                bytes_held: bytes.len(),
                log: Arc::new(bytes),
            });
        }
        let (file, offset) = match self.spill.take().filter(|(_, len)| *len < SPILL_FILE_BYTES) {
            Some(current) => current,
            None => (Arc::new(Spill(Mutex::new(spill::file()?))), 0),
        };
        let mut writer = file.lock();
        writer.seek(SeekFrom::Start(offset))?;
        writer.write_all(&bytes)?;
        drop(writer);
        self.spill = Some((Arc::clone(&file), offset + bytes.len() as u64));
        Ok(Kept { front: Extent { offset, len }, least_depth, bytes_held: 0, log: file })
    }
}

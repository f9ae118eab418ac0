//! Checking a whole store.
//!
//! Reading every page checks its checksums and its own structure. Its text is then imported again
//! in memory, which must give the links, summaries, paths and index entries that are stored.

use crate::dom::Document;
use crate::dom::tree::{Stored, Tree};
use crate::error::{Error, ErrorKind, Flow, Result, halted};
use crate::format::branch::Summary;
use crate::format::catalog::Catalog;
use crate::format::codec::{self, Effort};
use crate::format::record::Frame;
use crate::import::Progress;
use crate::import::draft::{Draft, Drafter};
use crate::import::stitch::{Stitched, Stitcher};
use crate::parallel;
use crate::store::directory::{Directory, Level};
use crate::xml::{InputStart, Piece};

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise())) }
}

/// Says which page an error is about.
fn in_page(number: u32, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Io | ErrorKind::Damaged => error.about(format!("page {number}")),
        _ => Error::damaged(format!("page {number} does not fit those before it")),
    }
}

/// A page as it is stored, and as a draft made from its text.
struct Reread {
    frame: Frame,
    draft: Draft,
    index_digest: u64,
}

impl Document {
    /// Checks every checksum, link, summary and index entry. An error says what is damaged.
    ///
    /// ```
    /// pdom::Document::parse("<a/>")?.verify(|progress| println!("{} bytes", progress.done))?;
    /// # Ok::<(), pdom::Error>(())
    /// ```
    pub fn verify(&self, mut progress: impl FnMut(Progress)) -> Result<()> {
        let tree = &*self.tree;
        let Some(stored) = tree.stored() else { return Ok(()) };
        let worker = || {
            let mut drafter = Drafter::new(Effort::None, true);
            move |number, emit: &mut dyn FnMut((u32, Reread)) -> Flow| {
                emit((
                    number,
                    reread(tree, number, &mut drafter).map_err(|error| in_page(number, error))?,
                ))
            }
        };
        let (mut stitcher, mut digest, total) =
            (Stitcher::new(false), 0_u64, Some(self.source_bytes()));
        let threads = tree.budget.threads.min(tree.pages as usize);
        halted(parallel::ordered(threads, (0..tree.pages).map(Ok), worker, |(number, page)| {
            let rebuilt = stitcher.stitch(page.draft).map_err(|error| in_page(number, error))?;
            check_page(stored, &page.frame, &rebuilt).map_err(|error| in_page(number, error))?;
            digest = digest.wrapping_add(page.index_digest);
            progress(Progress { done: rebuilt.source_start + page.frame.source_len, total });
            Ok(())
        }))?;
        check_catalog(&tree.catalog, &stitcher.finish())?;
        check_branches(&stored.directory, &stored.directory.top()?)?;
        if let Some(index) = tree.index()? {
            require(index.stored_digest()? == digest, || {
                "the value index does not match the pages".into()
            })?;
        }
        stored.log.engine.verify()
    }
}

fn reread(tree: &Tree, number: u32, drafter: &mut Drafter) -> Result<Reread> {
    let page = tree.passing_page(number)?;
    let (frame, text) = (page.frame.clone(), page.text()?);
    require(page.source_of(text.clone())?.len() as u64 == frame.source_len, || {
        "its length is wrong".into()
    })?;
    let mut piece = Piece::normalised(text, frame.source_len);
    piece.starts_input = (frame.source_start == 0)
        .then(|| InputStart { name: String::new(), encoding: encoding_rs::UTF_8 });
    piece.ends_input = number + 1 == tree.pages;
    let draft = drafter.draft(piece)?;
    let index_digest = tree.index()?.map_or(0, |index| index.page_digest(number, &draft.keys));
    Ok(Reread { frame, draft, index_digest })
}

fn check_page(stored: &Stored, frame: &Frame, rebuilt: &Stitched) -> Result<()> {
    require(rebuilt.fault.is_none(), || "it is not well-formed".into())?;
    require(*frame == codec::decode(&rebuilt.front)?.0, || {
        "its links to other pages are wrong".into()
    })?;
    let (leaf, child) = stored.directory.leaf_over(rebuilt.number)?;
    let entry = leaf.branch.children[child];
    let is_right = (entry.source_start, entry.least_depth)
        == (rebuilt.source_start, rebuilt.least_depth)
        && stored.directory.summary(&leaf.branch, child)? == rebuilt.summary;
    require(is_right, || "its summary is wrong".into())
}

fn check_catalog(stored: &Catalog, rebuilt: &Catalog) -> Result<()> {
    let totals =
        |catalog: &Catalog| (catalog.root, catalog.elements, catalog.nodes, catalog.source_bytes());
    require(totals(stored) == totals(rebuilt), || "the catalog's totals are wrong".into())?;
    require(stored.paths.iter().eq(rebuilt.paths.iter()), || "the path table is wrong".into())?;
    require(stored.bindings.known == rebuilt.bindings.known, || {
        "the table of namespaces is wrong".into()
    })
}

/// Each child of a branch must sum up the branch below it.
fn check_branches(directory: &Directory, level: &Level) -> Result<()> {
    for (child, entry) in level.branch.children.iter().enumerate().filter(|_| !level.is_leaf()) {
        let below = directory.below(level, child)?;
        let summaries =
            (0..below.branch.children.len()).map(|child| directory.summary(&below.branch, child));
        let sum: Summary = summaries
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flat_map(|summary| summary.0)
            .collect();
        let is_right = below.branch.as_child(entry.extent) == *entry
            && directory.summary(&level.branch, child)? == sum;
        require(is_right, || {
            format!("the directory is wrong about the pages from {}", level.pages_of(child).start)
        })?;
        check_branches(directory, &below)?;
    }
    Ok(())
}

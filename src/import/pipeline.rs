//! Inputs to pages, on every core.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::draft::{Draft, Drafter};
use super::options::{ImportOptions, Progress};
use super::stitch::{Stitched, Stitcher};
use crate::error::{Error, ErrorKind, Flow, Result, halted};
use crate::format::catalog::Catalog;
use crate::format::codec::Effort;
use crate::parallel;
use crate::source::{self, Input, SourceOptions};
use crate::xml::{Chunk, Chunks, XmlOptions};

/// Shows `consume` each page in order, and gives the catalog but for the directory and the index.
///
/// If `streaming`, pages have no bounds or keys, a page ends early where an input stalls, and while it does `consume` is shown
/// `None` now and then. If `consume` stops, the catalog is of the pages so far.
pub(crate) fn run(
    inputs: Vec<Input>,
    options: &ImportOptions,
    effort: Effort,
    streaming: bool,
    mut consume: impl FnMut(Option<Stitched>, &Stitcher) -> Flow,
) -> Result<Catalog> {
    if inputs.is_empty() {
        return Err(Error::new(ErrorKind::Usage, "there is no input"));
    }
    let (budget, encoding, total) =
        (options.budget()?, options.resolve_encoding()?, source::total_bytes(&inputs)?);
    let threads = if total.is_some_and(|total| total < options.page_bytes as u64 / 2) {
        1
    } else {
        budget.threads
    };
    let consumed = Arc::new(AtomicU64::new(0));
    let (member, html, memory) = (options.member.clone(), options.html, budget.decompression());
    let opened = source::open_all(
        inputs,
        SourceOptions { member, html, encoding, threads, memory, consumed: consumed.clone() },
    );
    let (strict, recover, dtd, page_bytes) =
        (options.strict, options.recover, options.dtd.clone(), options.page_bytes);
    let chunks = Chunks::new(
        opened,
        XmlOptions { strict, recover, encoding, dtd, page_bytes, eager: streaming },
    );

    let worker = || {
        let mut drafter = Drafter::new(effort, !streaming);
        move |chunk: Chunk, emit: &mut dyn FnMut(Option<Draft>) -> Flow| {
            let mut pieces = chunk.pieces().peekable();
            match pieces.peek() {
                Some(_) => pieces.try_for_each(|piece| emit(Some(drafter.draft(piece)?))),
                None => emit(None),
            }
        }
    };
    let mut stitcher = Stitcher::new(strict);
    halted(parallel::ordered(threads, chunks, worker, |draft| {
        let mut page = draft.map(|draft| stitcher.stitch(draft)).transpose()?;
        if let Some(observer) = &options.observer {
            observer.0(Progress { done: consumed.load(Relaxed), total });
        }
        let fault = page.as_mut().and_then(|page| page.fault.take());
        consume(page, &stitcher)?;
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    }))?;
    Ok(stitcher.finish())
}

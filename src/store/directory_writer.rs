//! Builds the directory bottom-up as pages arrive, holding one unfinished branch a level.

use super::log::LogWriter;
use crate::error::Result;
use crate::format::Extent;
use crate::format::branch::{Branch, Child, FANOUT, Summary, Tally, height};

#[derive(Default)]
pub(crate) struct DirectoryWriter {
    levels: Vec<Vec<(Child, Summary)>>,
}

impl DirectoryWriter {
    pub fn add_page(&mut self, page: Child, summary: Summary, log: &mut LogWriter) -> Result<()> {
        self.add(0, (page, summary), log)
    }

    /// A full branch is written only when the next child comes, so the top one is never empty.
    fn add(&mut self, level: usize, child: (Child, Summary), log: &mut LogWriter) -> Result<()> {
        if level == self.levels.len() {
            self.levels.push(Vec::new());
        } else if self.levels[level].len() == FANOUT {
            let full = self.write(level, log)?;
            self.add(level + 1, full, log)?;
        }
        self.levels[level].push(child);
        Ok(())
    }

    fn write(&mut self, level: usize, log: &mut LogWriter) -> Result<(Child, Summary)> {
        let (children, summaries): (Vec<_>, Vec<_>) = self.levels[level].drain(..).unzip();
        let mut entries = Vec::new();
        for (summary, child) in summaries.into_iter().zip(0..) {
            entries.extend(
                summary
                    .0
                    .into_iter()
                    .map(|(path, count, bounds)| (Tally { path, child, count }, bounds)),
            );
        }
        entries.sort_unstable_by_key(|(tally, _)| (tally.path, tally.child));
        let summary =
            entries.iter().map(|&(tally, bounds)| (tally.path, tally.count, bounds)).collect();
        let (tallies, bounds): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let branch = Branch { children, tallies, bounds: log.append_value(&bounds)? };
        Ok((branch.as_child(log.append_value(&branch)?), summary))
    }

    /// Writes the unfinished branches over `pages` pages, and gives the top one's place.
    pub fn finish(mut self, pages: u32, log: &mut LogWriter) -> Result<Extent> {
        let top = height(pages) as usize - 1;
        for level in 0..top {
            let branch = self.write(level, log)?;
            self.add(level + 1, branch, log)?;
        }
        Ok(self.write(top, log)?.0.extent)
    }
}

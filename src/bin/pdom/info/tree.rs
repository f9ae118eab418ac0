//! Drawing the tree of paths.

use std::cmp::Reverse;

use anstyle::Style;
use indicatif::HumanCount;
use pdom::PathSummary;
use unicode_width::UnicodeWidthStr;

use super::text::{ATTRIBUTE, BAR, FAINT, SAMPLE, STRONG, fit, paint};
use crate::size;

const BAR_CELLS: usize = 10;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const NAME_WIDTH: usize = 48;
const LEAST_SAMPLE_WIDTH: usize = 12;
const WIDTH_OFF_A_TERMINAL: usize = 120;

/// Deeper rows give their level as a number, so that lines do not grow without end.
const MOST_GUIDES: usize = 16;

enum Row<'a> {
    Path(&'a PathSummary),
    /// Stands for the paths that are left out below one parent.
    More {
        depth: usize,
        paths: usize,
        is_truncated: bool,
    },
}

impl Row<'_> {
    fn depth(&self) -> usize {
        match *self {
            Self::Path(path) => path.depth,
            Self::More { depth, .. } => depth,
        }
    }

    fn label(&self) -> (Style, String) {
        match *self {
            Self::Path(path) if path.repeats => (STRONG, fit(&path.step, NAME_WIDTH) + " *"),
            Self::Path(path) => {
                let style = if path.step.starts_with('@') { ATTRIBUTE } else { Style::new() };
                (style, fit(&path.step, NAME_WIDTH))
            }
            Self::More { paths: 0, .. } => (FAINT, "… more".into()),
            Self::More { paths, is_truncated, .. } => {
                let plus = if is_truncated { "+" } else { "" };
                (FAINT, format!("… {}{plus} more", HumanCount(paths as u64)))
            }
        }
    }
}

/// Draws the `most` largest of the paths down to `depth`.
pub fn draw(paths: &[PathSummary], depth: usize, most: usize) -> String {
    let rows = rows(paths, &choose(paths, depth, most));
    let cells: Vec<_> = guides(&rows).into_iter().zip(rows.iter().map(Row::label)).collect();
    let width_of = |(guide, (_, label)): &(String, (Style, String))| guide.width() + label.width();
    let name_width = cells.iter().map(width_of).fold("path".len(), usize::max);
    let largest_count = paths.iter().map(|path| path.count).max().unwrap_or(0);
    let count_width = HumanCount(largest_count).to_string().len().max("count".len());
    let roots = paths.iter().filter(|path| path.depth == 1);
    let total = roots.map(|path| path.bytes as f64).sum::<f64>().max(1.0);

    let heading = format!(
        "{:name_width$}  {:>count_width$}  {:>8}  {:>5} {:BAR_CELLS$}  ",
        "path", "count", "size", "share", ""
    );
    let screen = crate::terminal::width().unwrap_or(WIDTH_OFF_A_TERMINAL);
    let sample_width = screen.saturating_sub(heading.len()).max(LEAST_SAMPLE_WIDTH);

    let mut lines = vec![paint(FAINT, heading + "sample")];
    for (row, cell @ (guide, (style, label))) in rows.iter().zip(&cells) {
        let mut line = paint(FAINT, guide) + &paint(*style, label);
        if let Row::Path(path) = row {
            let (share, padding) = (path.bytes as f64 / total, name_width - width_of(cell));
            let (count, size) = (HumanCount(path.count).to_string(), size::bytes(path.bytes));
            line += &format!("{:padding$}  {count:>count_width$}  {size:>8}  ", "");
            line += &percent(share);
            line += &match (bar(share), &path.sample) {
                (bar, None) if bar.is_empty() => bar,
                (bar, None) => paint(BAR, format!(" {bar}")),
                (bar, Some(sample)) => {
                    paint(BAR, format!(" {bar:BAR_CELLS$}  "))
                        + &paint(SAMPLE, fit(sample, sample_width))
                }
            };
        }
        lines.push(line);
    }
    lines.extend(legend(&rows).map(|legend| paint(FAINT, legend)));
    lines.join("\n") + "\n"
}

/// Which paths to draw. A parent is never smaller than its child, so it is chosen first.
fn choose(paths: &[PathSummary], depth: usize, most: usize) -> Vec<bool> {
    let mut order: Vec<_> = (0..paths.len()).filter(|&at| paths[at].depth <= depth).collect();
    order.sort_by_key(|&at| Reverse(paths[at].bytes));
    let mut chosen = vec![false; paths.len()];
    order.into_iter().take(most).for_each(|at| chosen[at] = true);
    chosen
}

fn rows<'a>(paths: &'a [PathSummary], chosen: &[bool]) -> Vec<Row<'a>> {
    // For the document and each drawn ancestor, what is left out below it so far.
    let (mut rows, mut open) = (Vec::new(), vec![(0, false)]);
    let close_to = |depth: usize, open: &mut Vec<_>, rows: &mut Vec<_>| {
        while open.len() > depth
            && let Some((paths, is_truncated)) = open.pop()
        {
            if paths > 0 || is_truncated {
                rows.push(Row::More { depth: open.len() + 1, paths, is_truncated });
            }
        }
    };
    for (path, &is_chosen) in paths.iter().zip(chosen) {
        close_to(path.depth, &mut open, &mut rows);
        if is_chosen {
            rows.push(Row::Path(path));
            open.push((0, path.is_truncated));
        } else if let Some((paths, is_truncated)) = open.last_mut() {
            *paths += 1;
            *is_truncated |= path.is_truncated;
        }
    }
    close_to(0, &mut open, &mut rows);
    rows
}

/// The lines that lead to each row. Going up from the last, it is known which of them go on.
fn guides(rows: &[Row<'_>]) -> Vec<String> {
    let mut goes_on = Vec::new();
    let guide = |row: &Row<'_>| {
        goes_on.resize(row.depth(), false);
        let mut guide = String::new();
        if let [_root, above @ .., own] = &mut goes_on[..] {
            for &line in above.iter().take(MOST_GUIDES) {
                guide += if line { "│  " } else { "   " };
            }
            if above.len() > MOST_GUIDES {
                guide += &format!("{} ", row.depth());
            }
            guide += if std::mem::replace(own, true) { "├─ " } else { "└─ " };
        }
        guide
    };
    let mut guides: Vec<_> = rows.iter().rev().map(guide).collect();
    guides.reverse();
    guides
}

fn percent(share: f64) -> String {
    if share < 0.01 { paint(FAINT, "  <1%") } else { format!("{:4.0}%", share * 100.0) }
}

fn bar(share: f64) -> String {
    let eighths = (share.min(1.0) * (8 * BAR_CELLS) as f64).round() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

fn legend(rows: &[Row<'_>]) -> Option<String> {
    let repeats = rows.iter().any(|row| matches!(row, Row::Path(path) if path.repeats));
    let hides = rows.iter().any(|row| matches!(row, Row::More { paths: 1.., .. }));
    let keys = [(repeats, "* repeats within its parent"), (hides, "… --all shows the rest")];
    let keys: Vec<_> =
        keys.into_iter().filter_map(|(is_used, key)| is_used.then_some(key)).collect();
    (!keys.is_empty()).then(|| keys.join("    "))
}

//! Colours, and the document's text made fit for one line.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ATTRIBUTE: Style = AnsiColor::Yellow.on_default();
pub const BAR: Style = AnsiColor::Cyan.on_default();
pub const SAMPLE: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Red.on_default().bold();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// `text` with each run of whitespace as one space, and control characters escaped.
pub fn one_line(text: &str) -> String {
    terminal::escape(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The same, cut to `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let line = one_line(text);
    if line.width() <= width {
        return line;
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

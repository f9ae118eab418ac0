//! The lines above and below the tree.

use pdom::PathSummary;

use super::Subject;
use super::text::{FAINT, STRONG, WARNING, fit, one_line, paint};
use crate::size::{bytes, count};

/// Of inputs or namespaces.
const MOST_LISTED: usize = 6;

pub fn heading(subject: &Subject) -> String {
    format!(
        "{}  {} of XML, {}, {}\n",
        paint(STRONG, one_line(&subject.name)),
        bytes(subject.document.source_bytes()),
        count(subject.outline.elements, "element"),
        count(subject.outline.nodes, "node"),
    )
}

pub fn list(subject: &Subject, all: bool) -> String {
    let Subject { document, outline, .. } = subject;
    let some = |mut lines: Vec<String>| {
        if !all && lines.len() > MOST_LISTED {
            let more = lines.split_off(MOST_LISTED - 1).len();
            lines.push(paint(FAINT, format!("… {more} more")));
        }
        lines
    };
    let inputs = outline.inputs.iter().map(|input| {
        format!("{}: {}, {}", one_line(&input.name), one_line(&input.encoding), bytes(input.bytes))
    });
    let namespaces = outline.namespaces.iter().map(|(prefix, uri)| {
        let colon = if prefix.is_empty() { "" } else { ":" };
        fit(&format!("xmlns{colon}{prefix}=\"{uri}\""), 200)
    });
    let mut notes: Vec<_> = document.notes().iter().map(|note| one_line(note)).collect();
    if outline.is_truncated {
        notes.push("there are more paths than a store lists; queries still find them".into());
    }
    let complete = match document.is_complete() {
        true => "yes".into(),
        false => paint(WARNING, "no: the input was repaired, so data may be missing"),
    };
    let facts = [
        ("Records", records(&outline.paths).into_iter().collect()),
        (if outline.inputs.len() == 1 { "Input" } else { "Inputs" }, some(inputs.collect())),
        ("Namespaces", some(namespaces.collect())),
        ("Store", store(subject).into_iter().collect()),
        ("Complete", vec![complete]),
        ("Notes", notes),
    ];
    let mut text = String::new();
    for (mut label, lines) in facts {
        for line in lines {
            let label = paint(FAINT, format!("{:12}", std::mem::take(&mut label)));
            text.extend([&label, &line, "\n"]);
        }
    }
    text
}

/// The likeliest path to give `extract` or `split`: the largest of those that repeat.
fn records(paths: &[PathSummary]) -> Option<String> {
    let repeating = paths.iter().enumerate().filter(|(_, path)| path.repeats);
    let (at, records) = repeating.rev().max_by_key(|(_, path)| path.bytes)?;
    let mut steps = Vec::new();
    for path in paths[..=at].iter().rev() {
        if path.depth + steps.len() == records.depth {
            steps.push(&path.step[..]);
        }
    }
    steps.reverse();
    Some(format!(
        "probably {}: {} of {} on average",
        paint(STRONG, fit(&format!("/{}", steps.join("/")), 200)),
        count(records.count, "element"),
        bytes(records.bytes / records.count.max(1)),
    ))
}

fn store(subject: &Subject) -> Option<String> {
    let size = subject.store_bytes?;
    let share = 100.0 * size as f64 / subject.document.source_bytes().max(1) as f64;
    let share = if share < 100.0 { format!(" ({share:.0}% of the XML)") } else { String::new() };
    let index = match subject.outline.index_bytes {
        Some(index) => format!("a value index of {}", bytes(index)),
        None => "no value index".into(),
    };
    Some(format!("{}{share}, with {index}", bytes(size)))
}

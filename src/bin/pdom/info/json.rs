//! `info` for programs.

use std::io::{self, Write};

use pdom::PathSummary;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Subject;

#[derive(Serialize)]
struct Report<'a> {
    source: &'a str,
    complete: bool,
    elements: u64,
    nodes: u64,
    source_bytes: u64,
    store_bytes: Option<u64>,
    index_bytes: Option<u64>,
    inputs: Vec<Input<'a>>,
    namespaces: Vec<Value>,
    notes: &'a [String],
    paths_truncated: bool,
    paths: Paths<'a>,
}

#[derive(Serialize)]
struct Input<'a> {
    name: &'a str,
    encoding: &'a str,
    bytes: u64,
}

#[derive(Serialize)]
struct Path<'a> {
    path: String,
    count: u64,
    repeats: bool,
    bytes: u64,
    sample: Option<&'a str>,
}

/// The paths down to a depth, spelled out one at a time.
struct Paths<'a>(&'a [PathSummary], usize);

impl Serialize for Paths<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut steps = vec![""];
        serializer.collect_seq(self.0.iter().filter(|path| path.depth <= self.1).map(|path| {
            steps.truncate(path.depth);
            steps.push(&path.step);
            let &PathSummary { count, repeats, bytes, .. } = path;
            Path { path: steps.join("/"), count, repeats, bytes, sample: path.sample.as_deref() }
        }))
    }
}

pub fn write(subject: &Subject, depth: usize, mut out: impl Write) -> io::Result<()> {
    let Subject { name, document, outline, store_bytes } = subject;
    let inputs = outline.inputs.iter();
    let namespaces = outline.namespaces.iter();
    let report = Report {
        source: name,
        complete: document.is_complete(),
        elements: outline.elements,
        nodes: outline.nodes,
        source_bytes: document.source_bytes(),
        store_bytes: *store_bytes,
        index_bytes: outline.index_bytes,
        inputs: inputs
            .map(|input| Input { name: &input.name, encoding: &input.encoding, bytes: input.bytes })
            .collect(),
        namespaces: namespaces.map(|(prefix, uri)| json!({"prefix": prefix, "uri": uri})).collect(),
        notes: document.notes(),
        paths_truncated: outline.is_truncated || outline.paths.iter().any(|it| it.depth > depth),
        paths: Paths(&outline.paths, depth),
    };
    serde_json::to_writer_pretty(&mut out, &report)?;
    writeln!(out)
}

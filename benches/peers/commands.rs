//! How each tool does each task, with its best fair settings.

use crate::answer::Output;
use crate::measure::{Clock, Job};
use crate::quick;
use crate::suite::Task;
use crate::tools::{Installed, Tool};
use crate::workload::Workload;

const STORE: &str = "store.pdom";
const LXML_DRIVER: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/drivers/lxml_extract.py");

/// A query that any document can answer, whatever its names and namespaces.
const ONE_OFF: &str = "string(count(//*))";

/// The job by which `tool` does `task`, if it has a part in that comparison.
pub fn job(tool: Tool, found: &Installed, task: Task, on: &Workload, runs: u16) -> Option<Job> {
    let arguments = match tool {
        Tool::Pdom => pdom(task, on, &[]),
        Tool::TwoThreads => pdom(task, on, &["--threads", "2"]),
        Tool::OneThread => pdom(task, on, &["--threads", "1"]),
        Tool::Basex => basex(task, on, &found.version)?,
        Tool::Pugixml => pugixml(task, on, runs)?,
        Tool::Xmllint => xmllint(task, on)?,
        Tool::Lxml => extraction(LXML_DRIVER, task, on)?,
        Tool::QuickXml if task == Task::Import => owned(&[quick::FLAG, &on.file]),
        Tool::QuickXml => extraction(quick::FLAG, task, on)?,
    };
    let output = match task {
        Task::Query(_) | Task::QueryXml => Output::Items,
        Task::Extract | Task::ExtractXml => Output::Table,
        Task::Export if !tool.is_peer() => Output::Bytes,
        _ => Output::Ignored,
    };
    let clock = match tool {
        Tool::Pugixml => Clock::Own,
        _ if tool.is_peer() => Clock::RepeatedIfQuick,
        _ => Clock::Repeated,
    };
    let store = match (task, tool) {
        (Task::Import, Tool::Basex) => Some("basex/data"),
        (Task::Import, _) if !tool.is_peer() => Some(STORE),
        _ => None,
    };
    // Keeps BaseX's database in the workload's folder, away from the user's own.
    let home = ("JAVA_TOOL_OPTIONS", "-Dorg.basex.path=basex/");
    let environment = (tool == Tool::Basex).then_some(home);
    Some(Job { program: found.program.clone(), arguments, environment, output, clock, store })
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

fn pdom(task: Task, on: &Workload, options: &[&str]) -> Vec<String> {
    let records = &on.questions.records;
    let mut words = match task {
        Task::Import => owned(&["import", &on.file, "-o", STORE]),
        Task::Query(query) => owned(&["query", query, STORE, "--format", "text"]),
        Task::QueryXml => owned(&["query", ONE_OFF, &on.file]),
        Task::Export => owned(&["export", STORE]),
        Task::Records => owned(&["query", records, STORE]),
        Task::Extract | Task::ExtractXml => {
            let source = if task == Task::Extract { STORE } else { &on.file };
            let mut words = owned(&["extract", records, source, "--format", "csv", "--verbatim"]);
            for (at, field) in on.questions.fields.iter().enumerate() {
                words.extend(["-c".into(), format!("field{at}={field}")]);
            }
            words
        }
    };
    words.extend(owned(options));
    words
}

fn basex(task: Task, on: &Workload, version: &str) -> Option<Vec<String>> {
    let body = match task {
        Task::Import => {
            // Whitespace is data. Version 10 renamed the option that drops it.
            let is_old = version.split('.').next()?.parse::<u32>().ok()? < 10;
            let keep = if is_old { "SET CHOP false" } else { "SET STRIPWS false" };
            let create = format!("CREATE DB store {}", on.file);
            return Some(owned(&["-c", keep, "-c", "SET INTPARSE true", "-c", &create]));
        }
        Task::Query(query) => format!("({query}) ! string()"),
        Task::Extract => {
            let cell =
                |field| format!(r#"'"', replace(string-join({field}, '|'), '"', '""'), '"'"#);
            let (records, fields) = (&on.questions.records, &on.questions.fields);
            let cells: Vec<_> = fields.iter().map(cell).collect();
            format!("'{}', {records} ! concat({})", fields.join(","), cells.join(", ',', "))
        }
        _ => return None,
    };
    let declare = |(attribute, uri): &(String, String)| match attribute.split_once(':') {
        Some((_, prefix)) => format!("declare namespace {prefix} = \"{uri}\"; "),
        None => format!("declare default element namespace \"{uri}\"; "),
    };
    let prolog: String = on.namespaces.iter().map(declare).collect();
    Some(owned(&["-c", "OPEN store", "-q", &(prolog + &body)]))
}

fn pugixml(task: Task, on: &Workload, runs: u16) -> Option<Vec<String>> {
    match task {
        Task::Import => Some(owned(&[&on.file, "1"])),
        Task::Query(query) => Some(owned(&[&on.file, &runs.to_string(), query])),
        _ => None,
    }
}

fn xmllint(task: Task, on: &Workload) -> Option<Vec<String>> {
    let [mode, detail] = match task {
        Task::Import | Task::Export | Task::Records => ["--stream", "--noout"],
        Task::QueryXml => ["--xpath", ONE_OFF],
        _ => return None,
    };
    Some(owned(&[mode, detail, "--huge", "--loaddtd", "--nonet", &on.file]))
}

/// The streaming peers have no store, so the same run stands beside both of pdom's.
fn extraction(driver: &str, task: Task, on: &Workload) -> Option<Vec<String>> {
    let start = owned(&[driver, &on.file, &on.questions.records]);
    matches!(task, Task::Extract | Task::ExtractXml)
        .then(|| [start, on.questions.fields.clone()].concat())
}

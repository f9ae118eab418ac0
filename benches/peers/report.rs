//! The results as Markdown.

use std::{env, fs, thread};

use crate::measure::{Measurement, SLOW_SECONDS};
use crate::suite::{Comparison, Row, Section, Task};
use crate::tools::{Tool, Toolbox, ask};

pub fn markdown(rows: &[Row], toolbox: &Toolbox, runs: u16) -> String {
    let versions: Vec<_> = (toolbox.installed.iter())
        .filter(|(tool, _)| tool.is_peer() || **tool == Tool::Pdom)
        .map(|(tool, found)| format!("{} {}", tool.name(), found.version))
        .collect();
    let mut report = format!(
        "Machine: {}.\n\nVersions: {}.\n\n\
        A cell holds the median time of {runs} runs with a warm file cache, and the peak memory.\n\
        A peer that takes over {SLOW_SECONDS} s runs once. Times are for the whole process, but\n\
        pugixml's are for loading alone under Import, and elsewhere for evaluation alone on a\n\
        loaded tree. Under Import and Writing XML, xmllint and quick-xml only read the input.\n\
        A ratio is the peer's time over pdom's: above 1, pdom is faster.\n",
        machine(),
        versions.join(", "),
    );
    for comparison in Comparison::all(rows) {
        report += &format!("\n## {}\n\n{}", comparison.section.title(), times(&comparison));
        if comparison.section == Section::Import {
            report += &format!("\n## Store size\n\n{}", sizes(&comparison));
        }
    }
    report + "\n## Answers\n\n" + &agreement(rows)
}

fn times(comparison: &Comparison) -> String {
    let mut header = vec!["Input".into(), "Task".into(), comparison.subject.name().into()];
    let mut means = vec![String::new(), "Geometric mean".into(), String::new()];
    for &rival in &comparison.rivals {
        let mean = comparison.mean_ratio(rival).map(|mean| format!("**{}**", ratio(mean)));
        header.extend([rival.name().into(), "Ratio".into()]);
        means.extend([String::new(), mean.unwrap_or_default()]);
    }
    let lines = comparison.rows.iter().map(|row| {
        let mut line = vec![row.workload.name.clone(), label(row), cell(row, comparison.subject)];
        for &rival in &comparison.rivals {
            line.extend([cell(row, rival), row.ratio(rival).map(ratio).unwrap_or_default()]);
        }
        line
    });
    table(header, 2, lines.chain((!comparison.rivals.is_empty()).then_some(means)))
}

fn sizes(imports: &Comparison) -> String {
    let header = ["Input", "XML", "pdom", "Per input byte", "BaseX", "Per input byte"];
    let lines = imports.rows.iter().map(|row| {
        let input = row.workload.bytes;
        let describe = |size| [bytes(size), format!("{:.2}", size as f64 / input as f64)];
        let stores = [Tool::Pdom, Tool::Basex].map(|tool| {
            row.measured(tool).and_then(|made| made.store_bytes).map(describe).unwrap_or_default()
        });
        [vec![row.workload.name.clone(), bytes(input)], stores.concat()].concat()
    });
    table(header.map(Into::into).into(), 1, lines)
}

/// A table whose first `labels` columns are text, and the rest figures.
fn table(header: Vec<String>, labels: usize, body: impl Iterator<Item = Vec<String>>) -> String {
    let rule = (0..header.len()).map(|at| if at < labels { "---" } else { "--:" }.into()).collect();
    let line = |cells: Vec<String>| {
        let escaped: Vec<_> = cells.iter().map(|cell| cell.replace('|', r"\|")).collect();
        format!("| {} |\n", escaped.join(" | "))
    };
    [header, rule].into_iter().chain(body).map(line).collect()
}

fn agreement(rows: &[Row]) -> String {
    let compared = rows.iter().filter(|row| row.answers().len() > 1).count();
    let agreed = compared - rows.iter().filter(|row| row.is_disputed()).count();
    let mut problems = String::new();
    for row in rows {
        let place = format!("- {}, {}", row.workload.name, label(row));
        for (tool, result) in &row.results {
            if let Err(error) = result {
                problems += &format!("{place}: {} failed with {error}\n", tool.name());
            }
        }
        if row.is_disputed() {
            let said: Vec<_> = (row.answers().iter())
                .filter_map(|(who, answer)| Some(format!("{who} gives {:?}", answer.0.as_ref()?)))
                .collect();
            problems += &format!("{place}: {}\n", said.join(", "));
        }
    }
    let gap = if problems.is_empty() { "" } else { "\n" };
    format!("They agree in {agreed} of the {compared} rows with more than one.\n{gap}{problems}")
}

fn label(row: &Row) -> String {
    let questions = &row.workload.questions;
    match row.task {
        Task::Import => "import".into(),
        Task::Query(query) => format!("`{query}`"),
        Task::QueryXml => "count the elements".into(),
        Task::Extract | Task::ExtractXml => format!("`{}`", questions.fields.join("`, `")),
        Task::Export => "export".into(),
        Task::Records => format!("`{}`", questions.records),
    }
}

fn cell(row: &Row, tool: Tool) -> String {
    match row.result(tool) {
        Some(Ok(Measurement { seconds, peak_bytes, .. })) => {
            let (amount, unit) =
                if *seconds < 1.0 { (seconds * 1e3, "ms") } else { (*seconds, "s") };
            let memory = peak_bytes.map(|peak| format!(", {}", bytes(peak))).unwrap_or_default();
            format!("{} {unit}{memory}", rounded(amount))
        }
        Some(Err(_)) => "failed".into(),
        None => String::new(),
    }
}

pub fn ratio(value: f64) -> String {
    format!("{}x", rounded(value))
}

fn bytes(count: u64) -> String {
    let mut units = [(1e9, "GB"), (1e6, "MB")].into_iter();
    let (size, unit) = units.find(|(size, _)| count as f64 >= *size).unwrap_or((1e3, "KB"));
    format!("{} {unit}", rounded(count as f64 / size))
}

/// At least two significant digits.
fn rounded(value: f64) -> String {
    let decimals = (1.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

fn machine() -> String {
    let listed = |file: &str, key: &str| {
        let text = fs::read_to_string(file).ok()?;
        let (_, value) = text.lines().find(|line| line.starts_with(key))?.split_once(':')?;
        Some(value.trim().to_owned())
    };
    let processor = listed("/proc/cpuinfo", "model name")
        .or_else(|| ask("sysctl", &["-n", "machdep.cpu.brand_string"]));
    let cores = thread::available_parallelism().ok().map(|count| format!("{count} cores"));
    let memory = listed("/proc/meminfo", "MemTotal")
        .and_then(|total| total.trim_end_matches(" kB").parse::<u64>().ok())
        .map(|kibibytes| format!("{} of memory", bytes(kibibytes * 1024)));
    let system = Some(format!("{} on {}", env::consts::OS, env::consts::ARCH));
    [processor, cores, memory, system].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

//! What is compared, and the running of it.

use clap::ValueEnum;

use crate::answer::Answer;
use crate::cache::Cache;
use crate::measure::Measurement;
use crate::options::Options;
use crate::tools::{Tool, Toolbox};
use crate::workload::Workload;
use crate::{Result, commands};

/// The largest document that xmllint is asked to load: its tree can take twenty times as much.
const LOADABLE_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Task<'a> {
    Import,
    Query(&'a str),
    /// One query on the XML itself, with no store made beforehand.
    QueryXml,
    Extract,
    ExtractXml,
    Export,
    /// Every record, printed as XML.
    Records,
}

/// A table of the report.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Section {
    Import,
    Points,
    Scans,
    Extract,
    ExtractXml,
    Export,
    OneOff,
    Threads,
}

impl Section {
    pub fn title(self) -> &'static str {
        match self {
            Self::Import => "Import",
            Self::Points => "Point queries",
            Self::Scans => "Scans",
            Self::Extract => "Fields to CSV, from the store",
            Self::ExtractXml => "Fields to CSV, from the XML",
            Self::Export => "Writing XML",
            Self::OneOff => "One query on the XML",
            Self::Threads => "Two threads against one",
        }
    }

    fn tasks(self, on: &Workload) -> Vec<Task<'_>> {
        let has_records = !on.questions.records.is_empty();
        let scans = on.questions.scans.iter().map(|query| Task::Query(query));
        match self {
            Self::Import => vec![Task::Import],
            Self::Points => on.questions.points.iter().map(|query| Task::Query(query)).collect(),
            Self::Scans => scans.collect(),
            Self::Extract if has_records => vec![Task::Extract],
            Self::ExtractXml if has_records => vec![Task::ExtractXml],
            Self::Export if has_records => vec![Task::Export, Task::Records],
            Self::Export => vec![Task::Export],
            Self::OneOff if on.bytes <= LOADABLE_BYTES => vec![Task::QueryXml],
            Self::Threads => [Task::Import].into_iter().chain(scans).collect(),
            Self::Extract | Self::ExtractXml | Self::OneOff => vec![],
        }
    }

    /// The tool under test, then those that it is set against.
    fn tools(self) -> Vec<Tool> {
        match self {
            Self::Threads => vec![Tool::TwoThreads, Tool::OneThread],
            _ => [&[Tool::Pdom], Tool::value_variants()].concat(),
        }
    }
}

/// One task on one document, done by several tools.
pub struct Row<'a> {
    pub section: Section,
    pub workload: &'a Workload,
    pub task: Task<'a>,
    /// The tool under test comes first.
    pub results: Vec<(Tool, Result<Measurement>)>,
}

impl Row<'_> {
    pub fn result(&self, tool: Tool) -> Option<&Result<Measurement>> {
        self.results.iter().find(|(by, _)| *by == tool).map(|(_, result)| result)
    }

    pub fn measured(&self, tool: Tool) -> Option<&Measurement> {
        self.result(tool)?.as_ref().ok()
    }

    /// How many times longer `tool` took than the tool under test, if their answers agree.
    pub fn ratio(&self, tool: Tool) -> Option<f64> {
        let (ours, theirs) = (self.measured(self.results.first()?.0)?, self.measured(tool)?);
        (!ours.answer.contradicts(&theirs.answer)).then(|| theirs.seconds / ours.seconds)
    }

    /// Each answer given and who gave it. An export has the input itself to agree with.
    pub fn answers(&self) -> Vec<(&str, &Answer)> {
        let given = (self.results.iter())
            .filter_map(|(tool, result)| Some((tool.name(), &result.as_ref().ok()?.answer)));
        let input = (self.task == Task::Export).then_some(("the input", &self.workload.digest));
        given.chain(input).filter(|(_, answer)| answer.0.is_some()).collect()
    }

    pub fn is_disputed(&self) -> bool {
        self.answers().windows(2).any(|pair| pair[0].1.contradicts(pair[1].1))
    }

    pub fn is_faulty(&self) -> bool {
        self.is_disputed() || self.results.iter().any(|(by, got)| !by.is_peer() && got.is_err())
    }
}

pub fn run<'a>(workload: &'a Workload, toolbox: &Toolbox, options: &Options) -> Vec<Row<'a>> {
    let mut cache = Cache::open(workload, options.reuse);
    let mut attempt = |tool: Tool, task| {
        let found = toolbox.installed.get(&tool)?;
        let job = commands::job(tool, found, task, workload, options.runs)?;
        let measure = || job.measure(&workload.dir, options.runs, toolbox.gnu_time);
        let key = format!("{} {} {:?}", tool.name(), found.version, job.arguments);
        Some((tool, if tool.is_peer() { cache.get_or(key, measure) } else { measure() }))
    };
    let is_wanted = |section: &&Section| {
        **section == Section::Import || options.only.is_empty() || options.only.contains(section)
    };
    let mut rows = Vec::new();
    for &section in Section::value_variants().iter().filter(is_wanted) {
        eprintln!("{}: {}", workload.name, section.title());
        for task in section.tasks(workload) {
            let results = section.tools().into_iter().filter_map(|by| attempt(by, task)).collect();
            rows.push(Row { section, workload, task, results });
        }
    }
    rows
}

/// The rows of one section, over all documents.
pub struct Comparison<'a> {
    pub section: Section,
    pub rows: Vec<&'a Row<'a>>,
    pub subject: Tool,
    /// The other tools that took part.
    pub rivals: Vec<Tool>,
}

impl<'a> Comparison<'a> {
    pub fn all(rows: &'a [Row<'a>]) -> impl Iterator<Item = Self> {
        Section::value_variants().iter().filter_map(|&section| {
            let rows: Vec<_> = rows.iter().filter(|row| row.section == section).collect();
            let took_part = |tool: &Tool| rows.iter().any(|row| row.result(*tool).is_some());
            let mut tools = section.tools().into_iter().filter(took_part);
            let (subject, rivals) = (tools.next()?, tools.collect());
            Some(Self { section, rows, subject, rivals })
        })
    }

    /// The geometric mean of the ratios to `rival`.
    pub fn mean_ratio(&self, rival: Tool) -> Option<f64> {
        let logs: Vec<_> =
            self.rows.iter().filter_map(|row| row.ratio(rival)).map(f64::ln).collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }
}

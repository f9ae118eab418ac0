//! Runs pdom beside BaseX, pugixml, xmllint, lxml and quick-xml, and checks that they agree.
//!
//! `cargo bench --bench peers -- --help` lists the options.

mod answer;
mod cache;
mod chart;
mod commands;
#[path = "../generator/mod.rs"]
mod generator;
mod measure;
mod options;
#[path = "drivers/quick.rs"]
mod quick;
mod report;
mod suite;
mod tools;
mod workload;

use std::fs;
use std::process::ExitCode;

use clap::Parser;

use options::Options;
use tools::Toolbox;
use workload::Workload;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((flag, rest)) if flag == quick::FLAG => quick::main(rest),
        // `cargo test --all-targets` starts this program too, but without the flag.
        _ if !arguments.iter().any(|argument| argument == "--bench") => Ok(()),
        _ => compare(&Options::parse()),
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn compare(options: &Options) -> Result<()> {
    fs::create_dir_all(&options.dir)?;
    let toolbox = Toolbox::find(options)?;
    let workloads = Workload::prepare(options)?;
    let rows: Vec<_> = workloads.iter().flat_map(|on| suite::run(on, &toolbox, options)).collect();
    print!("{}", report::markdown(&rows, &toolbox, options.runs));
    if let Some(path) = &options.chart {
        fs::write(path, chart::svg(&rows))?;
    }
    if rows.iter().any(suite::Row::is_faulty) {
        return Err("pdom failed or answers differ; see the report's last section".into());
    }
    Ok(())
}

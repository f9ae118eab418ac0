//! Finds the programs and their versions.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::path::{self, Path};
use std::process::Command;

use clap::ValueEnum;

use crate::Result;
use crate::options::Options;

const PUGIXML_DRIVER: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/drivers/pugixml.cpp");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Tool {
    #[value(skip)]
    Pdom,
    #[value(skip)]
    TwoThreads,
    #[value(skip)]
    OneThread,
    Basex,
    Pugixml,
    Xmllint,
    Lxml,
    QuickXml,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pdom => "pdom",
            Self::TwoThreads => "two threads",
            Self::OneThread => "one thread",
            Self::Basex => "BaseX",
            Self::Pugixml => "pugixml",
            Self::Xmllint => "xmllint",
            Self::Lxml => "lxml",
            Self::QuickXml => "quick-xml",
        }
    }

    pub fn is_peer(self) -> bool {
        Self::value_variants().contains(&self)
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::Basex => "install it with `apt-get install basex` or `brew install basex`",
            Self::Pugixml => "install it with `apt-get install g++ libpugixml-dev`",
            Self::Xmllint => "install it with `apt-get install libxml2-utils`",
            Self::Lxml => "install it with `python3 -m pip install lxml`",
            _ => "run this with `cargo bench --bench peers`, or give --pdom a working path",
        }
    }

    fn locate(self, options: &Options) -> Option<Installed> {
        let (program, version) = match self {
            Self::Pdom | Self::TwoThreads | Self::OneThread => {
                (absolute(&options.pdom)?, ask(&options.pdom, &["--version"])?)
            }
            Self::Basex => {
                ("basex".into(), ask("basex", &["-q", "db:system()//version/string()"])?)
            }
            Self::Pugixml => {
                let program = absolute(&options.dir.join("pugixml"))?;
                ask("c++", &["-std=c++17", "-O3", PUGIXML_DRIVER, "-lpugixml", "-o", &program])?;
                let version = ask(&program, &[])?;
                (program, version)
            }
            Self::Xmllint => ("xmllint".into(), ask("xmllint", &["--version"])?),
            Self::Lxml => {
                // The interpreter itself, since a version manager's shim takes long to start.
                let python = ask("python3", &["-c", "import sys; print(sys.executable)"])?;
                let version = ask(&python, &["-c", "import lxml.etree as e; print(e.__version__)"]);
                (python, version?)
            }
            Self::QuickXml => {
                let lock = include_str!("../../Cargo.lock");
                let version = lock.split_once("name = \"quick-xml\"")?.1.split('"').nth(1)?;
                (absolute(&env::current_exe().ok()?)?, version.into())
            }
        };
        Some(Installed { program, version: version.rsplit(' ').next()?.into() })
    }
}

pub struct Installed {
    pub program: String,
    pub version: String,
}

pub struct Toolbox {
    pub installed: BTreeMap<Tool, Installed>,
    /// GNU time, which reports peak memory.
    pub gnu_time: Option<&'static str>,
}

impl Toolbox {
    pub fn find(options: &Options) -> Result<Self> {
        let peers = options.peers.as_deref().unwrap_or(Tool::value_variants());
        let mut installed = BTreeMap::new();
        for &tool in [Tool::Pdom, Tool::TwoThreads, Tool::OneThread].iter().chain(peers) {
            let (name, remedy) = (tool.name(), tool.remedy());
            match tool.locate(options) {
                Some(found) => _ = installed.insert(tool, found),
                None if tool.is_peer() => eprintln!("skipping {name}: {remedy}"),
                None => return Err(format!("{name} does not start: {remedy}").into()),
            }
        }
        let is_gnu = |time: &&str| ask(time, &["--version"]).is_some_and(|v| v.contains("GNU"));
        let gnu_time = ["time", "gtime"].into_iter().find(is_gnu);
        if gnu_time.is_none() {
            eprintln!("skipping memory: install GNU time with `apt-get install time`");
        }
        Ok(Self { installed, gnu_time })
    }
}

/// Jobs run in another folder, so a program's path must not be relative.
fn absolute(program: &Path) -> Option<String> {
    Some(path::absolute(program).ok()?.to_str()?.into())
}

/// The first line that a program prints, if it succeeds.
pub fn ask(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    let printed = if output.stdout.is_empty() { &output.stderr } else { &output.stdout };
    let line = String::from_utf8_lossy(printed).lines().next().unwrap_or_default().into();
    output.status.success().then_some(line)
}

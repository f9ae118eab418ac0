//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::generator::{SHAPES, Shape};
use crate::suite::Section;
use crate::tools::Tool;

/// Runs pdom beside its peers, checks that the answers agree, and prints Markdown tables.
#[derive(clap::Parser)]
#[command(bin_name = "cargo bench --bench peers --")]
#[command(after_help = "Example: cargo bench --bench peers -- --size 1000 --chart ratios.svg")]
pub struct Options {
    /// Megabytes in each generated document; 0.01 is 10 KB
    #[arg(long, value_name = "MB", default_value_t = 20.0)]
    pub size: f64,

    /// The documents to generate [default: all]
    #[arg(long, value_delimiter = ',', value_parser = shape())]
    pub shape: Vec<Shape>,

    /// Gives other documents of the same shapes
    #[arg(long, default_value_t = 1)]
    pub seed: u64,

    /// An uncompressed XML file to use in place of generated ones
    #[arg(long, conflicts_with_all = ["size", "shape", "seed"])]
    pub file: Option<PathBuf>,

    /// Queries for --file, one a line; `point ` before one marks a look-up, `#` a comment
    #[arg(long, value_name = "FILE", requires = "file")]
    pub queries: Option<PathBuf>,

    /// The records of --file, as names from the root: /mediawiki/page
    #[arg(long, value_name = "PATH", requires_all = ["file", "fields"], value_parser = plain_path)]
    pub records: Option<String>,

    /// The fields to extract, as names from a record: title,revision/id,@key
    #[arg(long, value_delimiter = ',', requires = "records", value_parser = plain_path)]
    pub fields: Vec<String>,

    /// Timed runs of each command, after one that warms the caches
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    pub runs: u16,

    /// The peers to run; none if the list is empty [default: all]
    #[arg(long, value_delimiter = ',', num_args = 0..)]
    pub peers: Option<Vec<Tool>>,

    /// What to measure besides the import, which makes the stores [default: all]
    #[arg(long, value_delimiter = ',')]
    pub only: Vec<Section>,

    /// Time only pdom, where a peer has a result on the same input from an earlier run
    #[arg(long)]
    pub reuse: bool,

    /// Draw the mean ratios in this file
    #[arg(long, value_name = "FILE.svg")]
    pub chart: Option<PathBuf>,

    /// The pdom to run
    #[arg(long, value_name = "PATH", default_value = option_env!("CARGO_BIN_EXE_pdom"))]
    pub pdom: PathBuf,

    /// Where documents, stores and results are kept
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/peers"))]
    pub dir: PathBuf,

    /// Passed by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn shape() -> impl TypedValueParser<Value = Shape> {
    PossibleValuesParser::new(SHAPES.map(|shape| shape.name))
        .try_map(|name| SHAPES.into_iter().find(|shape| shape.name == name).ok_or("no such shape"))
}

/// The streaming peers have no XPath, so they follow only names.
fn plain_path(path: &str) -> Result<String, &'static str> {
    if path.contains(['[', '(', '|']) || path.contains("//") || path.starts_with('.') {
        return Err("only names, `*`, `/` and a last `@name` can be used here");
    }
    Ok(path.into())
}

//! A document, its questions, and the folder for what is made from it.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{self, Path, PathBuf};

use quick_xml::events::Event;

use crate::answer::{Answer, Output};
use crate::generator::{Questions, SHAPES, Shape};
use crate::options::Options;
use crate::{Result, quick};

pub struct Workload {
    pub name: String,
    pub file: String,
    pub bytes: u64,
    /// What a faithful copy of the file hashes to.
    pub digest: Answer,
    /// The root's namespace declarations, as pairs of attribute and URI.
    pub namespaces: Vec<(String, String)>,
    pub questions: Questions,
    pub dir: PathBuf,
}

impl Workload {
    pub fn prepare(options: &Options) -> Result<Vec<Self>> {
        if let Some(file) = &options.file {
            let named = |error| format!("{}: {error}", file.display());
            return Ok(vec![Self::given(file, options, questions(options)?).map_err(named)?]);
        }
        let shapes = if options.shape.is_empty() { &SHAPES[..] } else { &options.shape };
        shapes.iter().map(|shape| Self::generated(shape, options)).collect()
    }

    fn generated(shape: &Shape, options: &Options) -> Result<Self> {
        let file = options.dir.join(format!("{}-{}MB.xml", shape.name, options.size));
        eprintln!("writing {}", file.display());
        let out = BufWriter::new(File::create(&file)?);
        let questions = shape.generate((options.size * 1e6) as u64, options.seed, out)?;
        Ok(Self { name: shape.name.into(), ..Self::given(&file, options, questions)? })
    }

    fn given(file: &Path, options: &Options, questions: Questions) -> Result<Self> {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let dir = options.dir.join(format!("{name}.stores"));
        fs::create_dir_all(&dir)?;
        Ok(Self {
            bytes: file.metadata()?.len(),
            digest: Answer::read(Output::Bytes, File::open(file)?)?,
            namespaces: namespaces(file)?,
            file: path::absolute(file)?.to_string_lossy().into_owned(),
            name,
            questions,
            dir,
        })
    }
}

fn questions(options: &Options) -> Result<Questions> {
    let read = |path: &PathBuf| {
        fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))
    };
    let list = options.queries.as_ref().map(read).transpose()?.unwrap_or_default();
    let (mut points, mut scans) = (Vec::new(), Vec::new());
    for line in list.trim_start_matches('\u{feff}').lines().map(str::trim) {
        match line.strip_prefix("point ") {
            Some(query) => points.push(query.into()),
            None if line.is_empty() || line.starts_with('#') => {}
            None => scans.push(line.into()),
        }
    }
    let records = options.records.clone().unwrap_or_default();
    Ok(Questions { points, scans, records, fields: options.fields.clone() })
}

fn namespaces(file: &Path) -> Result<Vec<(String, String)>> {
    let mut declared = Vec::new();
    quick::read(file, |event| {
        let (Event::Start(root) | Event::Empty(root)) = event else { return Ok(true) };
        for attribute in root.attributes() {
            let attribute = attribute?;
            if attribute.key.as_namespace_binding().is_some() {
                declared.push((attribute.key.into_inner().into(), attribute.value.into_owned()));
            }
        }
        Ok(false)
    })?;
    Ok(declared)
}

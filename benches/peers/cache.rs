//! The peers' results on one document, kept between runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use crate::Result;
use crate::answer::Answer;
use crate::measure::Measurement;
use crate::workload::Workload;

type Results = BTreeMap<String, Measurement>;

pub struct Cache {
    file: PathBuf,
    digest: Answer,
    results: Results,
    /// The keys whose results may stand in for a run.
    usable: BTreeSet<String>,
}

impl Cache {
    pub fn open(workload: &Workload, reuse: bool) -> Self {
        let (file, digest) = (workload.dir.join("results.json"), workload.digest.clone());
        let saved = fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let current = saved.filter(|(of, _): &(Answer, Results)| *of == digest);
        let results = current.map(|(_, results)| results).unwrap_or_default();
        let usable = results.keys().filter(|_| reuse).cloned().collect();
        Self { file, digest, results, usable }
    }

    pub fn get_or(
        &mut self,
        key: String,
        measure: impl FnOnce() -> Result<Measurement>,
    ) -> Result<Measurement> {
        if !self.usable.contains(&key) {
            self.results.insert(key.clone(), measure()?);
            self.usable.insert(key.clone());
            fs::write(&self.file, serde_json::to_vec_pretty(&(&self.digest, &self.results))?)?;
        }
        Ok(self.results[&key].clone())
    }
}

//! Criterion benchmarks of the library, beside quick-xml doing the same from the file.
//!
//! `PDOM_BENCH_MB` sets the size of the generated documents. `PDOM_BENCH_FILE=FILE,RECORD,FIELD`
//! takes a file of your own instead, with the names of its records and of one of their children.

pub mod generator;

use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, hint};

use criterion::{Criterion, SamplingMode, Throughput};
use pdom::{Document, ImportOptions, Node, OpenOptions, XPath};
use quick_xml::events::Event;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const RANDOM_READS: usize = 5000;

struct Subject {
    name: String,
    xml: PathBuf,
    record: String,
    /// A child of the record, or `@` and one of its attributes.
    field: String,
    queries: Vec<String>,
}

fn subjects(folder: &Path) -> Result<Vec<Subject>> {
    if let Ok(given) = env::var("PDOM_BENCH_FILE") {
        let [field, record, xml] = given.rsplitn(3, ',').collect::<Vec<_>>()[..] else {
            return Err("PDOM_BENCH_FILE takes FILE,RECORD,FIELD".into());
        };
        let name = Path::new(xml).file_stem().unwrap_or_default().to_string_lossy().into();
        return Ok(vec![Subject {
            name,
            xml: xml.into(),
            record: record.into(),
            field: field.into(),
            queries: Vec::new(),
        }]);
    }
    let megabytes: f64 = env::var("PDOM_BENCH_MB").map_or(Ok(20.0), |size| size.parse())?;
    let generate = |shape: &generator::Shape| {
        let xml = folder.join(format!("{}.xml", shape.name));
        let questions =
            shape.generate((megabytes * 1e6) as u64, 1, BufWriter::new(File::create(&xml)?))?;
        let record = questions.records.rsplit('/').next().unwrap_or_default().into();
        let field =
            questions.fields.into_iter().find(|field| !field.contains('/')).unwrap_or_default();
        let queries = [questions.points, questions.scans]
            .into_iter()
            .filter_map(|queries| queries.into_iter().next());
        Ok(Subject { name: shape.name.into(), xml, record, field, queries: queries.collect() })
    };
    generator::SHAPES.iter().map(generate).collect()
}

impl Subject {
    fn field_of(&self, record: Node<'_>) -> Result<usize> {
        let value = match self.field.strip_prefix('@') {
            Some(attribute) => record.attribute(attribute)?,
            None => record.child_text(&self.field)?,
        };
        Ok(usize::from(hint::black_box(value).is_some()))
    }

    fn fields(&self, doc: &Document) -> Result<usize> {
        doc.root().children(&self.record).map(|record| self.field_of(record?)).sum()
    }

    fn streamed_fields(&self) -> Result<usize> {
        let expression = XPath::new(&format!("/*/{}", self.record))?;
        let (mut records, mut found) = (ImportOptions::new().records([&self.xml], &expression)?, 0);
        while let Some(record) = records.next_record()? {
            found += self.field_of(record)?;
        }
        Ok(found)
    }

    fn random_fields(&self, doc: &Document, records: usize) -> Result<usize> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut read = |_| {
            self.field_of(
                doc.root()
                    .children(&self.record)
                    .nth(random.usize(..records))
                    .ok_or("no record")??,
            )
        };
        (0..RANDOM_READS).map(&mut read).sum()
    }

    /// Shows `visit` every event of the file, and its depth.
    fn events(&self, mut visit: impl FnMut(&Event<'_>, usize) -> Result<()>) -> Result<()> {
        let mut reader = quick_xml::Reader::from_reader(BufReader::with_capacity(
            1 << 16,
            File::open(&self.xml)?,
        ));
        let (mut buffer, mut depth) = (Vec::new(), 0);
        loop {
            buffer.clear();
            let event = reader.read_event_into(&mut buffer)?;
            depth -= usize::from(matches!(event, Event::End(_)));
            visit(&event, depth)?;
            match event {
                Event::Start(_) => depth += 1,
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn quick_xml_fields(&self) -> Result<usize> {
        let (mut found, mut is_wanted, mut text) = (0, false, None::<String>);
        self.events(|event, depth| {
            match (event, depth, &mut text) {
                (Event::Start(tag) | Event::Empty(tag), 1, _) => {
                    is_wanted = self.record == "*" || tag.name().as_ref() == self.record;
                    if let Some(name) = self.field.strip_prefix('@').filter(|_| is_wanted) {
                        found += usize::from(
                            hint::black_box(
                                tag.try_get_attribute(name)?.map(|a| a.value.into_owned()),
                            )
                            .is_some(),
                        );
                    }
                }
                (Event::Start(tag), 2, _) if is_wanted && tag.name().as_ref() == self.field => {
                    text = Some(String::new())
                }
                (Event::Text(piece), _, Some(text)) => text.push_str(piece),
                (Event::End(_), 2, Some(_)) => {
                    (found, is_wanted) =
                        (found + usize::from(hint::black_box(text.take()).is_some()), false)
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(found)
    }
}

/// Counts the nodes below the document by `first_child` and `next_sibling`.
fn visit_every_node(doc: &Document) -> Result<usize> {
    let (mut count, mut above, mut next) = (0, Vec::new(), doc.document_node().first_child()?);
    loop {
        next = match next {
            Some(node) => {
                count += 1;
                above.push(node);
                node.first_child()?
            }
            None => match above.pop() {
                Some(done) => done.next_sibling()?,
                None => return Ok(count),
            },
        };
    }
}

fn measure(criterion: &mut Criterion, subject: &Subject, store: &Path) -> Result<()> {
    let import =
        || Ok(ImportOptions::new().overwrite(true).import([&subject.xml], store)?.nodes as usize);
    import()?;
    let (doc, alone) =
        (Document::open(store)?, OpenOptions::new().threads(1).cache(16 << 20).open(store)?);
    let records = doc.root().children(&subject.record).count()?;
    if subject.fields(&doc)? != subject.quick_xml_fields()? {
        return Err("pdom and quick-xml find different fields".into());
    }
    let mut group = criterion.benchmark_group(&subject.name);
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::BytesDecimal(doc.source_bytes()));
    let mut bench = |name: &str, work: &dyn Fn() -> Result<usize>| {
        group
            .bench_function(name, |bencher| bencher.iter(|| work().expect("the benchmark failed")));
    };
    bench("import", &import);
    bench("open", &|| Ok(Document::open(store)?.source_bytes() as usize));
    bench("export", &|| Ok(doc.export(io::sink()).map(|()| 0)?));
    bench("field of every record", &|| subject.fields(&doc));
    bench("field of every record, streamed", &|| subject.streamed_fields());
    bench("field of every record, quick-xml", &|| subject.quick_xml_fields());
    bench("every node", &|| visit_every_node(&doc));
    bench("every event, quick-xml", &|| subject.events(|_, _| Ok(())).map(|()| 0));
    bench("random records", &|| subject.random_fields(&alone, records));
    bench("select every record", &|| Ok(doc.root().select(&subject.record)?.count()?));
    for query in &subject.queries {
        bench(query, &|| Ok(XPath::new(query)?.string(doc.root())?.len()));
    }
    group.finish();
    Ok(())
}

fn main() -> Result<()> {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300));
    let mut criterion = quick.measurement_time(Duration::from_secs(1)).configure_from_args();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    for subject in subjects(folder.path())? {
        measure(&mut criterion, &subject, &folder.path().join("store.pdom"))?;
    }
    criterion.final_summary();
    Ok(())
}

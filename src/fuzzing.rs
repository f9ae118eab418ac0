//! What the targets in `tests/fuzz` do with an input. A panic is a finding.

use std::io::{self, Cursor};
use std::ops::Range;
use std::sync::LazyLock;

use crate::dom::tree::Tree;
use crate::error::{Halt, halted};
use crate::format::codec::Effort;
use crate::store::engine::{self, Finished, Reader};
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;
use crate::{Document, Error, ImportOptions, Input, Node, NodeKind, Result, XPath};

const MOST_ITEMS: usize = 500;

const SAMPLE: &str = "<?xml version='1.0'?>\r
<!DOCTYPE r [<!ATTLIST a id ID #IMPLIED k CDATA 'x'><!ENTITY e 'one <i>two</i>'>]>
<!--top--><r xmlns:p='urn:p' xml:lang='en'>
<a id='a1' n='1'><t>Ada</t><v>1</v><d>2001-01-15</d></a>
<a id='a2' n='2' k='y'><t>Bob &amp; Co</t><v>2.50</v><v>-3</v><d>2004-02-29T12:00:00Z</d></a>
<a id=\"a3\"  n = '03' ><t>Zo\u{eb}</t><v> 7 </v><d>2010-10-10</d><b ref='a1 a4'/></a>
<a id='a4' n='4'><t/><v>1e2</v><a n='5'><t>Ada</t><v>NaN</v><a><v>0</v></a></a></a>
<m>x <b>1</b>0<!--c--> &e;<![CDATA[<&>]]>&#233;<?pi data?>\r\n<b><i>A</i>da</b></m>
<p:a p:n='1' xml:lang='de-AT'><p:t>Ada</p:t><v>-0</v></p:a>
<s xmlns='urn:s'><a n='x'><t>a long text, which is cut where a small page ends</t></a><v xmlns=''>1</v></s>
<l><n>1</n><n>2</n><n>2</n><n>3</n><n>5</n><n>8</n><n>13</n><n>21</n></l>
</r><?end?>";

fn input(xml: &[u8]) -> Input {
    Input::reader("input", Cursor::new(xml.to_vec()))
}

/// Two bytes of settings, then a document.
pub fn document(input: &[u8]) {
    // Containers start with other bytes, and do not export as they were given.
    if let [size, flags, xml @ ..] = input
        && let [b'<' | b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xfe | 0xff | 0, ..] = xml
    {
        compare_page_sizes(*size, *flags, xml);
    }
}

/// Two bytes of settings, an internal subset, then `~` and the root's content.
pub fn dtd(input: &[u8]) {
    let [size, flags, rest @ ..] = input else { return };
    let mut parts = rest.splitn(2, |&byte| byte == b'~');
    let (subset, content) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let xml = [b"<!DOCTYPE r [", subset, b"]><r>", content, b"</r>"].concat();
    compare_page_sizes(*size, *flags, &xml);
}

fn compare_page_sizes(size: u8, flags: u8, xml: &[u8]) {
    let options = ImportOptions::new().threads(1).index(false);
    let chosen = options.clone().strict(flags & 1 != 0).recover(flags & 2 != 0);
    let paged = chosen.clone().page_bytes(16 + usize::from(size % 64)).open([input(xml)]);
    let (paged, whole) = match (paged, chosen.open([input(xml)])) {
        (Ok(paged), Ok(whole)) => (paged, whole),
        (Err(_), Err(_)) => return,
        verdicts => panic!("the verdict depends on the page size: {verdicts:?}"),
    };
    assert_eq!(paged.is_complete(), whole.is_complete());
    for doc in [&paged, &whole] {
        let mut exported = Vec::new();
        doc.export(&mut exported).unwrap();
        assert!(exported == xml || !doc.is_complete(), "exported {}", exported.escape_ascii());
    }
    let (found, expected) = (describe(&paged).unwrap(), describe(&whole).unwrap());
    // A legacy encoding has more than one right repair: a `?` for each run of invalid bytes that a
    // page sees, and a shift where a page ends.
    let is_legacy = paged.outline().inputs.iter().any(|input| input.encoding != "UTF-8");
    for (found, expected) in
        found.iter().zip(&expected).filter(|_| paged.is_complete() || !is_legacy)
    {
        assert_eq!(found, expected);
    }
    assert_eq!(found.len(), expected.len());

    let mut written = Vec::new();
    paged.document_node().write_xml(&mut written).unwrap();
    let again = options.open([input(&written)]);
    let again = again.unwrap_or_else(|error| panic!("wrote {}: {error}", written.escape_ascii()));
    assert_eq!(again.document_node().text().unwrap(), found[0].text);
}

#[derive(Debug, PartialEq)]
struct Description {
    kind: NodeKind,
    name: String,
    namespace: Option<String>,
    span: Range<u64>,
    text: String,
    xml: String,
}

impl Description {
    fn of(node: Node<'_>) -> Result<Self> {
        let mut xml = Vec::new();
        node.write_xml(&mut xml)?;
        Ok(Self {
            kind: node.kind()?,
            name: node.name()?,
            namespace: node.namespace()?,
            span: node.span()?,
            text: node.text()?,
            xml: String::from_utf8(xml).unwrap(),
        })
    }
}

/// The first nodes in document order, from the document node on.
fn describe(doc: &Document) -> Result<Vec<Description>> {
    let (mut described, mut waiting) = (Vec::new(), vec![doc.document_node()]);
    while let Some(node) = waiting.pop().filter(|_| described.len() < MOST_ITEMS) {
        described.push(Description::of(node)?);
        let below = node.attributes().chain(node.child_nodes()).collect::<Result<Vec<_>>>()?;
        waiting.extend(below.into_iter().rev());
    }
    Ok(described)
}

/// An expression, to evaluate in both dialects.
pub fn xpath(input: &[u8]) {
    // On a document of one page, the evaluator only follows links.
    static DOCUMENTS: LazyLock<[Document; 3]> = LazyLock::new(|| {
        [usize::MAX, 16, 120].map(|page_bytes| Memory::of_sample(page_bytes).open().unwrap())
    });
    let Ok(expression) = str::from_utf8(input) else { return };
    for xpath in [XPath::new(expression), XPath::strict(expression)].into_iter().flatten() {
        let xpath = xpath.namespace("q", "urn:s").variable("s", "Ada").variable("n", 2);
        let plain = items(&xpath, DOCUMENTS[0].root());
        for context in DOCUMENTS[1..].iter().map(Document::root) {
            // A scan may pass over the node on which the plain evaluator fails.
            if let Ok(plain) = &plain {
                assert_eq!(&items(&xpath, context).unwrap(), plain);
            }
            drop((xpath.explain(context), xpath.notes(context)));
        }
    }
}

/// The first items, written out so that NaN equals itself and pages do not show.
fn items(xpath: &XPath, context: Node<'_>) -> Result<Vec<String>> {
    let (tree, program, mut items) = (context.tree(), xpath.program_at(context)?, Vec::new());
    let mut take = |item: ItemRef<'_>| {
        items.push(match item {
            ItemRef::Node(node) => {
                format!("{:?} {} at {:?}", node.kind(), tree.name(node)?, tree.span(node)?)
            }
            value => format!("{:?}", value.to_owned()),
        });
        if items.len() < MOST_ITEMS { Ok(()) } else { Err(Halt::Enough) }
    };
    context.with(|node| halted(Evaluator::new(tree).evaluate(&program, node, &mut take)))?;
    Ok(items)
}

/// A byte that picks a store, then edits to it: two bytes of position and a new value each.
pub fn page(input: &[u8]) {
    static STORES: LazyLock<[Memory; 2]> = LazyLock::new(|| [60, 400].map(Memory::of_sample));
    let [choice, edits @ ..] = input else { return };
    let mut store = STORES[usize::from(choice % 2)].clone();
    let len = store.0.iter().map(Vec::len).sum::<usize>();
    for &[low, high, value] in edits.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % len;
        *store.0.iter_mut().flatten().nth(at).unwrap() = value;
    }
    if let Ok(doc) = store.open() {
        read_every_way(&doc);
    }
}

/// Gives how many of the ways failed.
fn read_every_way(doc: &Document) -> usize {
    static QUERIES: LazyLock<[XPath; 12]> = LazyLock::new(|| {
        [
            "//a[t = 'Ada']/@n",
            "//*[@n = 4 or @k = 'y']",
            "//a[v > 2][d < '2005']",
            "//t[contains(., 'long')]/ancestor::*",
            "l/n[. = 8]/preceding-sibling::n[2]",
            "count(//v) + count(l/n) + sum(//n)",
            "(//v)[5] | a[last()] | l/n[3]",
            "id('a3')/following::text()",
            "//p:t[lang('de')]/preceding::node()",
            "s//namespace::*",
            "//node()[starts-with(., 'A')]",
            "//comment() | //processing-instruction() | //@*",
        ]
        .map(|query| XPath::new(query).unwrap())
    });
    let mut outcomes = vec![doc.export(io::sink())];
    outcomes.extend((0..SAMPLE.len() as u64).step_by(97).map(|at| doc.node_at(at).map(drop)));
    for query in &*QUERIES {
        outcomes.push(items(query, doc.root()).map(drop));
        outcomes.extend([query.explain(doc.root()).map(drop), query.notes(doc.root()).map(drop)]);
    }
    let mut waiting = vec![doc.document_node()];
    for _ in 0..MOST_ITEMS {
        let Some(node) = waiting.pop() else { break };
        outcomes.extend([
            node.name().and(node.namespace()).and(node.text()).and(node.input_name()).map(drop),
            node.span().and(node.write_xml(io::sink())).and(node.write_raw(io::sink())),
            node.next_sibling().and(node.prev_sibling()).and(node.last_child()).map(drop),
            node.ancestors().count().and(node.descendants("v").count()).map(drop),
        ]);
        for below in node.attributes().chain(node.child_nodes()) {
            outcomes.push(below.map(|below| waiting.push(below)));
        }
    }
    outcomes.iter().filter(|outcome| outcome.is_err()).count()
}

/// A store with no compression and no checksums, so that an edit reaches the decoders.
#[derive(Clone)]
struct Memory(Vec<Vec<u8>>);

impl Memory {
    fn of_sample(page_bytes: usize) -> Self {
        let options = ImportOptions::new().threads(1).page_bytes(page_bytes);
        let (inputs, engine) = (vec![input(SAMPLE.as_bytes())], engine::temporary(1 << 20));
        let (_, finished) = options.write(inputs, engine, Effort::None, &"the sample").unwrap();
        let Finished::Temporary(reader) = finished else { panic!("the sample was saved") };
        let mut values = Vec::new();
        while reader.get(values.len() as u64, &mut |value| values.push(value.to_vec())).is_ok() {}
        Self(values)
    }

    fn open(self) -> Result<Document> {
        let budget = ImportOptions::new().threads(1).budget()?;
        Tree::open(Box::new(self), budget, None).map(Document::new)
    }
}

impl Reader for Memory {
    fn get(&self, key: u64, read: &mut dyn FnMut(&[u8])) -> Result<()> {
        read(self.0.get(key as usize).ok_or_else(|| Error::damaged("a segment is missing"))?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_behind_the_checksums_gives_errors_and_no_panic() {
        assert_eq!(read_every_way(&Memory::of_sample(60).open().unwrap()), 0);
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let edits = rng.usize(1..=3);
            page(&Vec::from_iter((0..1 + 3 * edits).map(|_| rng.u8(..))));
        }
    }

    #[test]
    fn the_sample_meets_every_oracle() {
        compare_page_sizes(0, 1, SAMPLE.as_bytes());
        xpath(b"//a[t = $s or v > 2]/@n");
    }
}

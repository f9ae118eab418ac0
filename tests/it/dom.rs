//! The DOM against roxmltree, on every engine.

use fastrand::Rng;
use pdom::{Document, Engine, ImportOptions, Node, NodeKind, OpenOptions};

use crate::generate::{self, NAMES, input};

const ENGINES: &[Engine] = &[
    Engine::Redb,
    #[cfg(feature = "sled")]
    Engine::Sled,
];

type Model<'a> = roxmltree::Node<'a, 'a>;

fn all<'d>(nodes: impl Iterator<Item = pdom::Result<Node<'d>>>) -> Vec<Node<'d>> {
    nodes.map(Result::unwrap).collect()
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> pdom::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn string_value(model: Model<'_>) -> String {
    match model.pi() {
        Some(instruction) => instruction.value.unwrap_or_default().into(),
        None if model.is_comment() => model.text().unwrap().into(),
        None => model.descendants().filter(Model::is_text).filter_map(|text| text.text()).collect(),
    }
}

/// Everything that XML says of a subtree, with names as namespaces see them.
fn canonical(model: Model<'_>) -> Vec<String> {
    let describe = |node: Model<'_>| {
        let attributes: Vec<_> =
            node.attributes().map(|a| (a.namespace(), a.name(), a.value())).collect();
        let name =
            (node.tag_name().namespace().filter(|uri| !uri.is_empty()), node.tag_name().name());
        format!(
            "{:?} {name:?} {attributes:?} {:?} {}",
            node.node_type(),
            string_value(node),
            node.children().count()
        )
    };
    model.descendants().map(describe).collect()
}

fn check_links(node: Node<'_>, model: Model<'_>, xml: &str) {
    let (children, models) = (all(node.child_nodes()), Vec::from_iter(model.children()));
    assert_eq!(children.len(), models.len());
    assert_eq!(
        (node.first_child().unwrap(), node.last_child().unwrap()),
        (children.first().copied(), children.last().copied())
    );
    assert_eq!(node.ancestors().count().unwrap(), model.ancestors().count() - 1);
    assert_eq!(node.document().node(node.id()).unwrap(), node);
    assert_eq!(node.text().unwrap(), string_value(model));
    for (index, (&child, &model)) in children.iter().zip(&models).enumerate() {
        assert_eq!(child.parent().unwrap(), Some(node));
        assert_eq!(child.next_sibling().unwrap(), children.get(index + 1).copied());
        assert_eq!(
            child.prev_sibling().unwrap(),
            index.checked_sub(1).map(|index| children[index])
        );
        assert!(child > node && (index == 0 || child > children[index - 1]));
        check_span(child, model, xml);
        check_links(child, model, xml);
    }
    if model.is_element() {
        check_element(node, model, xml);
    }
    for name in NAMES {
        let named: Vec<_> =
            children.iter().copied().filter(|child| child.name().unwrap() == name).collect();
        assert_eq!(all(node.children(name)), named);
        assert_eq!(node.children(name).count().unwrap(), named.len());
        assert_eq!(node.children(name).last().transpose().unwrap(), named.last().copied());
        let local = name.trim_start_matches("p:");
        assert_eq!(
            node.descendants(name).count().unwrap(),
            model.descendants().skip(1).filter(|m| m.tag_name().name() == local).count()
        );
        assert_eq!(
            node.descendants(name).last().transpose().unwrap(),
            all(node.descendants(name)).pop()
        );
    }
}

fn check_span(node: Node<'_>, model: Model<'_>, xml: &str) {
    let span = node.span().unwrap();
    let range = span.start as usize..span.end as usize;
    assert_eq!(written(|out| node.write_raw(out)), xml[range.clone()]);
    if model.is_text() {
        // roxmltree knows only where a text node's first part is, so its neighbours give its ends.
        assert_eq!(node.kind().unwrap(), NodeKind::Text);
        assert_eq!(range.start, model.range().start);
        let parent_end = || xml[..model.parent().unwrap().range().end].rfind("</").unwrap();
        let end = model.next_sibling().map_or_else(parent_end, |next| next.range().start);
        assert!(
            range.end <= end && xml[range.end..end].trim_start_matches("<![CDATA[]]>").is_empty()
        );
    } else {
        assert_eq!(range, model.range());
    }
    for offset in [span.start, span.end - 1] {
        assert_eq!(node.document().node_at(offset).unwrap(), Some(node), "at byte {offset}");
    }
}

fn check_element(node: Node<'_>, model: Model<'_>, xml: &str) {
    assert_eq!(node.kind().unwrap(), NodeKind::Element);
    assert_eq!(node.local_name().unwrap(), model.tag_name().name());
    assert_eq!(
        node.namespace().unwrap().as_deref(),
        model.tag_name().namespace().filter(|uri| !uri.is_empty())
    );
    let attributes = all(node.attributes());
    assert_eq!(attributes.len(), model.attributes().len());
    for (attribute, model) in attributes.into_iter().zip(model.attributes()) {
        let (name, span) = (attribute.name().unwrap(), attribute.span().unwrap());
        assert_eq!(name, xml[model.range_qname()]);
        assert_eq!(attribute.namespace().unwrap().as_deref(), model.namespace());
        assert_eq!(node.attribute(&name).unwrap().as_deref(), Some(model.value()));
        assert_eq!(span.start as usize..span.end as usize, model.range());
        assert_eq!(node.document().node_at(span.start).unwrap(), Some(attribute));
    }
    let alone = written(|out| node.write_xml(out));
    assert_eq!(
        canonical(roxmltree::Document::parse(&alone).unwrap().root_element()),
        canonical(model)
    );
}

#[test]
fn every_link_name_value_and_span_agrees_with_roxmltree() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let (folder, xml) = (tempfile::tempdir().unwrap(), generate::document(&mut random, 12));
        let (store, engine) = (folder.path().join("store"), ENGINES[seed as usize % ENGINES.len()]);
        println!("seed {seed} on {engine:?}");
        let report = generate::tiny_pages(&mut random)
            .engine(engine)
            .import([input(&*xml)], &store)
            .unwrap();
        let doc = OpenOptions::new().cache(random.usize(..20_000)).open(&store).unwrap();
        let model = roxmltree::Document::parse(&xml).unwrap();

        check_links(doc.document_node(), model.root(), &xml);
        assert_eq!(doc.root().name().unwrap(), "r");
        assert_eq!(
            report.nodes as usize,
            model.descendants().skip(1).map(|node| 1 + node.attributes().len()).sum::<usize>()
        );
        assert_eq!(written(|out| doc.export(out)), xml);
        doc.verify(|_| ()).unwrap();
    }
}

#[test]
fn nth_skip_and_count_jump_to_where_walking_goes() {
    let mut random = Rng::with_seed(1);
    let xml = generate::document(&mut random, 1500);
    for page_bytes in [16, 700] {
        let doc = ImportOptions::new().page_bytes(page_bytes).open([input(&*xml)]).unwrap();
        for name in ["a", "p:x", "*", "absent"] {
            let (children, walked) = (|| doc.root().children(name), all(doc.root().children(name)));
            for _ in 0..40 {
                let (n, m) = (random.usize(..walked.len() + 40), random.usize(..100));
                let mut jumping = children();
                assert_eq!(jumping.nth(n).transpose().unwrap(), walked.get(n).copied());
                assert_eq!(jumping.nth(m).transpose().unwrap(), walked.get(n + m + 1).copied());
                assert_eq!(children().skip(n).count().unwrap(), walked.len().saturating_sub(n));
            }
        }
    }
}

#[test]
fn a_store_does_not_depend_on_threads_or_memory() {
    let (folder, xml) =
        (tempfile::tempdir().unwrap(), generate::document(&mut Rng::with_seed(2), 3000));
    let ids = |options: ImportOptions| {
        let store = folder.path().join("store");
        options.page_bytes(4096).overwrite(true).import([input(&*xml)], &store).unwrap();
        let doc = Document::open(&store).unwrap();
        all(doc.root().descendants("*")).into_iter().map(Node::id).collect::<Vec<_>>()
    };
    assert_eq!(ids(ImportOptions::new().threads(7)), ids(ImportOptions::new().memory(16 << 20)));
}

#[test]
fn a_store_has_no_gaps() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Rng::with_seed(3));
    for letters in [1_700_000, 2_600_000] {
        let noise: String = (0..letters).map(|_| random.alphanumeric()).collect();
        let store = folder.path().join(letters.to_string());
        ImportOptions::new().import([input(format!("<r>{noise}</r>"))], &store).unwrap();
        // Each of 62 characters takes just under six bits.
        assert!(std::fs::metadata(&store).unwrap().len() < letters * 8 / 10);
    }
}

#[test]
fn an_empty_cdata_section_is_no_node() {
    for page_bytes in [16, 1000] {
        let xml = "<a><b><![CDATA[]]></b><![CDATA[]]><![CDATA[]]><![CDATA[]]><c/>x<![CDATA[]]><![CDATA[]]><![CDATA[]]>y</a>";
        let doc = ImportOptions::new().page_bytes(page_bytes).open([input(xml)]).unwrap();
        let texts: Vec<_> = all(doc.root().select(".//text()").unwrap())
            .iter()
            .map(|text| text.text().unwrap())
            .collect();
        assert_eq!(texts, ["xy"]);
    }
}

#[test]
fn an_id_that_names_no_node_is_refused() {
    let doc = Document::parse("<a b='1'/>").unwrap();
    let root = u64::from(doc.root().id());
    for id in [root - 1, root + 2, root + (1 << 17), root + (1 << 18), u64::MAX] {
        assert_eq!(doc.node(id.into()).unwrap_err().kind(), pdom::ErrorKind::Usage);
    }
}

#[test]
fn documents_and_nodes_cross_threads() {
    fn is_shareable<T: Send + Sync>(_: T) {}
    let doc = Document::parse("<a><b/></a>").unwrap();
    is_shareable((&doc, doc.root(), pdom::XPath::new(".").unwrap()));
    let child = std::thread::scope(|scope| {
        scope.spawn(|| doc.root().first_child().unwrap()).join().unwrap()
    });
    assert_eq!(child.unwrap().name().unwrap(), "b");
}

//! Location paths against the specification's definitions, computed naively on roxmltree.

use fastrand::Rng;
use pdom::XPath;

use crate::generate::{self, input, pick};

type Model<'a> = roxmltree::Node<'a, 'a>;

const AXES: [&str; 11] = [
    "child",
    "descendant",
    "descendant-or-self",
    "parent",
    "ancestor",
    "ancestor-or-self",
    "following",
    "following-sibling",
    "preceding",
    "preceding-sibling",
    "self",
];

/// Each predicate, and whether it keeps a node at a position among so many.
type Predicate = (&'static str, fn(Model<'_>, usize, usize) -> bool);

const PREDICATES: [Predicate; 12] = [
    ("[following-sibling::v[@id]]", |node, _, _| {
        axis(node, "following-sibling").iter().any(|&v| passes(v, "v") && v.has_attribute("id"))
    }),
    ("[preceding::b[1]/@id]", |node, _, _| {
        axis(node, "preceding")
            .into_iter()
            .find(|&b| passes(b, "b"))
            .is_some_and(|b| b.has_attribute("id"))
    }),
    ("[following::a[2]/@id]", |node, _, _| {
        axis(node, "following")
            .into_iter()
            .filter(|&a| passes(a, "a"))
            .nth(1)
            .is_some_and(|a| a.has_attribute("id"))
    }),
    ("[1]", |_, position, _| position == 1),
    ("[3]", |_, position, _| position == 3),
    ("[last()]", |_, position, size| position == size),
    ("[last() - 1]", |_, position, size| position + 1 == size),
    ("[position() > 2 and position() <= 9]", |_, position, _| (3..=9).contains(&position)),
    ("[position() mod 2 = 0]", |_, position, _| position % 2 == 0),
    ("[position() < last()]", |_, position, size| position < size),
    ("[@id]", |node, _, _| node.has_attribute("id")),
    ("[not(preceding-sibling::a)]", |node, _, _| {
        !node.prev_siblings().skip(1).any(|sibling| passes(sibling, "a"))
    }),
];

fn passes(node: Model<'_>, test: &str) -> bool {
    match test {
        "node()" => true,
        "text()" => node.is_text(),
        "comment()" => node.is_comment(),
        name => node.is_element() && (name == "*" || node.tag_name().name() == name),
    }
}

/// Nearest first.
fn axis<'a>(node: Model<'a>, axis: &str) -> Vec<Model<'a>> {
    let everything = || node.document().descendants();
    let is_inside =
        |inner: Model<'_>, outer: Model<'_>| inner.ancestors().any(|ancestor| ancestor == outer);
    match axis {
        "child" => node.children().collect(),
        "descendant" => node.descendants().skip(1).collect(),
        "descendant-or-self" => node.descendants().collect(),
        "parent" => node.parent().into_iter().collect(),
        "ancestor" => node.ancestors().skip(1).collect(),
        "ancestor-or-self" => node.ancestors().collect(),
        "following" => {
            everything().filter(|&other| other > node && !is_inside(other, node)).collect()
        }
        "following-sibling" => node.next_siblings().skip(1).collect(),
        "preceding" => {
            everything().rev().filter(|&other| other < node && !is_inside(node, other)).collect()
        }
        "preceding-sibling" => node.prev_siblings().skip(1).collect(),
        _ => vec![node],
    }
}

fn filter<'a>(nodes: Vec<Model<'a>>, (_, keeps): Predicate) -> Vec<Model<'a>> {
    let size = nodes.len();
    nodes
        .into_iter()
        .zip(1..)
        .filter(|&(node, position)| keeps(node, position, size))
        .map(|(node, _)| node)
        .collect()
}

/// A path, and the nodes that it selects.
fn random_path<'a>(random: &mut Rng, root: Model<'a>) -> (String, Vec<Model<'a>>) {
    let (mut path, mut nodes) = (String::new(), vec![root]);
    for step in 0..random.u8(1..5) {
        let name = if step == 0 {
            pick(random, &AXES[..3])
        } else if random.bool() {
            "child"
        } else {
            pick(random, &AXES)
        };
        let test =
            pick(random, &["*", "*", "node()", "node()", "text()", "comment()", "a", "b", "v"]);
        let predicates: Vec<_> =
            (0..pick(random, &[0, 0, 0, 1, 1, 2])).map(|_| pick(random, &PREDICATES)).collect();
        path += &format!(
            "/{name}::{test}{}",
            predicates.iter().map(|(text, _)| *text).collect::<String>()
        );
        let from = |node| {
            predicates.iter().copied().fold(
                axis(node, name).into_iter().filter(|&node| passes(node, test)).collect(),
                filter,
            )
        };
        nodes = nodes.into_iter().flat_map(from).collect();
        nodes.sort();
        nodes.dedup();
        if random.u8(..6) == 0 {
            let predicate = pick(random, &PREDICATES);
            (path, nodes) = (format!("({path}){}", predicate.0), filter(nodes, predicate));
        }
    }
    (path, nodes)
}

#[test]
fn a_union_is_the_nodes_of_its_paths() {
    let mut random = Rng::with_seed(1);
    let doc = generate::tiny_pages(&mut random)
        .open([input(generate::document(&mut random, 60))])
        .unwrap();
    let select =
        |path: &str| doc.root().select(path).unwrap().map(Result::unwrap).collect::<Vec<_>>();
    for frame in [
        "//_",
        "/r/_/*[1]",
        "//_[@id]/@k",
        "//_[1]",
        "*/_[last()]/..",
        "//c/following-sibling::_[not(@k)]",
        "//*/@_",
        "//_/_/..",
        "//_[_]",
    ] {
        let paths = ["a", "b", "id"].map(|name| frame.replace('_', name));
        let mut wanted: Vec<_> = paths.iter().flat_map(|path| select(path)).collect();
        wanted.sort();
        wanted.dedup();
        assert_eq!(select(&paths.join(" | ")), wanted, "{frame}");
    }
}

#[test]
fn every_axis_gives_its_nodes_once_and_in_document_order() {
    for seed in 0..24 {
        let mut random = Rng::with_seed(seed);
        let xml = generate::document(&mut random, 25);
        let (doc, model) = (
            generate::tiny_pages(&mut random).open([input(&*xml)]).unwrap(),
            roxmltree::Document::parse(&xml).unwrap(),
        );
        for _ in 0..150 {
            let (path, wanted) = random_path(&mut random, model.root());
            let found = doc
                .root()
                .select(&path)
                .unwrap()
                .map(|node| node.unwrap().span().unwrap().start as usize);
            assert_eq!(
                found.collect::<Vec<_>>(),
                Vec::from_iter(wanted.iter().map(|node| node.range().start)),
                "seed {seed}: {path}"
            );
            let count = XPath::new(&format!("count({path})")).unwrap().number(doc.root()).unwrap();
            assert_eq!(count, wanted.len() as f64, "seed {seed}: count({path})");
        }
    }
}

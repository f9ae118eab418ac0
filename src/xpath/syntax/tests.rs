use super::*;
use crate::ErrorKind;
use crate::limits::{EXPRESSION_BYTES, EXPRESSION_DEPTH};

/// The tree in prefix notation, with every axis but `child` spelled out.
fn outline(expr: &Expr) -> String {
    fn list<'a>(head: &str, parts: impl IntoIterator<Item = &'a Expr>) -> String {
        let parts: String = parts.into_iter().map(|part| format!(" {}", outline(part))).collect();
        format!("({head}{parts})")
    }
    match &expr.kind {
        ExprKind::Number(value) => value.to_string(),
        ExprKind::Literal(text) => format!("<{text}>"),
        ExprKind::Variable(name) => format!("${name}"),
        ExprKind::Or(parts) => list("or", parts),
        ExprKind::And(parts) => list("and", parts),
        ExprKind::Union(parts) => list("union", parts),
        ExprKind::Sequence(parts) => list("sequence", parts),
        ExprKind::Call(function, parts) => list(function.name(), parts),
        ExprKind::Compare(how, left, right) => list(&format!("{how:?}"), [&**left, right]),
        ExprKind::Arithmetic(how, left, right) => list(&format!("{how:?}"), [&**left, right]),
        ExprKind::Negate(operand) => list("-", [&**operand]),
        ExprKind::Filter(input, tests) => list("filter", [&**input].into_iter().chain(tests)),
        ExprKind::Map(input, body) => list("map", [&**input, body]),
        ExprKind::For { variable, input, body } => list(variable, [&**input, body]),
        ExprKind::If { condition, then, otherwise } => list("if", [&**condition, then, otherwise]),
        ExprKind::Path(start, steps) => {
            let start = match start {
                Start::Root => Some("root".into()),
                Start::Context => None,
                Start::Expr(input) => Some(list("from", [&**input])),
            };
            start.into_iter().chain(steps.iter().map(outline_step)).collect::<Vec<_>>().join("/")
        }
    }
}

fn outline_step(step: &Step) -> String {
    let axis = format!("{}::", step.axis.name()).replace("child::", "");
    let test = match &step.test {
        NodeTest::Name { prefix: None, local } => local.clone(),
        NodeTest::Name { prefix: Some(prefix), local } => format!("{{{prefix}}}{local}"),
        other => format!("{other:?}"),
    };
    step.predicates.iter().fold(axis + &test, |step, test| format!("{step}[{}]", outline(test)))
}

#[test]
fn both_dialects_read_xpath_1() {
    for (source, expected) in [
        ("1 or 2 and 3 or 4", "(or 1 (and 2 3) 4)"),
        ("1 = 2 < 3 != 4", "(Ne (Eq 1 (Lt 2 3)) 4)"),
        ("1-2 - 3*.5 mod 5.", "(Subtract (Subtract 1 2) (Modulo (Multiply 3 0.5) 5))"),
        ("--a|b * -2", "(Multiply (- (- (union a b))) (- 2))"),
        ("* * *", "(Multiply Any Any)"),
        ("div div div", "(Divide div div)"),
        ("a-b -c", "(Subtract a-b c)"),
        ("for/if[return or(else)]/text", "for/if[(or return else)]/text"),
        ("/ | /*", "(union root root/Any)"),
        (".//@é:b/..", "self::Node/descendant-or-self::Node/attribute::{é}b/parent::Node"),
        ("ancestor :: p:* [1] [2]", "ancestor::Prefix(\"p\")[1][2]"),
        ("text ( )|processing-instruction('x')", "(union Text Instruction(Some(\"x\")))"),
        ("(a)[1]/comment()", "(from (filter a 1))/Comment"),
        ("concat('\"', \"\", $p:v)", "(concat <\"> <> $p:v)"),
    ] {
        for strict in [false, true] {
            assert_eq!(outline(&parse(source, strict).unwrap()), expected);
        }
    }
}

#[test]
fn only_the_default_dialect_reads_extensions() {
    for (source, expected) in [
        ("for $a in in, $b in $a return return, 2", "(sequence (a in (b $a return)) 2)"),
        ("if (if) then then else 1 + 2", "(if if then (Add 1 2))"),
        ("((), (1, 2))", "(sequence (sequence) (sequence 1 2))"),
        ("()", "(sequence)"),
        ("/r/count(v)", "(map root/r (count v))"),
        ("/name()", "(map root (name))"),
        ("a/(b|c)[1]/d", "(from (map a (filter (union b c) 1)))/d"),
        (".[1]", "self::Node[1]"),
        ("1.5e-2", "0.015"),
        ("'it''s'", "<it's>"),
        ("ends-with(a, b)", "(ends-with a b)"),
    ] {
        assert_eq!(outline(&parse(source, false).unwrap()), expected);
        let refusal = parse(source, true).unwrap_err().to_string();
        assert!(refusal.contains("not part of XPath 1.0"), "{refusal}");
    }
}

#[test]
fn every_axis_keeps_its_name() {
    for (axis, name) in Axis::NAMED {
        assert_eq!(axis.name(), name);
    }
}

#[test]
fn spans_cover_expressions_and_node_tests() {
    let source = " a/@b[1] / name() ";
    let ExprKind::Map(input, body) = parse(source, false).unwrap().kind else { panic!() };
    let ExprKind::Path(_, steps) = input.kind else { panic!() };
    let texts = [input.span, steps[1].span.clone(), body.span].map(|span| source[span].trim());
    assert_eq!(texts, ["a/@b[1]", "b", "name()"]);
}

#[test]
fn errors_name_the_cause_and_the_place() {
    for (source, offset, cause) in [
        ("", 0, "expected an expression"),
        ("a b", 2, "expected an operator"),
        ("cuont(a)", 0, "unknown function `cuont`; did you mean `count`?"),
        ("a/decendant::b", 2, "did you mean `descendant`?"),
        ("1 + substring(a)", 4, "takes 2 to 3 arguments, not 1"),
        ("a[b[1]", 1, "no closing `]`"),
        ("count(", 5, "no closing `)`"),
        ("a[(1]", 4, "expected `)`"),
        ("a = 'b''", 4, "no closing '"),
        ("a = “b”", 4, "straight quotes"),
        ("a == 1", 2, "single `=`"),
        ("a && b", 2, "write `and`"),
        ("a AND b", 2, "lower case"),
        ("a / 2", 4, "write `div`"),
        ("a/", 2, "expected a step"),
        ("//", 2, "expected a step"),
        ("/ /a", 2, "expected a step"),
        ("a|-b", 2, "expected an expression"),
        ("child::", 7, "expected a name"),
        ("$ a", 0, "name after `$`"),
        ("if (a) then b", 13, "expected `else`"),
        ("a\u{1b}", 1, "unexpected `\\u{1b}`"),
    ] {
        let error = parse(source, false).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::XPath);
        assert_eq!(error.location().unwrap().offset, offset, "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn every_way_to_nest_is_limited() {
    let wrappers = [("(", ")"), ("not(", ")"), ("-", ""), ("a[", "]"), ("a/(", ")"), ("1+(", ")")];
    let chains = ["+1", "=1", "/a", "[1]", "/name()"].map(|link| ("", link));
    let clauses = [("if (1) then 1 else ", ""), ("for $a in 1 return ", "")];
    for (before, after) in wrappers.into_iter().chain(chains).chain(clauses) {
        let nest = |levels| parse(&(before.repeat(levels) + "a" + &after.repeat(levels)), false);
        assert!(nest(EXPRESSION_DEPTH / 4).is_ok(), "{before}{after}");
        for levels in [EXPRESSION_DEPTH + 1, 50_000] {
            assert_eq!(nest(levels).unwrap_err().kind(), ErrorKind::Limit, "{before}{after}");
        }
    }
    let bindings = format!("for {}$a in 1 return 1", "$a in 1, ".repeat(50_000));
    for source in [bindings, "a".repeat(EXPRESSION_BYTES + 1)] {
        assert_eq!(parse(&source, false).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn long_chains_stay_shallow() {
    for separator in [" or ", " and ", "|", ","] {
        assert_eq!(parse(&vec!["a"; 5_000].join(separator), false).unwrap().depth, 3);
    }
}

#[test]
fn strict_is_a_subset_on_random_text() {
    let pieces: Vec<_> = "a é : :: * / // . ( ) [ ] @ , | - = ' 1 e $ or if for in text not self"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..50_000 {
        let length = random.usize(1..9);
        let source: String = (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let default = parse(&source, false).ok();
        if let Ok(strict) = parse(&source, true) {
            assert_eq!(Some(strict), default, "{source}");
        }
    }
}

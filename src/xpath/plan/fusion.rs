//! Spotting expressions that can be compiled as one path, which streams and scans in one pass.

use crate::xpath::syntax::{Expr, ExprKind, Function, Start, Step};

/// Whether a predicate shows, before it is typed, that it has nothing to do with position.
pub(super) fn is_plain_condition(predicate: &Expr) -> bool {
    use ExprKind::*;
    let is_truth = match &predicate.kind {
        Or(_) | And(_) | Compare(..) | Path(..) | Union(_) => true,
        Call(function, _) => super::calls::is_test(*function),
        _ => false,
    };
    is_truth && ignores_position(predicate)
}

fn ignores_position(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Number(_) | Literal(_) | Variable(_) | Path(Start::Root | Start::Context, _) => true,
        Call(Function::Position | Function::Last, _) | For { .. } | If { .. } => false,
        Or(parts) | And(parts) | Union(parts) | Sequence(parts) | Call(_, parts) => {
            parts.iter().all(ignores_position)
        }
        Compare(_, left, right) | Arithmetic(_, left, right) => {
            ignores_position(left) && ignores_position(right)
        }
        Negate(part) | Filter(part, _) | Map(part, _) | Path(Start::Expr(part), _) => {
            ignores_position(part)
        }
    }
}

/// For paths that differ only in one step's test, as `/dblp/article/title | /dblp/book/title` do:
/// the first of them, the position of that step, and each one's step there.
pub(super) fn alternatives<'e>(
    source: &str,
    operands: &'e [Expr],
) -> Option<(&'e Start, &'e [Step], usize, Vec<&'e Step>)> {
    let as_path = |operand: &'e Expr| match &operand.kind {
        ExprKind::Path(start @ (Start::Root | Start::Context), steps) => Some((start, &steps[..])),
        _ => None,
    };
    let paths: Vec<_> = operands.iter().map(as_path).collect::<Option<_>>()?;
    let &(start, first) = paths.first()?;
    let predicates =
        |step: &'e Step| step.predicates.iter().map(|predicate| source.get(predicate.span.clone()));
    let alike = |(a, b): (&'e Step, &'e Step)| a.axis == b.axis && predicates(a).eq(predicates(b));
    if !paths.iter().all(|&(other, steps)| {
        other == start && steps.len() == first.len() && steps.iter().zip(first).all(alike)
    }) {
        return None;
    }
    let mut differing = (0..first.len())
        .filter(|&at| paths.iter().any(|(_, steps)| steps[at].test != first[at].test));
    let at = differing.next().filter(|_| differing.next().is_none())?;
    Some((start, first, at, paths.iter().map(|(_, steps)| &steps[at]).collect()))
}

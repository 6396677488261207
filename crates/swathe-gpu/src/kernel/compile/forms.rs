//! Expressions as they will be printed: conditions as `&&` and `||`, and each operand with the type that it is needed in.

use std::collections::HashMap;

use swathe::device::{Graph, Node, Op, Type};

use super::structure::{branches, replace};

/// The methods of `f32` that have a second argument.
const BINARY: [&str; 5] = ["atan2", "hypot", "powf", "powi", "midpoint"];

const SCRAMBLE: Op = Op::Math("scramble");

/// A node, or the opposite of one that is a `bool`.
#[derive(Clone, Copy)]
pub struct Operand {
    pub node: Node,
    pub negated: bool,
}

#[derive(Clone)]
pub struct Form {
    pub op: Op,
    pub operands: Vec<Operand>,
}

impl Operand {
    /// It looks through a condition of one atom.
    pub fn of(graph: &Graph, node: Node) -> Self {
        match graph.arguments(node, Op::Branch) {
            Some([atom, yes, no]) if yes.max(no) == Node::ONES => {
                Self { node: graph[atom].arguments[0], negated: no == Node::ONES }
            }
            _ => Self { node, negated: false },
        }
    }
}

impl Form {
    pub fn of(graph: &mut Graph, node: Node) -> Self {
        let (op, nodes) = match graph[node].op {
            Op::Branch => factor(graph, node),
            Op::Xor => match scrambled(graph, node) {
                Some(input) => (SCRAMBLE, vec![input]),
                None => (Op::Xor, graph[node].arguments.clone()),
            },
            op @ Op::Math(name) if !BINARY.contains(&name) => {
                (op, graph[node].arguments[..1].to_vec())
            }
            op => (op, graph[node].arguments.clone()),
        };
        Self { op, operands: nodes.into_iter().map(|node| Operand::of(graph, node)).collect() }
    }

    /// The type that an operand is needed in, if the result is a `ty`.
    pub fn wanted(&self, graph: &Graph, place: usize, ty: Type) -> Type {
        use Op::*;
        match (self.op, place) {
            (Select, 0) => Type::Bool,
            (SCRAMBLE, _) => Type::U32,
            (Select | And | Or | Xor | Add | Sub | Mul, _) | (ShiftLeft, 0) => ty,
            (Equal, _)
                if self.operands.iter().any(|operand| graph[operand.node].ty == Type::I32) =>
            {
                Type::I32
            }
            (DivSigned | Less | I32ToF32, _) | (ShiftRightSigned, 0) | (Math("powi"), 1) => {
                Type::I32
            }
            (
                AddF32 | SubF32 | MulF32 | DivF32 | RemF32 | MinF32 | MaxF32 | MulAddF32 | NegF32
                | AbsF32 | SqrtF32 | FloorF32,
                _,
            )
            | (
                EqualF32 | LessF32 | AtMostF32 | Math(_) | F32ToI32 | F32ToU32 | F32ToI64
                | F32ToU64,
                _,
            ) => Type::F32,
            (
                Low | High | AddWide | SubWide | MulWide | DivWide | RemWide | SqrtWide | I64ToF32
                | U64ToF32,
                _,
            ) => Type::Wide,
            _ => Type::U32,
        }
    }
}

/// The input, if a node is the hash that [`swathe::math::Random`] is made of. Written out, it would bury the rule.
fn scrambled(graph: &Graph, node: Node) -> Option<Node> {
    let is = |node: Node, value| graph[node].op == Op::Constant(value);
    let either_way =
        |node, op| graph.arguments(node, op).into_iter().flat_map(|[a, b]| [[a, b], [b, a]]);
    let unshift = |node, bits| {
        let is_shifted = |&[x, shifted]: &[Node; 2]| {
            graph.arguments(shifted, Op::ShiftRight).is_some_and(|[of, by]| of == x && is(by, bits))
        };
        either_way(node, Op::Xor).find(is_shifted).map(|[x, _]| x)
    };
    let divide =
        |node, factor| either_way(node, Op::Mul).find(|&[_, by]| is(by, factor)).map(|[x, _]| x);
    unshift(divide(unshift(divide(unshift(node, 16)?, 0x846c_a68b)?, 15)?, 0x7feb_352d)?, 16)
}

/// Splits a condition in two at a part that all its ways to `true`, or to `false`, go through.
fn factor(graph: &mut Graph, condition: Node) -> (Op, Vec<Node>) {
    let mut parts: Vec<_> =
        branches(graph, condition).into_iter().filter(|&part| part != condition).collect();
    parts.sort_by_key(|&part| graph.top(part));
    for &tail in parts.iter().take(64) {
        for (op, neutral) in [(Op::And, Node::ONES), (Op::Or, Node::ZERO)] {
            let head = replace(
                graph,
                condition,
                &|_, part| (part == tail).then_some(neutral),
                &mut HashMap::new(),
            );
            if graph.apply(op, &[head, tail]) == condition {
                return (op, vec![head, tail]);
            }
        }
    }
    let [atom, yes, no] = graph.arguments(condition, Op::Branch).expect("it is a condition");
    (Op::Select, vec![graph.branch(atom, Node::ONES, Node::ZERO), yes, no])
}

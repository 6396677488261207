//! Expressions as they will be printed: conditions as `&&` and `||`, and each operand with the type that it is needed in.

use std::collections::HashMap;

use swathe::device::{Graph, Node, Op, Type};

use super::structure::{branches, replace};

/// The methods of `f32` that have a second argument.
const BINARY: [&str; 5] = ["atan2", "hypot", "powf", "powi", "midpoint"];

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

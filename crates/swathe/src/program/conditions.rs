//! Conditions, as reduced ordered binary decision diagrams.
//!
//! Masks are split and joined again at every branch. In this form equal conditions are one node, so the guard after an `if` is
//! again the one before it. Atoms are ordered by age, which puts the test of an outer branch above that of an inner one.

use super::{Graph, Node, Op, Type};

/// The most nodes in a program. Past it, conditions are no longer worked out, and the recorder refuses the kernel.
pub(super) const MOST_NODES: u32 = 1 << 20;

impl Graph {
    /// Whether it is all ones or all zeros.
    pub(super) fn is_mask(&self, node: Node) -> bool {
        node <= Node::ONES || self[node].ty == Type::Bool
    }

    /// The condition that a value is not zero.
    pub fn condition(&mut self, node: Node) -> Node {
        if node <= Node::ONES || self[node].op == Op::Branch {
            node
        } else if self[node].ty == Type::Bool {
            let atom = self.intern(Op::Atom, Type::Bool, &[node]);
            self.branch(atom, Node::ONES, Node::ZERO)
        } else {
            let zero = self.apply(Op::Equal, &[node, Node::ZERO]);
            self.not(zero)
        }
    }

    pub fn branch(&mut self, atom: Node, yes: Node, no: Node) -> Node {
        if yes == no { yes } else { self.intern(Op::Branch, Type::Bool, &[atom, yes, no]) }
    }

    /// The first atom of a condition. For a constant, it is later than any.
    pub fn top(&self, condition: Node) -> Node {
        self[condition].arguments.first().copied().unwrap_or(Node(u32::MAX))
    }

    /// What is left of a condition if an atom holds and if it does not. The condition has no earlier atom.
    fn sides(&self, condition: Node, atom: Node) -> [Node; 2] {
        match self.arguments(condition, Op::Branch) {
            Some([own, yes, no]) if own == atom => [yes, no],
            _ => [condition; 2],
        }
    }

    /// `yes` where `test` holds, and `no` elsewhere.
    pub fn choose(&mut self, test: Node, yes: Node, no: Node) -> Node {
        let [test, yes, no] = [test, yes, no].map(|node| self.condition(node));
        match (test, yes, no) {
            (Node::ONES, ..) => return yes,
            (Node::ZERO, ..) => return no,
            (_, Node::ONES, Node::ZERO) => return test,
            _ if yes == no || self.end().0 > MOST_NODES => return yes,
            _ => {}
        }
        if let Some(&known) = self.memo.get(&(test, yes, Some(no))) {
            return known;
        }
        let atom = self.top(test).min(self.top(yes)).min(self.top(no));
        let [a, b, c] = [test, yes, no].map(|condition| self.sides(condition, atom));
        let [holds, fails] = [0, 1].map(|side| self.choose(a[side], b[side], c[side]));
        let result = self.branch(atom, holds, fails);
        self.memo.insert((test, yes, Some(no)), result);
        result
    }

    pub fn not(&mut self, a: Node) -> Node {
        self.choose(a, Node::ZERO, Node::ONES)
    }

    pub fn and(&mut self, a: Node, b: Node) -> Node {
        self.choose(a, b, Node::ZERO)
    }

    pub fn or(&mut self, a: Node, b: Node) -> Node {
        self.choose(a, Node::ONES, b)
    }

    /// `a`, where `b` does not hold.
    pub fn without(&mut self, a: Node, b: Node) -> Node {
        self.choose(b, Node::ZERO, a)
    }

    pub fn implies(&mut self, a: Node, b: Node) -> bool {
        self.without(a, b) == Node::ZERO
    }

    /// A condition that equals this one wherever `known` holds. It has no further atoms, and usually fewer.
    pub fn given(&mut self, condition: Node, known: Node) -> Node {
        let [condition, known] = [condition, known].map(|node| self.condition(node));
        if condition <= Node::ONES || known <= Node::ONES {
            return condition;
        }
        if let Some(&result) = self.memo.get(&(condition, known, None)) {
            return result;
        }
        let atom = self.top(condition).min(self.top(known));
        let result = match (self.sides(condition, atom), self.sides(known, atom)) {
            (_, [yes, no]) if atom != self.top(condition) => {
                let either = self.or(yes, no);
                self.given(condition, either)
            }
            ([_, rest], [Node::ZERO, known]) | ([rest, _], [known, Node::ZERO]) => {
                self.given(rest, known)
            }
            (rest, known) => {
                let [yes, no] = [0, 1].map(|side| self.given(rest[side], known[side]));
                self.branch(atom, yes, no)
            }
        };
        self.memo.insert((condition, known, None), result);
        result
    }
}
